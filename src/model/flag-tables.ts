// What the control plane's flags mean, for Kubernetes 1.17 to 1.37 and etcd 3.4 to 3.6. The tables hold the flags of
// all those releases together, so they cannot tell whether one release accepts a flag.
import type { ControlPlaneName } from './component';
import { FLEX_VOLUME_FLAG } from './flex-volume';

export interface PathFlag {
  access: 'read' | 'write';
  kind: 'file' | 'directory' | 'socket';
  /** What the file is, if it names further files. */
  holds?: 'kubeconfig' | 'encryption' | 'admission' | 'authorization' | 'scheduler' | 'egress';
  /**
   * `log`: the component starts without the mount, and only the output is lost. `data`: etcd's data.
   * `optional`: the component starts although the path is missing or unmounted.
   */
  role?: 'log' | 'data' | 'optional';
  /** How one value holds several paths. */
  list?: 'comma' | 'sni';
}

const FILE: PathFlag = { access: 'read', kind: 'file' };
const OPTIONAL_FILE: PathFlag = { ...FILE, role: 'optional' };
const KUBECONFIG: PathFlag = { ...FILE, holds: 'kubeconfig' };
const LOG_FILE: PathFlag = { access: 'write', kind: 'file', role: 'log' };
const DATA: PathFlag = { access: 'write', kind: 'directory', role: 'data' };

const KUBERNETES_PATHS: Record<string, PathFlag> = {
  'allow-metric-labels-manifest': OPTIONAL_FILE,
  // Created if it is missing, and ignored beside --tls-cert-file.
  'cert-dir': { access: 'write', kind: 'directory', role: 'optional' },
  'client-ca-file': FILE,
  'log-dir': { ...LOG_FILE, kind: 'directory' },
  'log-file': LOG_FILE,
  'requestheader-client-ca-file': FILE,
  'tls-cert-file': FILE,
  'tls-private-key-file': FILE,
  'tls-sni-cert-key': { ...FILE, list: 'sni' },
};

const API_CLIENT_PATHS: Record<string, PathFlag> = {
  ...KUBERNETES_PATHS,
  'authentication-kubeconfig': KUBECONFIG,
  'authorization-kubeconfig': KUBECONFIG,
  kubeconfig: KUBECONFIG,
};

export const PATH_FLAGS: Record<ControlPlaneName, Record<string, PathFlag | undefined>> = {
  'kube-apiserver': {
    ...KUBERNETES_PATHS,
    'admission-control-config-file': { ...FILE, holds: 'admission' },
    // `-` is standard output.
    'audit-log-path': LOG_FILE,
    'audit-policy-file': FILE,
    'audit-webhook-config-file': KUBECONFIG,
    'authentication-config': FILE,
    'authentication-token-webhook-config-file': KUBECONFIG,
    'authorization-config': { ...FILE, holds: 'authorization' },
    'authorization-policy-file': FILE,
    'authorization-webhook-config-file': KUBECONFIG,
    'basic-auth-file': FILE,
    // Only a built-in cloud provider opens it.
    'cloud-config': OPTIONAL_FILE,
    'debug-socket-path': { access: 'write', kind: 'socket', role: 'optional' },
    'egress-selector-config-file': { ...FILE, holds: 'egress' },
    'encryption-provider-config': { ...FILE, holds: 'encryption' },
    'etcd-cafile': FILE,
    'etcd-certfile': FILE,
    'etcd-keyfile': FILE,
    'experimental-encryption-provider-config': { ...FILE, holds: 'encryption' },
    'kubelet-certificate-authority': FILE,
    'kubelet-client-certificate': FILE,
    'kubelet-client-key': FILE,
    'oidc-ca-file': FILE,
    'peer-ca-file': FILE,
    'proxy-client-cert-file': FILE,
    'proxy-client-key-file': FILE,
    'service-account-key-file': FILE,
    // A value that starts with `@` is an abstract socket, which has no path.
    'service-account-signing-endpoint': { access: 'read', kind: 'socket' },
    'service-account-signing-key-file': FILE,
    'ssh-keyfile': OPTIONAL_FILE,
    'token-auth-file': FILE,
    'tracing-config-file': FILE,
  },
  'kube-controller-manager': {
    ...API_CLIENT_PATHS,
    'cloud-config': OPTIONAL_FILE,
    'cluster-signing-cert-file': FILE,
    'cluster-signing-key-file': FILE,
    'cluster-signing-kube-apiserver-client-cert-file': FILE,
    'cluster-signing-kube-apiserver-client-key-file': FILE,
    'cluster-signing-kubelet-client-cert-file': FILE,
    'cluster-signing-kubelet-client-key-file': FILE,
    'cluster-signing-kubelet-serving-cert-file': FILE,
    'cluster-signing-kubelet-serving-key-file': FILE,
    'cluster-signing-legacy-unknown-cert-file': FILE,
    'cluster-signing-legacy-unknown-key-file': FILE,
    'leader-migration-config': FILE,
    'pv-recycler-pod-template-filepath-hostpath': FILE,
    'pv-recycler-pod-template-filepath-nfs': FILE,
    'root-ca-file': FILE,
    'service-account-private-key-file': FILE,
  },
  'kube-scheduler': {
    ...API_CLIENT_PATHS,
    config: { ...FILE, holds: 'scheduler' },
    'policy-config-file': FILE,
    // The scheduler exits after writing it, so no mount would keep it running.
    'write-config-to': { access: 'write', kind: 'file', role: 'optional' },
  },
  etcd: {
    'cert-file': FILE,
    'client-cert-file': FILE,
    'client-crl-file': FILE,
    'client-key-file': FILE,
    'config-file': FILE,
    'data-dir': DATA,
    // Discovery runs only while a member has no data.
    'discovery-cacert': OPTIONAL_FILE,
    'discovery-cert': OPTIONAL_FILE,
    'discovery-key': OPTIONAL_FILE,
    'key-file': FILE,
    // `default`, `stdout`, `stderr` and `systemd/journal` are not paths.
    'log-outputs': { ...LOG_FILE, list: 'comma' },
    'peer-cert-file': FILE,
    'peer-client-cert-file': FILE,
    'peer-client-key-file': FILE,
    'peer-crl-file': FILE,
    'peer-key-file': FILE,
    'peer-trusted-ca-file': FILE,
    'trusted-ca-file': FILE,
    'wal-dir': DATA,
  },
};

/** Their values look like paths, and are none; or have a rule of their own. */
export const UNJUDGED_FLAGS = ['authorization-always-allow-paths', 'etcd-prefix', FLEX_VOLUME_FLAG];

const pathsIn = (parent: string, keys: string[]): Record<string, PathFlag> =>
  Object.fromEntries(keys.map((key) => [`${parent}.${key}`, FILE]));
const SOCKET: PathFlag = { access: 'read', kind: 'socket' };

/** The fields of each kind of file that name further paths. A `*` stands for every item of a list. */
export const PATH_FIELDS: Record<NonNullable<PathFlag['holds']>, Record<string, PathFlag>> = {
  kubeconfig: {
    'clusters.*.cluster.certificate-authority': FILE,
    ...pathsIn('users.*.user', ['client-certificate', 'client-key', 'tokenFile']),
  },
  encryption: { 'resources.*.providers.*.kms.endpoint': SOCKET },
  // With the fields of a plugin's own file.
  admission: {
    'plugins.*.path': { ...FILE, holds: 'admission' },
    'plugins.*.configuration.kubeConfigFile': KUBECONFIG,
    'plugins.*.configuration.imagePolicy.kubeConfigFile': KUBECONFIG,
    kubeConfigFile: KUBECONFIG,
    'imagePolicy.kubeConfigFile': KUBECONFIG,
  },
  authorization: { 'authorizers.*.webhook.connectionInfo.kubeConfigFile': KUBECONFIG },
  scheduler: {
    'clientConnection.kubeconfig': KUBECONFIG,
    ...pathsIn('extenders.*.tlsConfig', ['caFile', 'certFile', 'keyFile']),
  },
  egress: {
    'egressSelections.*.connection.transport.uds.udsName': SOCKET,
    ...pathsIn('egressSelections.*.connection.transport.tcp.tlsConfig', [
      'caBundle',
      'clientCert',
      'clientKey',
    ]),
  },
};

const KUBERNETES_LISTS = [
  'allow-metric-labels',
  'disabled-metrics',
  'emulated-version',
  'feature-gates',
  'min-compatibility-version',
  'requestheader-allowed-names',
  'requestheader-extra-headers-prefix',
  'requestheader-group-headers',
  'requestheader-uid-headers',
  'requestheader-username-headers',
  'tls-cipher-suites',
  'tls-curve-preferences',
  'tls-sni-cert-key',
  'vmodule',
];

const API_CLIENT_LISTS = [...KUBERNETES_LISTS, 'authorization-always-allow-paths'];

/** The flags whose repeated uses accumulate. Of any other flag, the last use wins. */
export const LIST_FLAGS: Record<ControlPlaneName, readonly string[]> = {
  'kube-apiserver': [
    ...KUBERNETES_LISTS,
    'admission-control',
    'api-audiences',
    'authorization-mode',
    'cloud-provider-gce-l7lb-src-cidrs',
    'cloud-provider-gce-lb-src-cidrs',
    'cors-allowed-origins',
    'disable-admission-plugins',
    'enable-admission-plugins',
    'etcd-servers',
    'etcd-servers-overrides',
    'kubelet-preferred-address-types',
    'oidc-required-claim',
    'oidc-signing-algs',
    'runtime-config',
    'service-account-api-audiences',
    'service-account-issuer',
    'service-account-key-file',
    'strict-transport-security-directives',
    'watch-cache-sizes',
  ],
  'kube-controller-manager': [
    ...API_CLIENT_LISTS,
    'cloud-provider-gce-lb-src-cidrs',
    'controllers',
    'volume-host-cidr-denylist',
  ],
  'kube-scheduler': API_CLIENT_LISTS,
  // A second use of one of etcd's comma-separated flags replaces the first.
  etcd: ['feature-gates'],
};
