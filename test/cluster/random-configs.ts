// Seeded kubeadm configs and patches.
import { createHash } from 'node:crypto';
import { stringify } from 'yaml';
import { INSTANCE, PODS } from '../support/generated';
import { PATCHES } from './bed/kubeadm-config';
import type { Data, Setup } from './dry-run';

export function randomFrom(seed: string) {
  let count = 0;
  const next = () => createHash('sha256').update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (limit: number) => Math.floor(next() * limit);
  const pick = <T>(items: readonly T[]) => items[below(items.length)];
  return {
    below,
    pick,
    chance: (share: number) => next() < share,
    /** Nothing, or one of the items. */
    maybe: <T>(share: number, ...items: T[]) => (next() < share ? pick(items) : undefined),
    times: <T>(most: number, make: () => T) => Array.from({ length: below(most + 1) }, make),
    shuffled: <T>(items: readonly T[]) =>
      items
        .map((item) => ({ item, rank: next() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
export type Random = ReturnType<typeof randomFrom>;
export type PodName = (typeof PODS)[number];

const SHARED_FLAGS = {
  v: ['2', '10', '4'],
  profiling: ['false', 'true', ''],
  'feature-gates': ['A=true', 'B=false,C=true'],
  'bind-address': ['0.0.0.0', '127.0.0.1', '192.0.2.10', '::', '::1'],
  'secure-port': ['7443', '10300'],
  'tls-cipher-suites': ['TLS_AES_256_GCM_SHA384', 'TLS_AES_128_GCM_SHA256'],
};
const FLAGS: Record<PodName, Record<string, string[]>> = {
  'kube-apiserver': {
    ...SHARED_FLAGS,
    'advertise-address': ['192.0.2.77'],
    'audit-log-maxage': ['7', '30'],
    'authorization-mode': ['RBAC', 'Node,RBAC,Webhook', 'Unheard'],
    'authorization-config': ['/etc/kubernetes/pki/authz.yaml'],
    'enable-admission-plugins': ['PodSecurity', 'NodeRestriction,AlwaysPullImages'],
    'etcd-servers': ['https://192.0.2.50:2379'],
    'oidc-username-prefix': ['oidc: #', '-'],
    'service-account-issuer': ['https://b.example', 'https://a.example'],
  },
  'kube-controller-manager': {
    ...SHARED_FLAGS,
    'allocate-node-cidrs': ['false'],
    'cluster-cidr': ['10.8.0.0/16'],
    'cluster-name': ['other'],
    controllers: ['*', '*,-ttl'],
    'flex-volume-plugin-dir': ['/opt/flex', '/var/lib/flex/'],
    'leader-elect': ['false'],
    'node-cidr-mask-size': ['25'],
  },
  'kube-scheduler': { ...SHARED_FLAGS, 'leader-elect': ['false'], 'kube-api-qps': ['100', '75'] },
  etcd: {
    'advertise-client-urls': ['https://192.0.2.11:2379'],
    'data-dir': ['/var/lib/etcd/member0'],
    'feature-gates': ['StopGRPCServiceOnDefrag=true'],
    'listen-metrics-urls': [
      ...['http://0.0.0.0:2381', 'https://192.0.2.10:2390', 'http://[::1]:2382', 'http://localhost'],
      ...['http://127.0.0.1:2383,http://192.0.2.10:2384', 'http://[::]:2381', ''],
    ],
    name: ['member'],
    'quota-backend-bytes': ['8589934592', '4294967296'],
    'snapshot-count': ['5000', '20000'],
  },
};

const KUBELET_FIELDS: Record<string, Data[]> = {
  authentication: [
    { anonymous: { enabled: true } },
    { webhook: { enabled: false, cacheTTL: '90s' } },
    { x509: { clientCAFile: '' } },
    { x509: { clientCAFile: '/etc/ca.crt' } },
  ],
  authorization: [{ mode: 'AlwaysAllow' }, { mode: '' }, { webhook: { cacheAuthorizedTTL: '5m' } }],
  cgroupDriver: ['cgroupfs', ''],
  clusterDNS: [['169.254.20.10'], ['10.0.0.2', '10.0.0.3'], []],
  clusterDomain: ['kubelet.example', ''],
  containerLogMaxSize: ['50Mi'],
  containerRuntimeEndpoint: ['unix:///run/crio/crio.sock'],
  evictionHard: [{ 'memory.available': '200Mi', 'nodefs.available': '5%' }],
  failSwapOn: [false, true],
  featureGates: [{ GracefulNodeShutdown: false }],
  healthzBindAddress: ['0.0.0.0'],
  healthzPort: [0, 10300],
  imageGCHighThresholdPercent: [90],
  logging: [{ verbosity: 3 }, { format: 'json' }, { flushFrequency: '10s' }],
  maxPods: [250, 64],
  memorySwap: [{ swapBehavior: 'LimitedSwap' }],
  protectKernelDefaults: [true, false],
  readOnlyPort: [0, 10255],
  resolvConf: ['', '/etc/resolv.kubelet'],
  rotateCertificates: [false, true],
  serverTLSBootstrap: [true],
  shutdownGracePeriod: ['90s', '1h'],
  staticPodPath: ['', '/etc/kubernetes/manifests'],
  systemReserved: [{ cpu: '0.5', memory: '1Gi' }],
};

export const SECTIONS = {
  'kube-apiserver': 'apiServer',
  'kube-controller-manager': 'controllerManager',
  'kube-scheduler': 'scheduler',
} as const;

export function stockSetup(version: string, api = 'v1beta4'): Setup {
  const apiVersion = `kubeadm.k8s.io/${api}`;
  return {
    init: {
      apiVersion,
      kind: 'InitConfiguration',
      localAPIEndpoint: { advertiseAddress: '192.0.2.10' },
      nodeRegistration: { name: 'node1', criSocket: INSTANCE.containerRuntimeEndpoint },
      patches: { directory: PATCHES },
    },
    cluster: { apiVersion, kind: 'ClusterConfiguration', kubernetesVersion: `v${version}` },
    patches: {},
    env: {},
  };
}

export const KUBELET_HEADER = { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration' };

function componentOf(random: Random, name: PodName, api: string) {
  const { pick, maybe, times } = random;
  const args = times(3, () => pick(Object.entries(FLAGS[name]))).flatMap(([flag, values]) =>
    Array.from({ length: pick([1, 1, 2]) }, () => ({ name: flag, value: pick(values) })),
  );
  const envs = times(2, () => ({
    name: pick(['GOGC', 'TZ', 'a_lower', 'HTTPS_PROXY']),
    ...pick([
      { value: '50' },
      { value: 'on' },
      { value: '' },
      { valueFrom: { fieldRef: { fieldPath: 'status.hostIP' } } },
      { valueFrom: { resourceFieldRef: { resource: 'limits.memory' } } },
    ]),
  }));
  const volumes = times(3, () => {
    const volume = pick(['audit', 'zz-logs', 'a-1', 'k8s-certs', 'ca-certs', 'kubeconfig', 'flexvolume-dir']);
    return {
      name: volume,
      hostPath: pick([`/srv/${volume}`, `/opt/${volume}/`]),
      mountPath: `/srv/${volume}`,
      readOnly: maybe(0.7, true, false),
      pathType: maybe(0.7, 'DirectoryOrCreate', 'Directory', 'File'),
    };
  });
  return {
    extraArgs: api === 'v1beta4' ? args : Object.fromEntries(args.map((arg) => [arg.name, arg.value])),
    extraEnvs: api === 'v1beta4' ? envs : undefined,
    extraVolumes: name === 'etcd' ? undefined : volumes,
  };
}

function externalEtcd({ pick, maybe }: Random) {
  const directory = () =>
    pick([
      '/etc/etcd',
      '/etc/etcd/tls',
      '/etc/etcd-ca',
      '/srv/pki',
      '/etc/kubernetes/pki/etcd',
      '/etc/ssl/certs/etcd',
      '/etc/ssl/certs-etcd',
      '/usr/share/ca-certificates/etcd',
      '/etc/pki/tls/certs',
    ]);
  const files = {
    caFile: `${directory()}/ca.crt`,
    certFile: `${directory()}/client.crt`,
    keyFile: `${directory()}/client.key`,
  };
  return {
    endpoints: ['https://192.0.2.21:2379', 'https://192.0.2.20:2379'],
    ...maybe(0.9, files, files, { caFile: files.caFile }),
  };
}

/** Without patches. */
export function randomSetup(random: Random, version: string): Setup {
  const { pick, maybe, chance, times } = random;
  const api = pick(['v1beta3', 'v1beta4', 'v1beta4']);
  const setup = stockSetup(version, api);
  setup.init.localAPIEndpoint = {
    advertiseAddress: pick(['192.0.2.10', '192.0.2.10', '2001:db8::10']),
    bindPort: maybe(0.3, 8443),
  };
  setup.init.nodeRegistration.name = pick(['node1', 'cp-2.example']);
  const local = {
    ...componentOf(random, 'etcd', api),
    dataDir: maybe(0.3, '/data/etcd', '/var/lib/etcd-main/'),
    imageRepository: maybe(0.2, 'quay.example/coreos'),
    imageTag: maybe(0.3, '3.5.16-0', '3.6.4-0', 'v3.5.9', 'v3.6.1', 'custom'),
  };
  Object.assign(setup.cluster, {
    kubernetesVersion:
      maybe(0.15, version, `v${version.replace(/\d+$/, '1')}`, `v1.${Number(version.split('.')[1]) - 1}.2`) ??
      `v${version}`,
    certificatesDir: maybe(0.3, '/srv/pki', '/var/lib/certs/'),
    clusterName: maybe(0.3, 'production'),
    controlPlaneEndpoint: maybe(0.3, 'api.example', 'api.example:443'),
    imageRepository: maybe(0.3, 'mirror.example:5000/k8s'),
    featureGates: maybe(0.2, { NodeLocalCRISocket: true }, { NodeLocalCRISocket: false }),
    networking: {
      dnsDomain: maybe(0.3, 'corp.example'),
      podSubnet: maybe(0.5, '10.244.0.0/16', 'fd00:1::/56', '10.244.0.0/16,fd00:1::/56'),
      serviceSubnet: maybe(
        0.5,
        '172.20.0.0/16',
        '10.32.0.128/25',
        'fd00:2::/112',
        'fd00:2::100/120,10.96.0.0/16',
        '10.96.0.0/16,fd00:2::/112',
        '10.96.3.7/16',
        'fd00:2::1:2345/108',
      ),
    },
    etcd: chance(0.25) ? { external: externalEtcd(random) } : { local },
  });
  for (const [name, section] of Object.entries(SECTIONS))
    setup.cluster[section] = maybe(0.8, componentOf(random, name as PodName, api));
  const fields = times(8, () => pick(Object.entries(KUBELET_FIELDS))).map(([key, values]) => [
    key,
    pick(values),
  ]);
  setup.kubelet = maybe(0.8, { ...KUBELET_HEADER, ...structuredClone(Object.fromEntries(fields)) });
  setup.env = maybe(0.2, { HTTPS_PROXY: 'http://proxy.invalid:3128', no_proxy: '.example' }) ?? {};
  return setup;
}

type Bodies = Record<'strategic' | 'merge' | 'json', Data[]>;
const OWN = '/spec/containers/0';

/** Each applies after any other, and leaves a valid pod. */
function podPatches(name: string): Bodies {
  const own = (fields: Data, spec: Data = {}) => ({ spec: { containers: [{ name, ...fields }], ...spec } });
  const sidecar = { name: 'sidecar', image: 'sidecar:1' };
  const volume = name === 'etcd' ? 'etcd-certs' : name === 'kube-scheduler' ? 'kubeconfig' : 'ca-certs';
  const anyType = [
    { metadata: { labels: { team: 'infra', tier: null }, annotations: { 'example.com/a': '1' } } },
    { spec: { priorityClassName: 'high', securityContext: null } },
    { spec: { tolerations: [{ operator: 'Exists' }], misspelt: true } },
    { spec: { initContainers: [{ name: 'prepare', image: 'prepare:1' }] } },
  ];
  return {
    strategic: [
      ...anyType,
      own({ resources: { requests: { cpu: 0.5, memory: '1024Mi' }, limits: { memory: '4Gi' } } }),
      own({ resources: { $patch: 'replace', limits: { cpu: 2 } } }),
      own({ livenessProbe: { failureThreshold: 20, initialDelaySeconds: 0 }, startupProbe: null }),
      own({ readinessProbe: null }, { securityContext: { $retainKeys: ['runAsUser'], runAsUser: 0 } }),
      own({ args: ['--v=3'] }),
      own({ args: ['--log-level=warn'], imagePullPolicy: 'Always' }),
      own({
        env: [
          { name: 'ZONE', value: 'b' },
          { name: 'GOGC', value: '80', valueFrom: null },
        ],
      }),
      own({ env: [{ name: 'TZ', $patch: 'delete' }] }),
      own({ ports: [{ containerPort: 9090, name: 'extra' }] }),
      own(
        { volumeMounts: [{ name: 'scratch', mountPath: '/scratch', readOnly: false }] },
        { volumes: [{ name: 'scratch', emptyDir: {} }] },
      ),
      { spec: { volumes: [{ name: volume, hostPath: { path: '/mnt/moved' } }] } },
      { spec: { containers: [{ name }, sidecar] } },
      { spec: { '$setElementOrder/containers': [{ name }, { name: 'sidecar' }], containers: [sidecar] } },
    ],
    merge: [...anyType, { spec: { hostNetwork: false, dnsPolicy: 'Default' } }],
    json: [
      [{ op: 'add', path: `${OWN}/command/-`, value: '--patched=true' }],
      [{ op: 'add', path: `${OWN}/command/1`, value: '--first=true' }],
      [
        { op: 'test', path: '/metadata/name', value: name },
        { op: 'replace', path: `${OWN}/imagePullPolicy`, value: 'Never' },
      ],
      [{ op: 'add', path: '/metadata/labels/example.com~1role', value: 'main' }],
      [{ op: 'copy', from: '/metadata/name', path: '/metadata/labels/app' }],
      [
        { op: 'add', path: '/spec/containers/-', value: sidecar },
        { op: 'remove', path: '/spec/containers/1' },
      ],
    ],
  };
}

/** These depend on positions or on what came before, so kubeadm may fail on them or write an invalid pod. */
function riskyPodPatches(name: string): Bodies {
  const own = (fields: Data) => ({ spec: { containers: [{ name, ...fields }] } });
  return {
    strategic: [
      { spec: { containers: [{ name: 'first', image: 'first:1' }] } },
      {
        spec: {
          volumes: [
            { name: 'k8s-certs', $patch: 'delete' },
            { name: 'z', emptyDir: {} },
            { name: 'ca-certs', hostPath: { type: 'Directory' } },
          ],
        },
      },
      { spec: { volumes: [{ $patch: 'replace' }, { name: 'only', emptyDir: {} }] } },
      { spec: { volumes: [{ name: 'kubeconfig', $retainKeys: ['name', 'emptyDir'], emptyDir: {} }] } },
      own({ readinessProbe: { $patch: 'delete' } }),
      own({ command: [name, '--alone'] }),
      own({ volumeMounts: [{ mountPath: '/etc/ssl/certs', $patch: 'delete' }] }),
      { metadata: { finalizers: ['example.com/b', 'example.com/a'] } },
    ],
    merge: [own({ image: 'replaced:1' }), { spec: { volumes: null } }],
    json: [
      [{ op: 'remove', path: `${OWN}/command/3` }],
      [{ op: 'replace', path: `${OWN}/command/2`, value: '--replaced=true' }],
      [{ op: 'remove', path: `${OWN}/command/-1` }],
      [{ op: 'add', path: `${OWN}/command/-2`, value: '--late=true' }],
      [{ op: 'replace', path: '/spec/volumes/-1/hostPath/path', value: '/mnt/last' }],
      [{ op: 'move', from: `${OWN}/livenessProbe`, path: `${OWN}/readinessProbe` }],
      [{ op: 'replace', path: `${OWN}/workingDir`, value: '/' }],
      [{ op: 'test', path: '/spec/hostPID', value: null }],
      [{ op: 'replace', path: '/spec/volumes/0/hostPath/path', value: '/mnt/first' }],
      [{ op: 'add', path: `${OWN}/env/-`, value: { name: 'LAST', value: '1' } }],
      [{ op: 'add', path: '/metadata/annotations/note', value: 'x' }],
    ],
  };
}

const KUBELET_MAPS = [
  { maxPods: 30, evictionHard: { 'imagefs.available': '7%' } },
  { clusterDNS: ['10.1.1.1'], authentication: { webhook: { cacheTTL: '2m' } } },
  { cgroupDriver: null, rotateCertificates: false },
  { containerRuntimeEndpoint: 'unix:///run/patched.sock' },
];
const KUBELET_PATCHES: Bodies = {
  strategic: [...KUBELET_MAPS, { logging: { $patch: 'replace', verbosity: 5 } }],
  merge: KUBELET_MAPS,
  json: [
    [{ op: 'add', path: '/podPidsLimit', value: 4096 }],
    [{ op: 'replace', path: '/syncFrequency', value: '30s' }],
  ],
};

/** kubeadm reads none of these, or they are for nothing that it writes here. */
const IGNORED = {
  'README.md': 'Not a patch: [',
  'etcd.yml': 'metadata: {labels: {ignored: yml}}',
  'kube-scheduler.yaml.bak': 'metadata: {labels: {ignored: bak}}',
  'my-kube-apiserver.yaml': 'metadata: {labels: {ignored: prefix}}',
  'corednsdeployment.yaml': 'spec: {replicas: 1}',
  'kube-scheduler-empty.yaml': '',
};

export function randomPatches(random: Random, { isRisky }: { isRisky: boolean }): Setup['patches'] {
  const { pick, chance, times, maybe } = random;
  const files = times(7, () => {
    const target = pick([...PODS, 'kubeletconfiguration']);
    const type = pick(['strategic', 'strategic', 'merge', 'json'] as const);
    const pods = isRisky && chance(0.3) ? riskyPodPatches(target) : podPatches(target);
    const bodies = (target === 'kubeletconfiguration' ? KUBELET_PATCHES : pods)[type];
    // After a dot, a type is only part of the name.
    const marker =
      type === 'strategic'
        ? pick(['', '', '+strategic', '.v2+json'])
        : `+${type}${pick(['', '', 'ish', '.old'])}`;
    const extension = pick(['yaml', 'yaml', 'json']);
    const name = `${maybe(0.1, 'sub/', 'kube/') ?? ''}${target}${pick(['', '0', '10', '2', '-Z', '-a', '_x y'])}${marker}.${extension}`;
    const documents = [pick(bodies), ...(extension === 'yaml' ? times(1, () => pick(bodies)) : [])];
    return [
      name,
      documents.map((body) => (extension === 'json' ? JSON.stringify(body) : stringify(body))).join('---\n'),
    ];
  });
  return Object.fromEntries([...files, ...times(1, () => pick(Object.entries(IGNORED)))]);
}

export const FAILING_PATCHES = Object.entries({
  'kube-apiserver+unheard.yaml': 'metadata: {labels: {a: b}}',
  'kube-apiserver-broken.yaml': 'metadata: [',
  'kube-apiserver-list.yaml': '[{op: add, path: /metadata/labels/a, value: b}]',
  'kube-apiserver-map+json.yaml': 'metadata: {labels: {a: b}}',
  'kube-scheduler-absent+json.yaml': '[{op: remove, path: /spec/nodeName}]',
  'kube-scheduler-test+json.json': '[{"op": "test", "path": "/metadata/name", "value": "other"}]',
  'kube-scheduler-index+json.yaml': '[{op: add, path: /spec/containers/9, value: {name: a}}]',
  'kube-scheduler-nameless.yaml': 'spec: {containers: [{image: other}]}',
  'kube-controller-manager-type+merge.yaml': 'spec: {hostIPC: "yes please"}',
  'kube-controller-manager-directive.yaml': 'spec: {$patch: unheard}',
  'kubeletconfiguration-absent+json.yaml': '[{op: remove, path: /unheard}]',
});
