export const DEFAULT_CNI_BIN_DIR = '/opt/cni/bin';
export const DEFAULT_CNI_CONF_DIR = '/etc/cni/net.d';

export const KUBELET_ROOT = '/var/lib/kubelet';
export const KUBELET_CONFIG = `${KUBELET_ROOT}/config.yaml`;
export const INSTANCE_CONFIG = `${KUBELET_ROOT}/instance-config.yaml`;
export const KUBELET_UNIT = 'kubelet.service';
export const KUBERNETES_DIR = '/etc/kubernetes';
export const MANIFESTS_DIR = '/etc/kubernetes/manifests';
export const UNITS_DIR = '/etc/systemd/system';

export const HOOK_PATH_UNIT = 'kubeadm-patcher.path';
export const HOOK_SERVICE_UNIT = 'kubeadm-patcher.service';
export const STATE_DIR = '/var/lib/kubeadm-patcher';
/** Not part of the journal, so never pruned. */
export const STRAYS_DIR = `${STATE_DIR}/strays`;
/** A new value makes the kubelet replace a pod, as `kubectl rollout restart` does. It is no setting. */
export const RESTART_ANNOTATION = 'kubeadm-patcher/files-changed';

// These hold far more than one program's files, and a mount would also hide the image's own.
const BROAD_DIRECTORY =
  /^\/([^/]*|(usr|var|etc)\/(local|share|lib|lib64|s?bin|kubernetes|ssl|pki|log|run|tmp|opt)|usr\/local\/(share|lib|etc|s?bin)|etc\/kubernetes\/(manifests|pki)|var\/lib\/kubelet|nix\/store|(var\/)?home\/[^/]+)$/;
// These are another program's, or hold its credentials.
const FOREIGN_DIRECTORY =
  /^\/(var\/lib\/(etcd|containerd|containers|kubelet\/(pki|pods))|var\/log\/(audit|containers|journal|pods)$|etc\/(default$|sysconfig$|security|ssh|sudoers\.d|systemd)|etc\/kubernetes\/(patches|tmp|pki\/etcd)|(root|(var\/)?home\/[^/]+)\/\.[^/]+)(\/|$)/;

export function isBroadDirectory(path: string): boolean {
  return BROAD_DIRECTORY.test(path) || FOREIGN_DIRECTORY.test(path);
}
