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

const LONG_LEASE = {
  'leader-elect-lease-duration': '2m',
  'leader-elect-renew-deadline': '110s',
  'leader-elect-retry-period': '10s',
};

/** Under emulation, a late answer would restart a component, and its start would make all answers later. */
const PATIENT_ARGS = {
  apiServer: { 'etcd-healthcheck-timeout': '14s', 'etcd-readycheck-timeout': '14s' },
  controllerManager: LONG_LEASE,
  etcd: { 'election-timeout': '10000', 'heartbeat-interval': '1000' },
  scheduler: LONG_LEASE,
};

const PATIENT_CALLS = { etcdAPICall: '5m0s', kubernetesAPICall: '5m0s' };
const PATIENT_START = { ...PATIENT_CALLS, controlPlaneComponentHealthCheck: '12m0s' };

/** kubeadm stretches the startup probes to its timeout, and an upgrade does not. This keeps the pods stock. */
export function stockProbePatch(name: string): string {
  return stringify({ spec: { containers: [{ name, startupProbe: { failureThreshold: 24 } }] } });
}

interface Pace {
  /** For a guest, whose PATCHES hold a `stockProbePatch` for each pod. */
  isEmulated?: boolean;
}

function section(flags: Record<string, string> = {}) {
  const extraArgs = Object.entries(flags).map(([name, value]) => ({ name, value }));
  return extraArgs.length > 0 ? { extraArgs } : undefined;
}

export function initConfig(
  version: string,
  address: string,
  pluginDir?: string,
  { isEmulated }: Pace = {},
): string {
  const args: Partial<typeof PATIENT_ARGS> = isEmulated ? PATIENT_ARGS : {};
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
    timeouts: isEmulated ? PATIENT_START : undefined,
  };
  const cluster = {
    apiVersion,
    kind: 'ClusterConfiguration',
    kubernetesVersion: `v${version}`,
    controlPlaneEndpoint: `${address}:6443`,
    imageRepository: REPOSITORY,
    encryptionAlgorithm: 'ECDSA-P256',
    etcd: { local: { imageTag: ETCD_TAG, ...section(args.etcd) } },
    apiServer: section(args.apiServer),
    controllerManager: section({
      ...(pluginDir && { 'flex-volume-plugin-dir': pluginDir }),
      ...args.controllerManager,
    }),
    scheduler: section(args.scheduler),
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

export function joinConfig(address: string, role: 'worker' | 'control-plane'): string {
  const bootstrapToken = { apiServerEndpoint: `${address}:6443`, token, unsafeSkipCAVerification: true };
  return stringify({
    apiVersion,
    kind: 'JoinConfiguration',
    discovery: { bootstrapToken },
    nodeRegistration,
    controlPlane: role === 'control-plane' ? { certificateKey } : undefined,
    patches: { directory: PATCHES },
    timeouts: PATIENT_START,
  });
}

export function upgradeConfig(): string {
  const step = { ...pulling, etcdUpgrade: false, skipPhases: ['addon'] };
  const ignorePreflightErrors = ['CreateJob', 'CoreDNSUnsupportedPlugins', 'CoreDNSMigration'];
  const config = {
    apiVersion,
    kind: 'UpgradeConfiguration',
    apply: { ...step, ignorePreflightErrors },
    node: step,
    timeouts: { ...PATIENT_CALLS, upgradeManifests: '12m0s' },
  };
  return stringify(config, { aliasDuplicateObjects: false });
}
