// Edits that people make to CoreDNS and kube-proxy. None says whether kubeadm erases it: kubeadm shows that.

export const [DEPLOYMENT, COREFILE, SERVICE, DAEMONSET, PROXY_CONFIG] = [
  'deployment/coredns',
  'configmap/coredns',
  'service/kube-dns',
  'daemonset/kube-proxy',
  'configmap/kube-proxy',
];

const pod = (workload) => workload.spec.template.spec;
const main = (workload) => pod(workload).containers[0];
const add = (owner, key, item) => {
  const [[id, value]] = Object.entries(item);
  if (!owner[key]?.some((each) => each[id] === value)) owner[key] = [...(owner[key] ?? []), item];
};
const inText = (key, from, to) => (map) => (map.data[key] = map.data[key].replace(from, to));
const annotate = (metadata, key) => (metadata.annotations = { ...metadata.annotations, [key]: 'yes' });

/** The object, the name by which a report should give the edit, and the edit. A second run of one changes nothing. */
export const EDITS = [
  [DEPLOYMENT, 'resources.limits.memory', (it) => (main(it).resources.limits.memory = '512Mi')],
  [DEPLOYMENT, 'resources.requests.cpu', (it) => delete main(it).resources.requests.cpu],
  [DEPLOYMENT, 'spec.replicas', (it) => (it.spec.replicas = 1)],
  [DEPLOYMENT, 'nodeSelector.pool', (it) => (pod(it).nodeSelector.pool = 'system')],
  [DEPLOYMENT, 'tolerations', (it) => add(pod(it), 'tolerations', { key: 'dedicated', operator: 'Exists' })],
  [DEPLOYMENT, 'affinity', (it) => delete pod(it).affinity],
  [DEPLOYMENT, 'dnsPolicy', (it) => (pod(it).dnsPolicy = 'ClusterFirst')],
  [DEPLOYMENT, 'livenessProbe.timeoutSeconds', (it) => (main(it).livenessProbe.timeoutSeconds = 1)],
  [DEPLOYMENT, 'readinessProbe', (it) => delete main(it).readinessProbe],
  [DEPLOYMENT, 'env[GOGC]', (it) => add(main(it), 'env', { name: 'GOGC', value: '50' })],
  [DEPLOYMENT, 'ports[853]', (it) => add(main(it), 'ports', { containerPort: 853, name: 'tls' })],
  [DEPLOYMENT, 'volumes[zones]', (it) => add(pod(it), 'volumes', { name: 'zones', emptyDir: {} })],
  [
    DEPLOYMENT,
    'containers[agent]',
    (it) => add(pod(it), 'containers', { name: 'agent', image: 'bed.test/agent:1' }),
  ],
  [DEPLOYMENT, 'image', (it) => (main(it).image = main(it).image.replace(/^[^/]+/, 'mirror.test'))],
  [DEPLOYMENT, 'metadata.labels.team', (it) => (it.metadata.labels.team = 'dns')],
  [
    DEPLOYMENT,
    'spec.template.metadata.annotations.scrape',
    (it) => annotate(it.spec.template.metadata, 'scrape'),
  ],
  [
    DEPLOYMENT,
    'spec.strategy.rollingUpdate.maxUnavailable',
    (it) => (it.spec.strategy.rollingUpdate.maxUnavailable = 0),
  ],
  [
    DEPLOYMENT,
    'topologySpreadConstraints[zone]',
    (it) =>
      add(pod(it), 'topologySpreadConstraints', {
        topologyKey: 'zone',
        maxSkew: 1,
        whenUnsatisfiable: 'ScheduleAnyway',
      }),
  ],
  [COREFILE, `${COREFILE} data.extra`, (it) => (it.data.extra = 'example.test')],
  [COREFILE, `${COREFILE} Corefile: forward`, inText('Corefile', '/etc/resolv.conf', '192.0.2.53')],
  [COREFILE, `${COREFILE} Corefile: log`, inText('Corefile', /errors\n(?! *log)/, 'errors\n    log\n')],
  [SERVICE, `${SERVICE} metadata.annotations.topology`, (it) => annotate(it.metadata, 'topology')],
  [SERVICE, `${SERVICE} spec.trafficDistribution`, (it) => (it.spec.trafficDistribution = 'PreferClose')],
  [DAEMONSET, 'resources.requests.cpu', (it) => (main(it).resources.requests = { cpu: '100m' })],
  [DAEMONSET, 'nodeSelector.proxy', (it) => (pod(it).nodeSelector.proxy = 'yes')],
  [DAEMONSET, 'metadata.labels.team', (it) => (it.metadata.labels.team = 'net')],
  [DAEMONSET, 'command', (it) => (main(it).command[3] = '--v=2')],
  [PROXY_CONFIG, `${PROXY_CONFIG} config.conf: mode`, inText('config.conf', 'mode: ""', 'mode: nftables')],
  [PROXY_CONFIG, `${PROXY_CONFIG} config.conf: comments`, inText('config.conf', /^(# Ours\n)?/, '# Ours\n')],
  [
    PROXY_CONFIG,
    `${PROXY_CONFIG} config.conf: metrics`,
    inText('config.conf', /(\nmetrics: true)?$/, '\nmetrics: true'),
  ],
  [
    PROXY_CONFIG,
    `${PROXY_CONFIG} kubeconfig.conf: server`,
    inText('kubeconfig.conf', '192.0.2.10', '127.0.0.1'),
  ],
  [PROXY_CONFIG, `${PROXY_CONFIG} data.notes`, (it) => (it.data.notes = 'ours')],
  [PROXY_CONFIG, `${PROXY_CONFIG} metadata.labels.team`, (it) => (it.metadata.labels.team = 'net')],
].map(([object, name, make]) => ({ object, name, make }));

/** The Corefile that kubeadm wrote up to 1.31, which most clusters still have. */
export const withOldCorefile = inText('Corefile', /cache 30 \{[^}]*\}/, 'cache 30');
