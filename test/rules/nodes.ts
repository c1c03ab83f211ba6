// The nodes and texts that the tables start from.
import { fixture } from '../support/files';
import type { Tree } from '../support/files';
import { KUBELET_CONFIG, MANIFEST, OPT_DIR } from '../support/sample-node';

export const MANIFESTS = '/etc/kubernetes/manifests';
export const API_SERVER = `${MANIFESTS}/kube-apiserver.yaml`;
export const SCHEDULER = `${MANIFESTS}/kube-scheduler.yaml`;
export const ETCD = `${MANIFESTS}/etcd.yaml`;
export const DEFAULTS = '/etc/default/kubelet';
export const KUBEADM_FLAGS = '/var/lib/kubelet/kubeadm-flags.env';
export const DROP_INS = '/etc/systemd/system/kubelet.service.d';
export const CONTAINERD = '/etc/containerd/config.toml';
export const DIRECTORY = { directory: true } as const;
export const READ_ONLY_USR = { '/': 'ext4 rw', '/usr': 'ext4 ro' };

export const stock = (path: string) => fixture(`coreos-node/root${path}`);
export const lines = (...each: string[]) => `${each.join('\n')}\n`;
export const program = (text: string) => ({ text, mode: 0o755 });
export const service = (...directives: string[]) => lines('[Service]', ...directives);
export const extraArgs = (flags: string) => ({ [DEFAULTS]: `KUBELET_EXTRA_ARGS="${flags}"\n` });

/** Fails if `from` is absent, so that no case tests the unedited text by mistake. */
export function edited(text: string, from: string, to: string) {
  if (!text.includes(from)) throw new Error(`the text lacks ${JSON.stringify(from)}`);
  return text.replace(from, () => to);
}

/** What kubeadm writes when it is given the directory. */
export const manifestAt = (directory: string) =>
  fixture('kubeadm/1.34.3/relocated/manifests/kube-controller-manager.yaml').replaceAll(OPT_DIR, directory);
export const kubeletAt = (directory: string) =>
  fixture('kubeadm/1.34.3/relocated/kubelet/config.yaml').replaceAll(OPT_DIR, directory);
export const nodeAt = (directory: string): Tree => ({
  [MANIFEST]: manifestAt(directory),
  [KUBELET_CONFIG]: kubeletAt(directory),
  [directory]: DIRECTORY,
});

export const HEALTHY = nodeAt(OPT_DIR);
/** kubeadm has not run. */
export const BLANK: Tree = { '/etc/kubernetes': null, '/var/lib/kubelet': null };

/** A control plane with the images of another release, which tell the node's version. */
export const ofRelease = (version: string): Tree => ({
  [API_SERVER]: edited(stock(API_SERVER), 'v1.34.3', version),
  [SCHEDULER]: edited(stock(SCHEDULER), 'v1.34.3', version),
  [MANIFEST]: manifestAt(OPT_DIR).replace('v1.34.3', version),
});

export const kubeadm = (api: string, kind: string, ...body: string[]) =>
  lines(`apiVersion: kubeadm.k8s.io/${api}`, `kind: ${kind}`, ...body);
export const kubeletConfiguration = (...body: string[]) =>
  lines('apiVersion: kubelet.config.k8s.io/v1beta1', 'kind: KubeletConfiguration', ...body);
export const documents = (...each: string[]) => each.join('---\n');

/** The config that generates the HEALTHY node. `cluster` starts at line 5. */
export const healthyConfig = (cluster: string[] = [], kubelet: string[] = []) =>
  documents(
    kubeadm(
      'v1beta4',
      'ClusterConfiguration',
      'kubernetesVersion: v1.34.3',
      `controllerManager: {extraArgs: [{name: flex-volume-plugin-dir, value: ${OPT_DIR}}]}`,
      ...cluster,
    ),
    kubeletConfiguration(`volumePluginDir: ${OPT_DIR}`, ...kubelet),
  );
