// The flags of Kubernetes 1.17 to 1.37 and etcd 3.4 to 3.6, all together. `accepted/` tells which release has which.
import type { ComponentName } from '../components';
import { FLEX_VOLUME_FLAG } from '../flex-volume';
import { FILE, KUBECONFIG, RELOADED, SOCKET } from './facts';
import type { FlagFacts, PathFlag } from './facts';

type Table = Record<string, FlagFacts | undefined>;

const LOG: PathFlag = { access: 'write', kind: 'file', role: 'log' };

const WRITTEN: PathFlag = { access: 'write', kind: 'directory' };

const file: FlagFacts = { path: FILE };
const reloaded: FlagFacts = { path: RELOADED };
const SHARED: PathFlag = { ...FILE, shared: 'contents' };
const shared: FlagFacts = { path: SHARED };
const clientCa: FlagFacts = { path: { ...SHARED, reloads: true } };
const tokenKeys: FlagFacts = { path: { ...FILE, shared: 'keys' } };
const directory: FlagFacts = { path: { ...FILE, kind: 'directory' } };
const optionalFile: FlagFacts = { path: { ...FILE, role: 'optional' } };
const kubeconfig: FlagFacts = { path: KUBECONFIG };
const encryptionConfig: FlagFacts = {
  path: {
    ...FILE,
    holds: 'encryption',
    shared: 'keys',
    reloads: 'encryption-provider-config-automatic-reload',
  },
  config: {
    kind: 'EncryptionConfiguration',
    alsoTakes: /^EncryptionConfig$/,
    complaints: /encryption|\bresources\[\d|\bKMS/i,
  },
};
const data: FlagFacts = { path: { access: 'write', kind: 'directory', role: 'data' } };
const list: FlagFacts = { repeats: 'lists' };
const plugins: FlagFacts = { ...list, items: 'admissionPlugin' };
const ofBuiltInCloud: FlagFacts = { noOp: { withoutBuiltInCloud: true } };
const oidc: FlagFacts = { needs: ['oidc-issuer-url', 'oidc-client-id'], excludes: ['authentication-config'] };
const replacing = (...excludes: string[]): FlagFacts => ({ excludes, replacesDefault: true });
// Without the common pair, a signer that has no pair of its own is off. So that pair does not go by itself.
const signer: FlagFacts = {
  ...reloaded,
  excludes: ['cluster-signing-cert-file', 'cluster-signing-key-file'],
};
const discovery: FlagFacts = { excludes: ['initial-cluster'] };

/** etcd 3.6 takes each of these with or without `experimental-`, but not both ways. */
const graduated = (...flags: string[]): Table =>
  Object.fromEntries(flags.map((flag) => [`experimental-${flag}`, replacing(flag)]));
const gated = (gate: string): FlagFacts => replacing(`feature-gates=${gate}`);

const KUBERNETES: Table = {
  'add-dir-header': { noOp: { value: false } },
  alsologtostderr: { noOp: { value: false } },
  'feature-gates': { ...list, items: 'gate' },
  'log-dir': { path: { ...LOG, kind: 'directory' }, noOp: { value: [''] } },
  'log-file': { path: LOG, noOp: { value: [''] } },
  logtostderr: { noOp: { value: true } },
};

const SERVER: Table = {
  ...KUBERNETES,
  address: { noOp: { since: 23 } },
  'allow-metric-labels': list,
  'allow-metric-labels-manifest': optionalFile,
  'bind-address': { aimsProbes: true },
  // Created if it is missing, and ignored beside --tls-cert-file.
  'cert-dir': { path: { access: 'write', kind: 'directory', role: 'optional' } },
  'client-ca-file': clientCa,
  'disabled-metrics': list,
  'emulated-version': list,
  'min-compatibility-version': list,
  port: { noOp: { value: ['0'] } },
  'requestheader-allowed-names': list,
  'requestheader-client-ca-file': clientCa,
  'requestheader-extra-headers-prefix': list,
  'requestheader-group-headers': list,
  'requestheader-uid-headers': list,
  'requestheader-username-headers': list,
  'tls-cert-file': reloaded,
  'tls-cipher-suites': { ...list, default: 'unknown' },
  'tls-curve-preferences': list,
  'tls-private-key-file': reloaded,
  'tls-sni-cert-key': { path: { ...RELOADED, list: 'sni' }, repeats: 'items' },
  vmodule: list,
};

const API_CLIENT: Table = {
  ...SERVER,
  'authentication-kubeconfig': kubeconfig,
  'authorization-always-allow-paths': { ...list, path: false, default: ['/healthz,/readyz,/livez'] },
  'authorization-kubeconfig': kubeconfig,
  kubeconfig,
};

export const FLAGS: Record<ComponentName, Table> = {
  'kube-apiserver': {
    ...SERVER,
    'admission-control': { ...list, ...replacing('enable-admission-plugins', 'disable-admission-plugins') },
    'admission-control-config-file': {
      path: { ...SHARED, holds: 'admission' },
      config: { kind: 'AdmissionConfiguration', complaints: /admission|plugin config/i },
    },
    'advertise-address': { scope: 'node' },
    'api-audiences': { ...list, follows: 'service-account-issuer' },
    // `-` is standard output.
    'audit-log-path': { path: LOG },
    'audit-policy-file': {
      ...shared,
      config: {
        kind: 'Policy',
        complaints: /audit policy/i,
        apis: { removed: { v1alpha1: 24, v1beta1: 24 }, successor: 'audit.k8s.io/v1' },
      },
    },
    'audit-webhook-config-file': kubeconfig,
    'authentication-config': {
      path: { ...SHARED, reloads: 30 },
      config: { kind: 'AuthenticationConfiguration', complaints: /authentication config|\bjwt\[\d/i },
    },
    'authentication-token-webhook-config-file': kubeconfig,
    'authorization-config': {
      path: { ...SHARED, holds: 'authorization', reloads: 30 },
      config: { kind: 'AuthorizationConfiguration', complaints: /authorization config|\bauthorizers\b/i },
      ...replacing(
        'authorization-mode',
        'authorization-webhook-config-file',
        'authorization-webhook-version',
        'authorization-webhook-cache-authorized-ttl',
        'authorization-webhook-cache-unauthorized-ttl',
      ),
    },
    'authorization-mode': {
      ...list,
      choices: ['ABAC', 'AlwaysAllow', 'AlwaysDeny', 'Node', 'RBAC', 'Webhook'],
      itemsNeed: { ABAC: 'authorization-policy-file', Webhook: 'authorization-webhook-config-file' },
    },
    'authorization-policy-file': shared,
    'authorization-webhook-config-file': kubeconfig,
    'basic-auth-file': file,
    // Only a built-in cloud provider opens it.
    'cloud-config': { ...optionalFile, ...ofBuiltInCloud },
    'cloud-provider': { noOp: { value: ['', 'external'] } },
    'cloud-provider-gce-l7lb-src-cidrs': { ...list, ...ofBuiltInCloud },
    'cloud-provider-gce-lb-src-cidrs': { ...list, ...ofBuiltInCloud },
    'cors-allowed-origins': list,
    'debug-socket-path': { path: { access: 'write', kind: 'socket', role: 'optional' } },
    'disable-admission-plugins': plugins,
    'egress-selector-config-file': {
      path: { ...FILE, holds: 'egress' },
      config: { kind: 'EgressSelectorConfiguration', complaints: /egress ?select/i },
    },
    'enable-admission-plugins': {
      ...plugins,
      itemsNeed: {
        EventRateLimit: 'admission-control-config-file',
        ImagePolicyWebhook: 'admission-control-config-file',
      },
    },
    'enable-swagger-ui': { noOp: { since: 14 } },
    'encryption-provider-config': encryptionConfig,
    'etcd-cafile': file,
    'etcd-certfile': reloaded,
    'etcd-keyfile': reloaded,
    'etcd-prefix': { path: false, default: ['/registry'] },
    'etcd-servers': list,
    'etcd-servers-overrides': { ...list, path: false },
    'experimental-encryption-provider-config': encryptionConfig,
    'insecure-bind-address': { noOp: { since: 20 } },
    'insecure-port': { noOp: { value: ['0'] } },
    'kubelet-certificate-authority': shared,
    'kubelet-client-certificate': reloaded,
    'kubelet-client-key': reloaded,
    'kubelet-https': { noOp: { value: true } },
    'kubelet-preferred-address-types': list,
    'oidc-ca-file': { ...oidc, ...file },
    'oidc-client-id': oidc,
    'oidc-groups-claim': oidc,
    'oidc-groups-prefix': oidc,
    'oidc-issuer-url': oidc,
    'oidc-required-claim': { ...oidc, repeats: 'items' },
    'oidc-signing-algs': { ...oidc, ...list, default: ['RS256'] },
    'oidc-username-claim': oidc,
    'oidc-username-prefix': oidc,
    'peer-ca-file': file,
    'proxy-client-cert-file': reloaded,
    'proxy-client-key-file': reloaded,
    'runtime-config': { ...list, items: 'apiVersion' },
    'service-account-api-audiences': list,
    'service-account-issuer': { repeats: 'items' },
    'service-account-key-file': { ...tokenKeys, repeats: 'items' },
    // A value that starts with `@` is an abstract socket, which has no path.
    'service-account-signing-endpoint': {
      path: SOCKET,
      ...replacing('service-account-key-file', 'service-account-signing-key-file'),
    },
    'service-account-signing-key-file': tokenKeys,
    'service-cluster-ip-range': { default: ['10.0.0.0/24'] },
    'ssh-keyfile': optionalFile,
    'strict-transport-security-directives': list,
    'token-auth-file': file,
    'tracing-config-file': {
      ...file,
      config: { kind: 'TracingConfiguration', mayBeEmpty: true, complaints: /tracing/i },
    },
    'watch-cache-sizes': list,
  },
  'kube-controller-manager': {
    ...API_CLIENT,
    'cloud-config': optionalFile,
    'cloud-provider-gce-lb-src-cidrs': { ...list, ...ofBuiltInCloud },
    'cluster-signing-cert-file': reloaded,
    'cluster-signing-key-file': reloaded,
    'cluster-signing-kube-apiserver-client-cert-file': signer,
    'cluster-signing-kube-apiserver-client-key-file': signer,
    'cluster-signing-kubelet-client-cert-file': signer,
    'cluster-signing-kubelet-client-key-file': signer,
    'cluster-signing-kubelet-serving-cert-file': signer,
    'cluster-signing-kubelet-serving-key-file': signer,
    'cluster-signing-legacy-unknown-cert-file': signer,
    'cluster-signing-legacy-unknown-key-file': signer,
    'concurrent-service-syncs': { noOp: { since: 31 } },
    controllers: list,
    'enable-taint-manager': { noOp: { value: true } },
    [FLEX_VOLUME_FLAG]: { path: false },
    'horizontal-pod-autoscaler-use-rest-clients': { noOp: { value: true } },
    'leader-migration-config': file,
    'pv-recycler-pod-template-filepath-hostpath': file,
    'pv-recycler-pod-template-filepath-nfs': file,
    'root-ca-file': shared,
    'service-account-private-key-file': tokenKeys,
    'volume-host-cidr-denylist': { ...list, noOp: { value: [''] } },
  },
  'kube-scheduler': {
    ...API_CLIENT,
    config: {
      path: { ...SHARED, holds: 'scheduler' },
      config: {
        kind: 'KubeSchedulerConfiguration',
        complaints: /profile|plugin|decod|KubeSchedulerConfiguration|percentageOfNodesToScore|parallelism/i,
        apis: {
          removed: { v1alpha1: 19, v1alpha2: 19, v1beta1: 23, v1beta2: 28, v1beta3: 29 },
          successor: 'kubescheduler.config.k8s.io/v1, which 1.25 and later read',
        },
      },
    },
    'policy-config-file': file,
    // The scheduler exits after writing it, so no mount would keep it running.
    'write-config-to': { path: { access: 'write', kind: 'file', role: 'optional' } },
  },
  // A second use of one of etcd's comma-separated flags replaces the first.
  etcd: {
    'advertise-client-urls': { scope: 'node' },
    'cert-file': reloaded,
    'cipher-suites': { default: 'unknown' },
    'client-cert-file': reloaded,
    'client-crl-file': reloaded,
    'client-key-file': reloaded,
    'config-file': file,
    'data-dir': data,
    discovery,
    // Discovery runs only while a member has no data.
    'discovery-cacert': optionalFile,
    'discovery-cert': optionalFile,
    'discovery-key': optionalFile,
    'discovery-srv': discovery,
    'enable-v2': { noOp: { value: false } },
    ...graduated(
      ...['bootstrap-defrag-threshold-megabytes', 'compact-hash-check-time', 'compaction-batch-limit'],
      ...['compaction-sleep-interval', 'corrupt-check-time', 'distributed-tracing-address'],
      ...['distributed-tracing-instance-id', 'distributed-tracing-sampling-rate', 'downgrade-check-time'],
      ...['distributed-tracing-service-name', 'enable-distributed-tracing', 'memory-mlock'],
      ...['peer-skip-client-san-verification', 'snapshot-catchup-entries', 'warning-apply-duration'],
      ...['warning-unary-request-duration', 'watch-progress-notify-interval'],
    ),
    'experimental-compact-hash-check-enabled': gated('CompactHashCheck'),
    'experimental-enable-lease-checkpoint': gated('LeaseCheckpoint'),
    'experimental-enable-lease-checkpoint-persist': gated('LeaseCheckpointPersist'),
    'experimental-initial-corrupt-check': gated('InitialCorruptCheck'),
    'experimental-stop-grpc-service-on-defrag': gated('StopGRPCServiceOnDefrag'),
    'experimental-txn-mode-write-with-shared-buffer': gated('TxnModeWriteWithSharedBuffer'),
    'feature-gates': { ...list, items: 'gate' },
    'force-new-cluster': { scope: 'one-start' },
    'initial-advertise-peer-urls': { scope: 'node' },
    // A joined member lists them all, and an upgrade names this one alone.
    'initial-cluster': { scope: 'bootstrap' },
    'initial-cluster-state': { scope: 'bootstrap' },
    'key-file': reloaded,
    'listen-metrics-urls': { aimsProbes: true },
    // `default`, `stdout`, `stderr` and `systemd/journal` are not paths.
    'log-outputs': { path: { ...LOG, list: 'comma' }, default: ['default'] },
    name: { scope: 'node' },
    'peer-cert-file': reloaded,
    'peer-client-cert-file': reloaded,
    'peer-client-key-file': reloaded,
    'peer-crl-file': reloaded,
    'peer-key-file': reloaded,
    'peer-trusted-ca-file': file,
    proxy: { noOp: { value: ['off'] } },
    'trusted-ca-file': file,
    'wal-dir': data,
  },
  kubelet: {
    ...KUBERNETES,
    'cert-dir': { path: WRITTEN },
    'client-ca-file': { ...file, field: 'authentication.x509.clientCAFile' },
    'cloud-config': ofBuiltInCloud,
    'config-dir': directory,
    'container-runtime': { noOp: { value: ['remote'], since: 24 } },
    'image-credential-provider-bin-dir': directory,
    'image-credential-provider-config': { path: { ...FILE, kind: 'any' } },
    'image-service-endpoint': { path: SOCKET, field: 'imageServiceEndpoint' },
    'iptables-drop-bit': { noOp: { since: 28 } },
    'iptables-masquerade-bit': { noOp: { since: 28 } },
    'keep-terminated-pod-volumes': { noOp: { value: false } },
    'pod-infra-container-image': { noOp: { since: 30 } },
    'pod-logs-dir': { path: WRITTEN, field: 'podLogsDir' },
    'register-schedulable': { noOp: { value: true } },
    // The kubelet starts without it, and then no pod does.
    'resolv-conf': { ...file, field: 'resolvConf' },
    'tls-cert-file': { ...file, field: 'tlsCertFile', needs: ['tls-private-key-file'] },
    'tls-private-key-file': { ...file, field: 'tlsPrivateKeyFile', needs: ['tls-cert-file'] },
  },
};
