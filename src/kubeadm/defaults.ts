// What kubeadm writes when it is told nothing, release by release. fixtures/kubeadm is the judge of these tables.
import type { JsonObject } from '../data';
import type { ControlPlaneName } from './components';
import { DEFAULT_FLEX_VOLUME_DIR, FLEX_VOLUME_FLAG, FLEX_VOLUME_NAME } from './flex-volume';
import { only, overlaps, since, until } from './version';
import type { Releases } from './version';

export const KNOWN_RELEASES: Releases = { first: 17, last: 37 };

/** A row holds in every release, unless it names some. */
export type Row<T> = readonly [name: string, value: T, releases?: Releases];

export const ETCD_TAGS: Record<number, string | undefined> = {
  ...{ 17: '3.4.3-0', 18: '3.4.3-0', 19: '3.4.13-0', 20: '3.4.13-0', 21: '3.4.13-0', 22: '3.5.0-0' },
  ...{ 23: '3.5.1-0', 24: '3.5.3-0', 25: '3.5.4-0', 26: '3.5.6-0', 27: '3.5.7-0', 28: '3.5.9-0' },
  ...{ 29: '3.5.12-0', 30: '3.5.12-0', 31: '3.5.15-0', 32: '3.5.16-0', 33: '3.5.21-0', 34: '3.6.5-0' },
  ...{ 35: '3.6.6-0', 36: '3.6.8-0', 37: '3.7.0-0' },
};

/** What a kubeadm chooses when it installs the release before its own. */
export const PREVIOUS_ETCD_TAGS: Record<number, string | undefined> = { 33: '3.5.21-0', 34: '3.5.24-0' };

/** The first patch release that leaves extraArgs in the operator's order. Earlier ones sort them. */
export const KEEPS_ARG_ORDER: Record<number, number | undefined> = { 32: 12, 33: 8, 34: 4, 35: 1, 36: 0 };

/** What the flags are made from. A flag whose value is missing is left out. */
export interface Values {
  pki: string;
  /** The same as it is written, which is how the volumes have it. */
  certificatesDir: string;
  name: string;
  address: string;
  port: number;
  clusterName: string;
  dnsDomain: string;
  serviceSubnet: string;
  podSubnet: string | undefined;
  nodeMaskSize: string | undefined;
  authorizationMode: string | undefined;
  featureGates: string | undefined;
  signing: Record<'certificate' | 'key', string>;
  etcdClient: Record<'servers' | 'caFile' | 'certFile' | 'keyFile', string | undefined>;
  etcdUrls: Record<'client' | 'local' | 'peer' | 'metrics', string>;
  dataDir: string;
  /** kubeadm 1.34 gives etcd 3.6 other flags than etcd 3.5. */
  hasNewEtcdFlags: boolean;
}

const kubeconfigs = (path: string): Row<string>[] =>
  ['authentication-kubeconfig', 'authorization-kubeconfig', 'kubeconfig'].map((name) => [name, path]);
const CONTROLLER_MANAGER_CONF = '/etc/kubernetes/controller-manager.conf';
const SCHEDULER_CONF = '/etc/kubernetes/scheduler.conf';

export const DEFAULT_FLAGS: Record<ControlPlaneName, (values: Values) => Row<string | undefined>[]> = {
  'kube-apiserver': ({ pki, etcdClient, ...values }) => [
    ['advertise-address', values.address],
    ['allow-privileged', 'true'],
    ['authorization-mode', values.authorizationMode],
    ['client-ca-file', `${pki}/ca.crt`],
    ['enable-admission-plugins', 'NodeRestriction'],
    ['enable-bootstrap-token-auth', 'true'],
    ['etcd-cafile', etcdClient.caFile],
    ['etcd-certfile', etcdClient.certFile],
    ['etcd-keyfile', etcdClient.keyFile],
    ['etcd-servers', etcdClient.servers],
    ['feature-gates', values.featureGates, until(23)],
    ['insecure-port', '0', until(21)],
    ['kubelet-client-certificate', `${pki}/apiserver-kubelet-client.crt`],
    ['kubelet-client-key', `${pki}/apiserver-kubelet-client.key`],
    ['kubelet-preferred-address-types', 'InternalIP,ExternalIP,Hostname'],
    ['proxy-client-cert-file', `${pki}/front-proxy-client.crt`],
    ['proxy-client-key-file', `${pki}/front-proxy-client.key`],
    ['requestheader-allowed-names', 'front-proxy-client'],
    ['requestheader-client-ca-file', `${pki}/front-proxy-ca.crt`],
    ['requestheader-extra-headers-prefix', 'X-Remote-Extra-'],
    ['requestheader-group-headers', 'X-Remote-Group'],
    ['requestheader-username-headers', 'X-Remote-User'],
    ['secure-port', String(values.port)],
    ['service-account-issuer', `https://kubernetes.default.svc.${values.dnsDomain}`, since(20)],
    ['service-account-key-file', `${pki}/sa.pub`],
    ['service-account-signing-key-file', `${pki}/sa.key`, since(20)],
    ['service-cluster-ip-range', values.serviceSubnet],
    ['tls-cert-file', `${pki}/apiserver.crt`],
    ['tls-private-key-file', `${pki}/apiserver.key`],
  ],
  'kube-controller-manager': ({ pki, podSubnet, ...values }) => [
    ...kubeconfigs(CONTROLLER_MANAGER_CONF),
    ['allocate-node-cidrs', podSubnet && 'true'],
    ['bind-address', '127.0.0.1'],
    ['client-ca-file', `${pki}/ca.crt`],
    ['cluster-cidr', podSubnet],
    ['cluster-name', values.clusterName, since(18)],
    ['cluster-signing-cert-file', values.signing.certificate],
    ['cluster-signing-key-file', values.signing.key],
    ['controllers', '*,bootstrapsigner,tokencleaner'],
    ['feature-gates', values.featureGates, until(23)],
    ['leader-elect', 'true'],
    ['node-cidr-mask-size', values.nodeMaskSize, until(19)],
    ['port', '0', { first: 18, last: 22 }],
    ['requestheader-client-ca-file', `${pki}/front-proxy-ca.crt`],
    ['root-ca-file', `${pki}/ca.crt`],
    ['service-account-private-key-file', `${pki}/sa.key`],
    ['service-cluster-ip-range', podSubnet && values.serviceSubnet],
    ['use-service-account-credentials', 'true'],
  ],
  'kube-scheduler': ({ featureGates }) => [
    ...kubeconfigs(SCHEDULER_CONF),
    ['bind-address', '127.0.0.1'],
    ['feature-gates', featureGates, until(23)],
    ['leader-elect', 'true'],
    ['port', '0', { first: 18, last: 22 }],
  ],
  etcd: ({ pki, name, etcdUrls, dataDir, hasNewEtcdFlags: isNew }) => [
    ['advertise-client-urls', etcdUrls.client],
    ['cert-file', `${pki}/etcd/server.crt`],
    ['client-cert-auth', 'true'],
    ['data-dir', dataDir],
    ['experimental-initial-corrupt-check', isNew ? undefined : 'true', since(24)],
    ['experimental-watch-progress-notify-interval', isNew ? undefined : '5s', since(25)],
    ['feature-gates', isNew ? 'InitialCorruptCheck=true' : undefined],
    ['initial-advertise-peer-urls', etcdUrls.peer],
    ['initial-cluster', `${name}=${etcdUrls.peer}`],
    ['key-file', `${pki}/etcd/server.key`],
    ['listen-client-urls', `${etcdUrls.local},${etcdUrls.client}`],
    ['listen-metrics-urls', etcdUrls.metrics],
    ['listen-peer-urls', etcdUrls.peer],
    ['name', name],
    ['peer-cert-file', `${pki}/etcd/peer.crt`],
    ['peer-client-cert-auth', 'true'],
    ['peer-key-file', `${pki}/etcd/peer.key`],
    ['peer-trusted-ca-file', `${pki}/etcd/ca.crt`],
    ['snapshot-count', '10000'],
    ['trusted-ca-file', `${pki}/etcd/ca.crt`],
    ['watch-progress-notify-interval', isNew ? '5s' : undefined],
  ],
};

export interface DefaultVolume {
  path: string;
  isWritable?: boolean;
  type?: 'FileOrCreate';
  /** It is mounted only if the host has it. */
  ifPresent?: boolean;
  /** An entry of extraArgs that is spelt exactly so moves it. */
  follows?: string;
}

const drivers = { path: DEFAULT_FLEX_VOLUME_DIR, isWritable: true };
const driverDirectories: Row<DefaultVolume>[] = [
  [FLEX_VOLUME_NAME, { ...drivers, ifPresent: true }, { first: 9, last: 16 }],
  [FLEX_VOLUME_NAME, drivers, only(8)],
  [FLEX_VOLUME_NAME, { ...drivers, follows: FLEX_VOLUME_FLAG }, { first: 17, last: 35 }],
];
const caDirectories: Row<DefaultVolume>[] = [
  ['ca-certs', { path: '/etc/ssl/certs' }],
  ['etc-ca-certificates', { path: '/etc/ca-certificates', ifPresent: true }, since(11)],
  ['etc-pki', { path: '/etc/pki', ifPresent: true }, until(30)],
  ['etc-pki-ca-trust', { path: '/etc/pki/ca-trust', ifPresent: true }, since(31)],
  ['etc-pki-tls-certs', { path: '/etc/pki/tls/certs', ifPresent: true }, since(31)],
  [
    'usr-local-share-ca-certificates',
    { path: '/usr/local/share/ca-certificates', ifPresent: true },
    since(11),
  ],
  ['usr-share-ca-certificates', { path: '/usr/share/ca-certificates', ifPresent: true }, since(11)],
];

export const CA_DIRECTORIES = caDirectories.map(([, { path }]) => path);

/** Whether one of the releases mounts this volume even on a host that lacks its path. */
export function mayMount(volume: string, releases: Releases): boolean {
  return [...caDirectories, ...driverDirectories].some(
    ([name, { ifPresent }, when]) => name === volume && !ifPresent && (!when || overlaps(releases, when)),
  );
}

/** Where a config could be for several releases, the last row of a name counts: the one that can stop the pod. */
export const DEFAULT_VOLUMES: Record<ControlPlaneName, (values: Values) => Row<DefaultVolume>[]> = {
  'kube-apiserver': ({ certificatesDir }) => [...caDirectories, ['k8s-certs', { path: certificatesDir }]],
  'kube-controller-manager': ({ certificatesDir }) => [
    ...caDirectories,
    ...driverDirectories,
    ['k8s-certs', { path: certificatesDir }],
    ['kubeconfig', { path: CONTROLLER_MANAGER_CONF, type: 'FileOrCreate' }],
  ],
  'kube-scheduler': () => [['kubeconfig', { path: SCHEDULER_CONF, type: 'FileOrCreate' }]],
  etcd: ({ certificatesDir, dataDir }) => [
    ['etcd-certs', { path: `${certificatesDir}/etcd`, isWritable: true }],
    ['etcd-data', { path: dataDir, isWritable: true }],
  ],
};

/** Each probe's path. */
export const DEFAULT_PROBES: Record<ControlPlaneName, Row<string>[]> = {
  'kube-apiserver': [
    ['livenessProbe', '/healthz', until(18)],
    ['livenessProbe', '/livez', since(19)],
    ['readinessProbe', '/readyz', since(19)],
    ['startupProbe', '/livez', since(19)],
  ],
  'kube-controller-manager': [
    ['livenessProbe', '/healthz'],
    ['startupProbe', '/healthz', since(19)],
  ],
  'kube-scheduler': [
    ['livenessProbe', '/healthz', until(31)],
    ['livenessProbe', '/livez', since(32)],
    ['readinessProbe', '/readyz', since(32)],
    ['startupProbe', '/healthz', { first: 19, last: 31 }],
    ['startupProbe', '/livez', since(32)],
  ],
  etcd: [
    ['livenessProbe', '/health', until(24)],
    ['livenessProbe', '/health?exclude=NOSPACE&serializable=true', { first: 25, last: 30 }],
    ['livenessProbe', '/livez', since(31)],
    ['readinessProbe', '/readyz', since(31)],
    ['startupProbe', '/health', { first: 19, last: 24 }],
    ['startupProbe', '/health?serializable=false', { first: 25, last: 30 }],
    ['startupProbe', '/readyz', since(31)],
  ],
};

export const PROBE_TIMES = (startupSeconds = 240): Row<JsonObject>[] => [
  ['livenessProbe', { failureThreshold: 8, initialDelaySeconds: 15 }, until(18)],
  ['livenessProbe', { failureThreshold: 8, initialDelaySeconds: 10, periodSeconds: 10 }, since(19)],
  ['readinessProbe', { failureThreshold: 3, periodSeconds: 1 }],
  [
    'startupProbe',
    { failureThreshold: Math.ceil(startupSeconds / 10), initialDelaySeconds: 10, periodSeconds: 10 },
  ],
];

export const NAMED_PROBE_PORT = since(34);
export const ADDRESS_ANNOTATIONS = since(18);

export const DEFAULT_REQUESTS: Record<ControlPlaneName, Row<string>[]> = {
  'kube-apiserver': [['cpu', '250m']],
  'kube-controller-manager': [['cpu', '200m']],
  'kube-scheduler': [['cpu', '100m']],
  etcd: [
    ['cpu', '100m', since(20)],
    ['ephemeral-storage', '100Mi', only(20)],
    ['memory', '100Mi', since(20)],
  ],
};

export const DEFAULT_METADATA: Row<null>[] = [['creationTimestamp', null, until(33)]];

export const DEFAULT_SPEC: Row<JsonObject[string]>[] = [
  ['hostNetwork', true],
  ['priority', 2000001000, since(27)],
  ['priorityClassName', 'system-cluster-critical', until(18)],
  ['priorityClassName', 'system-node-critical', since(19)],
  ['securityContext', { seccompProfile: { type: 'RuntimeDefault' } }, since(22)],
];

export const ADDRESS_ANNOTATION = 'kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint';

export const ETCD_ANNOTATION = 'kubeadm.kubernetes.io/etcd.advertise-client-urls';
