/** Where the kubelet and the controller manager look for FlexVolume drivers unless told otherwise. */
export const DEFAULT_FLEX_VOLUME_DIR = '/usr/libexec/kubernetes/kubelet-plugins/volume/exec';
export const FLEX_VOLUME_FLAG = 'flex-volume-plugin-dir';
/** kubeadm's name for the volume. An extra volume of this name replaces it. */
export const FLEX_VOLUME_NAME = 'flexvolume-dir';

export const DEFAULT_CNI_BIN_DIR = '/opt/cni/bin';
export const DEFAULT_CNI_CONF_DIR = '/etc/cni/net.d';

export const KUBELET_ROOT = '/var/lib/kubelet';
export const KUBELET_UNIT = 'kubelet.service';
export const MANIFESTS_DIR = '/etc/kubernetes/manifests';
export const UNITS_DIR = '/etc/systemd/system';

/** The first line of every file that we create, by which it is known as ours. */
export const SIGNATURE = '# Written by kubeadm-patcher.';

export const HOOK_PATH_UNIT = 'kubeadm-patcher.path';
export const HOOK_SERVICE_UNIT = 'kubeadm-patcher.service';
/** Not part of the journal, so never pruned. */
export const STRAYS_DIR = '/var/lib/kubeadm-patcher/strays';
