import { stringify } from 'yaml';

/** Where every node keeps its kubeadm configs. */
export const CONFIG = {
  /** kubeadm's own FlexVolume directory, so it fails on a read-only /usr. */
  init: '/etc/kubeadm/init.yaml',
  /** The same, with that directory moved to PLUGIN_DIR. */
  initFixed: '/etc/kubeadm/init-fixed.yaml',
  join: '/etc/kubeadm/join.yaml',
  joinControlPlane: '/etc/kubeadm/join-control-plane.yaml',
  upgrade: '/etc/kubeadm/upgrade.yaml',
};

/** The patches that the init and join configs name. */
export const PATCHES = '/etc/kubeadm/patches';

/** Nothing is pulled: each image is assembled by the bed, around one real program. */
export const REPOSITORY = 'bed.test';

/** Debian's etcd. kubeadm chooses etcd's flags by this tag. */
export const ETCD_TAG = '3.5.16-0';

export const PLUGIN_DIR = '/var/lib/kubelet/volumeplugins';

const apiVersion = 'kubeadm.k8s.io/v1beta4';
const token = 'abcdef.0123456789abcdef';
const certificateKey = '0'.repeat(64);
const pulling = { imagePullPolicy: 'Never' };
const nodeRegistration = {
  ...pulling,
  criSocket: 'unix:///run/containerd/containerd.sock',
  taints: [],
  ignorePreflightErrors: ['NumCPU'],
};

type Section = 'apiServer' | 'controllerManager' | 'etcd' | 'scheduler';
type Pairs = Record<string, string>;

/** What a cluster adds to the stock configs. */
export interface Tuning {
  args?: Partial<Record<Section, Pairs>>;
  envs?: Partial<Record<Section, Pairs>>;
  schedulerVolumes?: object[];
  timeouts?: Pairs;
}

function listOf(pairs: Pairs = {}) {
  const list = Object.entries(pairs).map(([name, value]) => ({ name, value }));
  return list.length > 0 ? list : undefined;
}

function section(args?: Pairs, envs?: Pairs, extraVolumes?: object[]) {
  const fields = { extraArgs: listOf(args), extraEnvs: listOf(envs), extraVolumes };
  return Object.values(fields).some(Boolean) ? fields : undefined;
}

export function initConfig(
  version: string,
  address: string,
  pluginDir?: string,
  { args = {}, envs = {}, schedulerVolumes, timeouts }: Tuning = {},
): string {
  const init = {
    apiVersion,
    kind: 'InitConfiguration',
    // It has to outlast a snapshot.
    bootstrapTokens: [{ token, ttl: '0s' }],
    certificateKey,
    localAPIEndpoint: { advertiseAddress: address },
    nodeRegistration,
    patches: { directory: PATCHES },
    skipPhases: ['addon'],
    timeouts,
  };
  const cluster = {
    apiVersion,
    kind: 'ClusterConfiguration',
    kubernetesVersion: `v${version}`,
    controlPlaneEndpoint: `${address}:6443`,
    imageRepository: REPOSITORY,
    encryptionAlgorithm: 'ECDSA-P256',
    etcd: { local: { imageTag: ETCD_TAG, ...section(args.etcd, envs.etcd) } },
    apiServer: section(args.apiServer, envs.apiServer),
    controllerManager: section(
      {
        ...(pluginDir && { 'flex-volume-plugin-dir': pluginDir }),
        ...args.controllerManager,
      },
      envs.controllerManager,
    ),
    scheduler: section(args.scheduler, envs.scheduler, schedulerVolumes),
  };
  const kubelet = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    // At this level it logs when it has reached the API server.
    logging: { verbosity: 2 },
    volumePluginDir: pluginDir,
  };
  return [init, cluster, kubelet].map((document) => stringify(document)).join('---\n');
}

export function joinConfig(address: string, role: 'worker' | 'control-plane', { timeouts }: Tuning): string {
  const bootstrapToken = { apiServerEndpoint: `${address}:6443`, token, unsafeSkipCAVerification: true };
  return stringify({
    apiVersion,
    kind: 'JoinConfiguration',
    discovery: { bootstrapToken },
    nodeRegistration,
    controlPlane: role === 'control-plane' ? { certificateKey } : undefined,
    patches: { directory: PATCHES },
    timeouts,
  });
}

export function upgradeConfig(timeouts?: Tuning['timeouts'], skipPhases = ['addon']): string {
  const step = { ...pulling, etcdUpgrade: false, skipPhases };
  const ignorePreflightErrors = ['CreateJob', 'CoreDNSUnsupportedPlugins', 'CoreDNSMigration'];
  const config = {
    apiVersion,
    kind: 'UpgradeConfiguration',
    apply: { ...step, ignorePreflightErrors },
    node: step,
    timeouts,
  };
  return stringify(config, { aliasDuplicateObjects: false });
}
