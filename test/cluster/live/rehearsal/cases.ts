// Configurations to try on the real programs. Whether one works is found out by running it in a cluster.
import { stringify } from 'yaml';
import { TOLERATED } from '../../../support/tolerated-yaml';

export const FILES = '/etc/kubernetes/own';
export const LOGS = '/var/log/own';
const ADDRESS = '192.0.2.10';
const PKI = '/etc/kubernetes/pki';

export interface Case {
  name: string;
  component: string;
  /** Each replaces the stock flag of its name. `null` removes it. */
  flags: Record<string, string | null>;
  files?: Record<string, string>;
  env?: object[];
  /** The mount of `FILES` is writable. */
  isWritable?: boolean;
  /** Of a broken one: the program fails only later than a rehearsal can see. */
  slips?: boolean;
  /** Of a valid one: it needs what a rehearsal does not have. */
  isUnrehearsable?: boolean;
}

type Rest = Partial<Case>;

const of =
  (component: string) =>
  (name: string, flags: Case['flags'], rest: Rest = {}): Case => ({ name, component, flags, ...rest });
const api = of('kube-apiserver');
const manager = of('kube-controller-manager');
const scheduler = of('kube-scheduler');
const etcd = of('etcd');

const withFile =
  (make: typeof api, flag: string, header: object) =>
  (name: string, body: object | string, flags: Case['flags'] = {}, rest: Rest = {}): Case =>
    make(
      name,
      { [flag]: `${FILES}/file.yaml`, ...flags },
      {
        ...rest,
        files: {
          'file.yaml': typeof body === 'string' ? body : stringify({ ...header, ...body }),
          ...rest.files,
        },
      },
    );
const config = (kind: string, version = 'v1') => ({ apiVersion: `apiserver.config.k8s.io/${version}`, kind });
const encryption = withFile(api, 'encryption-provider-config', config('EncryptionConfiguration'));
const audit = withFile(api, 'audit-policy-file', { apiVersion: 'audit.k8s.io/v1', kind: 'Policy' });
const admission = withFile(api, 'admission-control-config-file', config('AdmissionConfiguration'));
const authentication = withFile(
  api,
  'authentication-config',
  config('AuthenticationConfiguration', 'v1beta1'),
);
const authorization = withFile(api, 'authorization-config', config('AuthorizationConfiguration'));
const tracing = withFile(api, 'tracing-config-file', config('TracingConfiguration', 'v1beta1'));
const egress = withFile(api, 'egress-selector-config-file', {
  apiVersion: 'apiserver.k8s.io/v1beta1',
  kind: 'EgressSelectorConfiguration',
});
const scheduling = withFile(scheduler, 'config', {
  apiVersion: 'kubescheduler.config.k8s.io/v1',
  kind: 'KubeSchedulerConfiguration',
  clientConnection: { kubeconfig: '/etc/kubernetes/scheduler.conf' },
});

const providers = (...first: object[]) => ({
  resources: [{ resources: ['widgets.example.test'], providers: [...first, { identity: {} }] }],
});
const key = (bytes: number) => ({
  keys: [{ name: 'first', secret: Buffer.alloc(bytes, 'k').toString('base64') }],
});
const podSecurity = (enforce: string) => ({
  plugins: [
    {
      name: 'PodSecurity',
      configuration: {
        apiVersion: 'pod-security.admission.config.k8s.io/v1',
        kind: 'PodSecurityConfiguration',
        defaults: { enforce },
        exemptions: { namespaces: ['kube-system'] },
      },
    },
  ],
});
const jwt = (username: object) => ({
  jwt: [
    { issuer: { url: 'https://issuer.example.test', audiences: ['cluster'] }, claimMappings: { username } },
  ],
});
const authorizers = { authorizers: ['Node', 'RBAC'].map((type) => ({ type, name: type.toLowerCase() })) };
const profile = (name: string) => ({
  profiles: [{ plugins: { score: { enabled: [{ name, weight: 2 }] } } }],
});
const webhook = stringify({
  apiVersion: 'v1',
  kind: 'Config',
  clusters: [
    {
      name: 'hook',
      cluster: { server: 'https://192.0.2.99:9443', 'certificate-authority': `${PKI}/ca.crt` },
    },
  ],
  users: [{ name: 'hook', user: {} }],
  contexts: [{ name: 'hook', context: { cluster: 'hook', user: 'hook' } }],
  'current-context': 'hook',
});
const metadata = { rules: [{ level: 'Metadata' }] };
const METADATA = stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', ...metadata });
const toStdout = { 'audit-log-path': '-' };

export const BROKEN: Case[] = [
  encryption('an empty encryption config', ''),
  encryption('a key of 3 bytes', providers({ aescbc: key(3) })),
  encryption('KMS v1', providers({ kms: { name: 'old', endpoint: 'unix:///run/kms.sock' } })),
  encryption('an encryption config with no provider', { resources: [{ resources: ['secrets'] }] }),
  encryption('an audit policy as the encryption config', METADATA),
  audit('an audit policy that is not YAML', 'rules: [level: {', toStdout),
  audit('an empty audit policy', '# Later.\n', toStdout),
  audit('an audit level that does not exist', { rules: [{ level: 'Everything' }] }, toStdout),
  audit('an audit policy of a removed API', { apiVersion: 'audit.k8s.io/v1beta1', ...metadata }, toStdout),
  audit('an audit log format that does not exist', metadata, { ...toStdout, 'audit-log-format': 'xml' }),
  admission('an empty admission config', ''),
  admission('a PodSecurity level that does not exist', podSecurity('strict')),
  authentication('an empty authentication config', ''),
  authentication('a broken CEL expression', jwt({ expression: 'claims.sub +' })),
  authentication('a username claim without a prefix', jwt({ claim: 'sub' })),
  authorization('authorization-config beside authorization-mode', authorizers),
  authorization('an empty authorization config', '', { 'authorization-mode': null }),
  authorization(
    'an authorizer of no known type',
    { authorizers: [{ type: 'Magic', name: 'magic' }] },
    { 'authorization-mode': null },
  ),
  tracing('a sampling rate above a million', { samplingRatePerMillion: 2_000_000 }),
  egress('an empty egress config', ''),
  egress('an egress selection of no known name', {
    egressSelections: [{ name: 'moon', connection: { proxyProtocol: 'Direct' } }],
  }),
  api('EventRateLimit without a config', { 'enable-admission-plugins': 'EventRateLimit' }),
  api('ImagePolicyWebhook without a config', { 'enable-admission-plugins': 'ImagePolicyWebhook' }),
  api('the Webhook authorizer without a config', { 'authorization-mode': 'Node,RBAC,Webhook' }),
  api('ABAC without a policy', { 'authorization-mode': 'Node,RBAC,ABAC' }),
  api('runtime-config with a version that is gone', { 'runtime-config': 'batch/v2alpha1=true' }),
  api('an unknown cipher', { 'tls-cipher-suites': 'TLS_ROT13' }),
  api('an OIDC issuer without a client', { 'oidc-issuer-url': 'https://issuer.example.test' }),
  api('a range of node ports that runs backwards', { 'service-node-port-range': '32767-30000' }),
  api('a service range that is no CIDR', { 'service-cluster-ip-range': '10.96.0.0' }),
  api('a certificate with another key', { 'tls-private-key-file': `${PKI}/front-proxy-client.key` }),
  api(
    'a token file with one column',
    { 'token-auth-file': `${FILES}/tokens.csv` },
    { files: { 'tokens.csv': 'alone\n' } },
  ),
  api('a goaway chance above its limit', { 'goaway-chance': '0.5' }),
  api('a bind address that the node does not have', { 'bind-address': '192.0.2.77' }, { slips: true }),
  manager('an unknown controller', { controllers: '*,teleporter' }),
  manager('a TLS version that does not exist', { 'tls-min-version': 'none' }),
  manager('an error in JSON', { 'logging-format': 'json', controllers: '*,teleporter' }),
  manager(
    'a kubeconfig that is not one',
    { kubeconfig: `${FILES}/list.yaml` },
    { files: { 'list.yaml': '- a\n' } },
  ),
  manager(
    'a malformed cluster-cidr',
    { 'allocate-node-cidrs': 'true', 'cluster-cidr': '10.244.0.0' },
    { slips: true },
  ),
  scheduling('an unknown plugin', profile('Astrology')),
  scheduling('an empty scheduler config', ''),
  scheduling('a scheduler config of a removed API', { apiVersion: 'kubescheduler.config.k8s.io/v1beta3' }),
  scheduling('more than all nodes to score', { percentageOfNodesToScore: 150 }),
  scheduling('a misspelt field', { parallelisme: 4 }),
  scheduler(
    'a lease that is shorter than its renewal',
    { 'leader-elect': 'true', 'leader-elect-lease-duration': '1s' },
    { slips: true },
  ),
  etcd('a heartbeat that does not suit the election timeout', { 'heartbeat-interval': '900' }),
  etcd('a compaction mode that does not exist', {
    'auto-compaction-mode': 'weekly',
    'auto-compaction-retention': '1',
  }),
  etcd('a cipher that etcd does not know', { 'cipher-suites': 'TLS_ROT13' }),
  etcd('a listen URL without a scheme', { 'listen-client-urls': '127.0.0.1:2379' }),
  etcd('a variable that is no number', {}, { env: [{ name: 'ETCD_QUOTA_BACKEND_BYTES', value: 'plenty' }] }),
];

export const VALID: Case[] = [
  api("the node's own bind address", { 'bind-address': ADDRESS }),
  api('no advertise address', { 'advertise-address': null }),
  api(
    'an advertise address from a variable',
    { 'advertise-address': '$(IP)' },
    { env: [{ name: 'IP', valueFrom: { fieldRef: { fieldPath: 'status.hostIP' } } }] },
  ),
  audit('an audit log outside any mount', metadata, { 'audit-log-path': '/var/log/lost/audit.log' }),
  audit('an audit log in a writable mount', metadata, { 'audit-log-path': `${LOGS}/audit.log` }),
  audit('an audit policy in a writable mount', metadata, toStdout, { isWritable: true }),
  audit(
    'an audit policy as JSON',
    JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', ...metadata }),
    toStdout,
  ),
  audit(
    'an audit policy with a byte-order mark and CRLF',
    `\ufeff${METADATA.replaceAll('\n', '\r\n')}`,
    toStdout,
  ),
  audit(
    'an audit policy before a broken second document',
    `---\n${METADATA}---\nrules: [level: {\n`,
    toStdout,
  ),
  ...Object.entries(TOLERATED).map(([name, text]) => audit(name, text, toStdout)),
  audit(
    'an audit webhook that cannot be reached',
    metadata,
    { 'audit-webhook-config-file': `${FILES}/hook.conf` },
    { files: { 'hook.conf': webhook } },
  ),
  encryption('aescbc', providers({ aescbc: key(32) })),
  encryption('secretbox, reloaded as it changes', providers({ secretbox: key(32) }), {
    'encryption-provider-config-automatic-reload': 'true',
  }),
  admission('a PodSecurity default', podSecurity('baseline')),
  admission(
    'an admission config in the form without a kind',
    'podNodeSelectorPluginConfig:\n  clusterDefaultNodeSelector: ""\n',
    { 'enable-admission-plugins': 'PodNodeSelector' },
  ),
  admission(
    'EventRateLimit, with its config in a file of its own, in a writable mount',
    { plugins: [{ name: 'EventRateLimit', path: 'limits.yaml' }] },
    { 'enable-admission-plugins': 'EventRateLimit' },
    {
      isWritable: true,
      files: {
        'limits.yaml': stringify({
          apiVersion: 'eventratelimit.admission.k8s.io/v1alpha1',
          kind: 'Configuration',
          limits: [{ type: 'Server', qps: 50, burst: 100 }],
        }),
      },
    },
  ),
  authentication('an issuer that cannot be reached', jwt({ expression: "'a:' + claims.sub" })),
  authorization('structured authorization', authorizers, { 'authorization-mode': null }),
  tracing('an empty tracing config', ''),
  tracing('a trace collector that cannot be reached', {
    endpoint: '192.0.2.99:4317',
    samplingRatePerMillion: 1,
  }),
  egress('an egress socket that nobody serves', {
    egressSelections: [
      {
        name: 'cluster',
        connection: { proxyProtocol: 'GRPC', transport: { uds: { udsName: `${LOGS}/tunnel.sock` } } },
      },
    ],
  }),
  api('OIDC by flags', { 'oidc-issuer-url': 'https://issuer.example.test', 'oidc-client-id': 'cluster' }),
  api(
    'a token webhook that cannot be reached',
    { 'authentication-token-webhook-config-file': `${FILES}/hook.conf` },
    { files: { 'hook.conf': webhook } },
  ),
  api('a dual-stack service range', { 'service-cluster-ip-range': '10.96.0.0/12,fd00:96::/112' }),
  api('logs in JSON', { 'logging-format': 'json' }),
  api('a certificate for a further name', {
    'tls-sni-cert-key': `${PKI}/apiserver.crt,${PKI}/apiserver.key:api.example.test`,
  }),
  api('etcd by a name', { 'etcd-servers': 'https://localhost:2379' }),
  api('a flag with underscores', { max_requests_inflight: '800' }),
  manager("the controller manager's own bind address", { 'bind-address': ADDRESS }),
  manager('the controller manager on every address', { 'bind-address': '0.0.0.0', v: '4' }),
  manager('node ranges', { 'allocate-node-cidrs': 'true', 'cluster-cidr': '10.244.0.0/16' }),
  manager('an external cloud provider', { 'cloud-provider': 'external' }),
  manager('no signing key', { 'cluster-signing-cert-file': '', 'cluster-signing-key-file': '' }),
  manager(
    'a front proxy that is looked up in the cluster',
    { 'requestheader-client-ca-file': null },
    { isUnrehearsable: true },
  ),
  scheduler("the scheduler's own bind address", { 'bind-address': ADDRESS }),
  scheduler(
    'a dollar sign and a limit from a variable',
    { 'requestheader-allowed-names': '$$(A)' },
    { env: [{ name: 'GOMEMLIMIT', value: '200MiB' }] },
  ),
  scheduling('a plugin with another weight', profile('ImageLocality')),
  scheduling('an extender that cannot be reached', {
    extenders: [{ urlPrefix: 'http://192.0.2.99', filterVerb: 'filter', ignorable: true }],
  }),
  etcd("etcd's stock listen URLs", { 'quota-backend-bytes': '4294967296' }),
  etcd('etcd as on a joined node', {
    'initial-cluster': `node0=https://192.0.2.9:2380,node1=https://${ADDRESS}:2380`,
    'initial-cluster-state': 'existing',
  }),
  etcd('etcd as one of three founders', {
    'initial-cluster': `a=https://192.0.2.8:2380,b=https://192.0.2.9:2380,node1=https://${ADDRESS}:2380`,
  }),
  etcd('etcd under a name that its initial cluster lacks', { name: 'other' }, { isUnrehearsable: true }),
  etcd(
    'etcd with a peer URL that its initial cluster lacks',
    { 'initial-advertise-peer-urls': `https://${ADDRESS}:2380,https://127.0.0.1:2380` },
    { isUnrehearsable: true },
  ),
  etcd('etcd that logs only errors', { 'log-level': 'error' }),
  etcd('etcd that logs to a file', { 'log-outputs': `${LOGS}/etcd.log` }),
  etcd('etcd on localhost and every address', {
    'listen-client-urls': 'https://0.0.0.0:2379',
    'listen-metrics-urls': `http://localhost:2381,http://${ADDRESS}:2381`,
  }),
  etcd(
    'a listen URL in a variable',
    { 'listen-peer-urls': null },
    { env: [{ name: 'ETCD_LISTEN_PEER_URLS', value: `https://${ADDRESS}:2380` }] },
  ),
];
