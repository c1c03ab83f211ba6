import { stringify } from 'yaml';
import { ETCD_VERSION } from './tools';

/** Where every node keeps its kubeadm configs. */
export const CONFIG = {
  /** kubeadm's own FlexVolume directory, so it fails on a read-only /usr. */
  init: '/etc/kubeadm/init.yaml',
  /** The same, with that directory moved to PLUGIN_DIR. */
  initFixed: '/etc/kubeadm/init-fixed.yaml',
  join: '/etc/kubeadm/join.yaml',
  upgrade: '/etc/kubeadm/upgrade.yaml',
};

/** Nothing is pulled: each image is assembled by the bed, around one real program. */
export const REPOSITORY = 'bed.test';

export const PLUGIN_DIR = '/var/lib/kubelet/volumeplugins';

const apiVersion = 'kubeadm.k8s.io/v1beta4';

export function initConfig(version: string, address: string, pluginDir?: string): string {
  const init = {
    apiVersion,
    kind: 'InitConfiguration',
    // join.yaml holds the same token.
    bootstrapTokens: [{ token: 'abcdef.0123456789abcdef' }],
    localAPIEndpoint: { advertiseAddress: address },
    nodeRegistration: {
      criSocket: 'unix:///run/containerd/containerd.sock',
      imagePullPolicy: 'Never',
      taints: [],
      ignorePreflightErrors: ['SystemVerification'],
    },
    patches: { directory: '/etc/kubeadm/patches' },
    skipPhases: ['addon'],
    timeouts: { controlPlaneComponentHealthCheck: '4m0s' },
  };
  const cluster = {
    apiVersion,
    kind: 'ClusterConfiguration',
    kubernetesVersion: `v${version}`,
    imageRepository: REPOSITORY,
    encryptionAlgorithm: 'ECDSA-P256',
    etcd: { local: { imageTag: ETCD_VERSION } },
    controllerManager: pluginDir && { extraArgs: [{ name: 'flex-volume-plugin-dir', value: pluginDir }] },
  };
  // The kubelet shares the machine's disk and memory, so it must not try to manage either.
  const kubelet = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    cgroupDriver: 'cgroupfs',
    cgroupsPerQOS: false,
    enforceNodeAllocatable: ['none'],
    oomScoreAdj: 0,
    failSwapOn: false,
    imageGCHighThresholdPercent: 100,
    evictionHard: { 'nodefs.available': '0%', 'imagefs.available': '0%' },
    logging: { verbosity: 2 },
    volumePluginDir: pluginDir,
  };
  return [init, cluster, kubelet].map((document) => stringify(document)).join('---\n');
}
