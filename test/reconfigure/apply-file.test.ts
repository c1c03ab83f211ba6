import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { adopt, apply, rollback, set } from '../../src';
import { manifestOf, PATCHES, writtenNode } from '../adopt/node';
import { run } from '../support/command';
import { KUBELET_CONFIG } from '../support/sample-node';

const CLUSTER = 'apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n';
const KUBELET = 'apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n';
const POLICY = '/etc/kubernetes/audit/policy.yaml';
const args = (section: string, ...pairs: string[]) =>
  `${section}:\n  extraArgs:\n${pairs.map((pair) => pair.replace(/([^=]*)=(.*)/, '  - name: $1\n    value: "$2"\n')).join('')}`;

function nodeWithFile() {
  const node = writtenNode();
  const filename = join(node.directory, 'cluster.yaml');
  const applyFile = (text: string | Buffer, options = {}) => {
    writeFileSync(filename, text);
    return apply({ ...node.options, filename, ...options });
  };
  return { ...node, filename, applyFile };
}

test('flags get their volumes, the node and the configuration change together, and a second run changes nothing', async () => {
  const node = nodeWithFile();
  node.write({ [POLICY]: 'apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata}]\n' });
  const file = `${CLUSTER}${args('apiServer', `audit-policy-file=${POLICY}`, 'audit-log-path=/var/log/kubernetes/audit.log')}---\n${KUBELET}maxPods: 50\n`;

  await node.applyFile(file);

  expect(node.stored().cluster.apiServer.extraVolumes).toMatchObject([
    { hostPath: '/etc/kubernetes/audit', readOnly: true },
    { hostPath: '/var/log/kubernetes' },
  ]);
  expect(node.read(manifestOf('kube-apiserver'))).toContain('mountPath: /var/log/kubernetes');
  expect([node.stored().kubelet.maxPods, parse(node.read(KUBELET_CONFIG)).maxPods]).toEqual([50, 50]);
  expect(await node.applyFile(file, { check: true })).toMatchObject({ changes: [], exitCode: 0 });
});

test('what the file lacks is removed, a hand edit stays, and one rollback undoes it all', async () => {
  const node = nodeWithFile();
  await node.applyFile(
    `${CLUSTER}${args('scheduler', 'v=4', 'kube-api-qps=80')}---\n${KUBELET}maxPods: 50\n`,
  );
  node.edit(manifestOf('kube-scheduler'), (text) => text.replace('qps=80', 'qps=90'));
  const [stored, tree] = [node.stored(), node.tree()];

  await node.applyFile(`${CLUSTER}---\n${KUBELET}`);

  expect(node.read(manifestOf('kube-scheduler')).match(/--(v|kube-api-qps)=.*/g)).toEqual([
    '--kube-api-qps=90',
  ]);
  expect(node.read(KUBELET_CONFIG) + JSON.stringify(node.stored())).not.toMatch(/maxPods|extraArgs/);
  await rollback(node.options);
  expect([node.stored(), node.tree()]).toEqual([stored, tree]);
});

test('a removed volume stays on a node whose own flag needs it', async () => {
  const node = nodeWithFile();
  await node.applyFile(CLUSTER + args('apiServer', 'audit-log-path=/var/log/kubernetes/audit.log'));
  node.edit(manifestOf('kube-apiserver'), (text) => text.replace('audit.log', 'own.log'));

  await node.applyFile(CLUSTER);

  expect(node.read(manifestOf('kube-apiserver'))).toContain('mountPath: /var/log/kubernetes');
});

test('a kind that the file lacks is left alone, and other kinds are named', async () => {
  const node = nodeWithFile();
  await node.applyFile(CLUSTER + args('scheduler', 'v=4'));

  const { notes } = await node.applyFile(
    `---\n${KUBELET}maxPods: 50\n---\napiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n---\n# nothing\n`,
  );

  expect(node.stored().cluster.scheduler.extraArgs).toEqual([{ name: 'v', value: '4' }]);
  expect(notes).toEqual([expect.stringContaining('KubeProxyConfiguration')]);
});

test('--check exits 1 if something would change, and changes nothing', async () => {
  const node = nodeWithFile();
  writeFileSync(node.filename, CLUSTER + args('scheduler', 'v=4'));
  const before = node.everything();

  const { status, stdout } = run(['apply', '-f', node.filename, '--check', ...node.flags]);

  expect([status, node.everything()]).toEqual([1, before]);
  expect(stdout).toContain('+    - --v=4');
});

test('a second file is refused', () => {
  const { filename, flags } = nodeWithFile();

  expect(run(['apply', '-f', filename, '-f', filename, ...flags])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Give one file'),
  });
});

test("v1beta3 is stored in the configuration's own API", async () => {
  const node = nodeWithFile();

  await node.applyFile(
    `${CLUSTER.replace('beta4', 'beta3')}apiServer:\n  timeoutForControlPlane: 8m\nscheduler:\n  extraArgs: {v: "4"}\n`,
  );

  expect(node.stored().cluster).toMatchObject({
    apiVersion: 'kubeadm.k8s.io/v1beta4',
    scheduler: { extraArgs: [{ name: 'v', value: '4' }] },
  });
  expect(JSON.stringify(node.stored())).not.toContain('timeoutForControlPlane');
});

test.each(['v1.35.0', 'v1.34.4', 'stable', 'stable-1.34'])(
  'the version %s changes nothing',
  async (version) => {
    expect((await nodeWithFile().applyFile(`${CLUSTER}kubernetesVersion: ${version}\n`)).changes).toEqual([]);
  },
);

test.each([
  ['an older version', `${CLUSTER}kubernetesVersion: v1.34.2\n`, 3, /stale/],
  ['no version at all', `${CLUSTER}kubernetesVersion: newest\n`, 3, /not a version/],
  ['an unknown field', `${CLUSTER}apiServer:\n  extraArg: []\n`, 4, /no field apiServer.extraArg/],
  [
    'a field of another API',
    `${CLUSTER}apiServer:\n  timeoutForControlPlane: 4m\n`,
    4,
    /v1beta4 has no field/,
  ],
  ['flags as a map', `${CLUSTER}scheduler:\n  extraArgs:\n    v: "4"\n`, 5, /takes a list/],
  ['a list for a map', `${CLUSTER}scheduler: [a]\n`, 3, /takes a map/],
  [
    'a value without quotes',
    `${CLUSTER}scheduler:\n  extraArgs:\n  - name: profiling\n    value: false\n`,
    6,
    /in quotes/,
  ],
  ['dashes before a flag', CLUSTER + args('scheduler', '--v=4'), 5, /without dashes/],
  ['a value in the name', `${CLUSTER}scheduler:\n  extraArgs:\n  - name: v=4\n`, 5, /name alone/],
  ['an unknown flag', CLUSTER + args('scheduler', 'v=4', 'profilng=false'), 7, /no flag profilng/],
  ['a malformed value', CLUSTER + args('apiServer', 'event-ttl=2'), 5, /duration/],
  [
    'a log in a broad directory',
    CLUSTER + args('apiServer', 'audit-log-path=/var/log/audit.log'),
    6,
    /no volume/,
  ],
  [
    'a volume without a path',
    `${CLUSTER}scheduler:\n  extraVolumes:\n  - {name: a, mountPath: /a}\n`,
    5,
    /hostPath is missing/,
  ],
  ['a bad subnet', `${CLUSTER}networking:\n  podSubnet: 10.244.0.0\n`, 4, /subnet/],
  ['a bad name', `${CLUSTER}apiServer:\n  certSANs: [a_b]\n`, 4, /DNS name/],
  ["a gate that is not kubeadm's", `${CLUSTER}featureGates:\n  WatchList: true\n`, 4, /own gates/],
  ['two etcds', `${CLUSTER}etcd: {local: {}, external: {endpoints: []}}\n`, 3, /not both/],
  ['a flag with two values', CLUSTER + args('scheduler', 'v=4', 'v=2'), 7, /v is given twice/],
  ['a repeated key', `${CLUSTER}scheduler: {}\nscheduler: {}\n`, 4, /scheduler is given twice/],
  [
    'the same, further in',
    `${CLUSTER}---\n${KUBELET}evictionHard:\n  a: 1%\n  a: 2%\n`,
    8,
    /a is given twice/,
  ],
  ['a repeated kind', `${CLUSTER}---\n${CLUSTER}`, 5, /second ClusterConfiguration/],
  ['a misspelt kind', CLUSTER.replace('Configuration', 'Config'), 2, /unknown kind/],
  ['a misspelt group', CLUSTER.replace('k8s.io', 'k8s'), 1, /unknown apiVersion/],
  ['an old API', CLUSTER.replace('beta4', 'beta2'), 1, /does not read v1beta2/],
  ['no kind', 'apiVersion: kubeadm.k8s.io/v1beta4\n', 1, /without kind/],
  ['nothing', '', 1, /no ClusterConfiguration/],
  ['a template', `${CLUSTER}clusterName: "{{ name }}"\n`, 3, /template/],
  ["an unknown kubelet's field", `${KUBELET}maxPod: 50\n`, 3, /no field maxPod/],
  [
    'the same, further in',
    `${KUBELET}authentication:\n  webhook:\n    enable: true\n`,
    5,
    /no field authentication.webhook.enable/,
  ],
  ["a kubelet's number in quotes", `${KUBELET}maxPods: "50"\n`, 3, /whole number/],
])('a file with %s is refused at its line', async (_, text, line, message) => {
  const node = nodeWithFile();
  const before = [node.tree(), node.stored()];

  await expect(node.applyFile(text)).rejects.toMatchObject({
    message: expect.stringMatching(message),
    location: { file: node.filename, line },
  });

  expect([node.tree(), node.stored()]).toEqual(before);
});

test.each(['\r\n', '\r'])('a file with a byte order mark and %j gives the same result', async (end) => {
  const node = nodeWithFile();
  const text = CLUSTER + args('scheduler', 'v=4');
  await node.applyFile(text);

  expect((await node.applyFile(`\uFEFF${text.replaceAll('\n', end)}`)).changes).toEqual([]);
});

test.each([
  ['another store', args('apiServer', 'etcd-prefix=/other'), 'kube-apiserver', /destructive/],
  [
    'no Node authorizer',
    args('apiServer', 'authorization-mode=RBAC'),
    'kube-apiserver',
    /every kubelet is Forbidden/,
  ],
  ['AlwaysDeny', args('apiServer', 'enable-admission-plugins=AlwaysDeny'), 'kube-apiserver', /every write/],
  ['no tokens', args('apiServer', 'disable-admission-plugins=ServiceAccount'), 'kube-apiserver', /no token/],
  [
    'few controllers',
    args('controllerManager', 'controllers=tokencleaner'),
    'kube-controller-manager',
    /no Deployment/,
  ],
  ['an older etcd', 'etcd: {local: {imageTag: 3.4.13-0}}\n', 'etcd', /take etcd back from 3.6/],
  [
    'an external etcd',
    "etcd: {external: {endpoints: ['https://127.0.0.1:2379']}}\n",
    'etcd',
    /no longer upgrade/,
  ],
  ['pods without root', 'featureGates: {RootlessControlPlane: true}\n', 'kube-apiserver', /as other users/],
  ['protectKernelDefaults', `---\n${KUBELET}protectKernelDefaults: true\n`, 'kubelet', /after a reboot/],
])(
  'a file with %s is refused whole, unless its component is forced',
  async (_, fields, component, message) => {
    const node = nodeWithFile();
    const [text, before] = [CLUSTER + args('scheduler', 'v=4') + fields, [node.tree(), node.stored()]];

    for (const options of [{}, { force: true }, { force: true, components: ['kube-scheduler'] }])
      await expect(node.applyFile(text, options)).rejects.toThrow(message);
    expect([node.tree(), node.stored()]).toEqual(before);

    await node.applyFile(text, { force: true, components: [component] });
    expect(node.read(manifestOf('kube-scheduler'))).toContain('--v=4');
  },
);

test('what may be a secret is stored only with --cluster-wide', async () => {
  const node = nodeWithFile();
  const text = `${CLUSTER}scheduler:\n  extraEnvs: [{name: TOKEN, value: hunter2}]\n`;

  await expect(node.applyFile(text)).rejects.toMatchObject({
    message: expect.stringContaining('may be a secret'),
    remedy: expect.stringContaining('--cluster-wide'),
  });

  expect(JSON.stringify(await node.applyFile(text, { clusterWide: true }))).not.toContain('hunter2');
  expect(JSON.stringify(node.stored())).toContain('hunter2');
});

test('a value that a patch hides here is not stored, and one that it only repeats leaves the patch', async () => {
  const node = nodeWithFile();
  node.edit(manifestOf('kube-scheduler'), (text) => text.replace('cpu: 100m', 'cpu: 300m'));
  await adopt(node.options);
  await set({ ...node.options, component: 'kube-scheduler', settings: ['v=8'], local: true });

  await expect(node.applyFile(CLUSTER + args('scheduler', 'v=4'))).rejects.toThrow('a patch overrides --v');

  await node.applyFile(CLUSTER + args('scheduler', 'v=8'));
  expect(node.patches()).not.toContain('--v');
  expect(node.read(`${PATCHES}/kube-scheduler~kubeadm-patcher+strategic.yaml`)).toContain('300m');
  expect(node.read(manifestOf('kube-scheduler')).match(/--v=.*/g)).toEqual(['--v=8']);
});
