import { adopt, preflight } from '../../src';
import type { AdoptReport } from '../../src';
import { run, runJson } from '../support/command';
import { KUBELET_CONFIG } from '../support/sample-node';
import { manifestOf, PATCHES, withFlag, writtenNode } from './node';

const MAX_AGE = { name: 'audit-log-maxage', value: '30' };
const STORED_MAX_AGE = 'apiServer:\n  extraArgs:\n  - name: audit-log-maxage\n    value: "7"\n';

const storedBy = ({ adopted }: AdoptReport) =>
  adopted.flatMap(({ component, name, storedIn }) => (storedIn === null ? [] : [`${component}: ${name}`]));

function editedNode(release?: string) {
  const node = writtenNode(release);
  node.addFlag('kube-apiserver', '--audit-log-maxage=30');
  node.addFlag('kube-scheduler', '--v=4');
  node.edit(KUBELET_CONFIG, (text) => `${text}maxPods: 250\n`);
  return node;
}

test('a node without edits is left alone', async () => {
  const node = writtenNode();
  const before = node.everything();

  expect(await adopt(node.options)).toMatchObject({ exitCode: 0, adopted: [], changes: [] });
  expect(node.everything()).toEqual(before);
});

test('edits go into the config, and no file of the node changes', async () => {
  const node = editedNode();
  const before = node.tree();
  expect((await preflight(node.options)).exitCode).toBe(3);

  const report = await adopt(node.options);

  expect(report.adopted.map(({ storedIn }) => storedIn)).toEqual([node.config, node.config, node.config]);
  expect(node.stored()).toMatchObject({
    cluster: { apiServer: { extraArgs: [MAX_AGE] }, scheduler: { extraArgs: [{ name: 'v', value: '4' }] } },
    kubelet: { maxPods: 250 },
  });
  expect(node.tree()).toEqual(before);
  expect([report.exitCode, (await preflight(node.options)).exitCode]).toEqual([0, 0]);
});

test('only the named components are adopted, and the others are still at risk', () => {
  const node = editedNode();

  const { status, report } = runJson(['adopt', 'kubelet', 'kube-scheduler', ...node.flags]);

  expect(storedBy(report)).toEqual(['kube-scheduler: --v', 'kubelet: maxPods']);
  expect(node.stored().cluster.apiServer).toBeUndefined();
  expect(status).toBe(3);
});

test('--dry-run shows the changes, and makes none', () => {
  const node = editedNode();
  node.edit(manifestOf('etcd'), (text) => text.replace('cpu: 100m', 'cpu: 300m'));
  const before = node.everything();

  const { stdout } = run(['adopt', '--dry-run', ...node.flags]);

  expect(stdout).toMatch(/^\+maxPods: 250$/m);
  expect(stdout).toMatch(/^\+ +cpu: 300m$/m);
  expect(node.everything()).toEqual(before);
});

test('a pending value stays stored', async () => {
  const node = writtenNode();
  node.configure(STORED_MAX_AGE);
  node.addFlag('kube-apiserver', '--profiling=false');

  expect(storedBy(await adopt(node.options))).toEqual(['kube-apiserver: --profiling']);
  expect(node.stored().cluster.apiServer.extraArgs).toContainEqual({ ...MAX_AGE, value: '7' });
  expect(node.patches()).toBe('');
});

test("in a conflict, the node's value is stored", async () => {
  const node = editedNode();
  node.configure(STORED_MAX_AGE);

  expect((await adopt(node.options)).exitCode).toBe(0);
  expect(node.stored().cluster.apiServer.extraArgs).toEqual([MAX_AGE]);
});

test('an edit that is made later joins those in the patch', async () => {
  const node = writtenNode();
  node.edit(manifestOf('etcd'), (text) => text.replace('cpu: 100m', 'cpu: 300m'));
  await adopt(node.options);
  node.edit(manifestOf('etcd'), (text) => text.replace('memory: 100Mi', 'memory: 1Gi'));

  expect(storedBy(await adopt(node.options))).toEqual(['etcd: resources.requests.memory']);
  expect(node.patches()).toMatch(/cpu: 300m\s+memory: 1Gi/);
});

test.each([
  [
    'cannot be parsed',
    (text: string) => ({ [manifestOf('kube-scheduler')]: `${text}  - [` }),
    'kube-scheduler.yaml',
  ],
  [
    'loses to a stray copy',
    (text: string) => ({ '/etc/kubernetes/manifests/kube-scheduler.yaml.bak': withFlag(text, '--v=9') }),
    'kube-scheduler.yaml.bak',
  ],
])('a component whose manifest %s is named and left, and the others are adopted', async (_, files, cause) => {
  const node = editedNode();
  node.write(files(node.read(manifestOf('kube-scheduler'))));

  const report = await adopt(node.options);

  expect(storedBy(report)).toEqual(['kube-apiserver: --audit-log-maxage', 'kubelet: maxPods']);
  expect(
    report.findings.find(({ message }) => message.startsWith('kube-scheduler was not adopted'))?.message,
  ).toContain(cause);
  expect(report.exitCode).not.toBe(0);
  expect(node.stored().cluster.scheduler).toBeUndefined();
});

test.each([
  ['image', 'image: registry.k8s.io/', 'image: mirror.example/'],
  ['command', '- kube-scheduler\n', '- /go-runner\n    - kube-scheduler\n'],
])('the %s is never adopted, and stays at risk', async (name, from, to) => {
  const node = editedNode();
  node.edit(manifestOf('kube-scheduler'), (text) => text.replace(from, to));

  const report = await adopt({ ...node.options, components: ['kube-scheduler'] });

  expect(report.adopted).toMatchObject([
    { name: '--v', storedIn: node.config },
    { name, storedIn: null },
  ]);
  expect(report.findings).toContainEqual(
    expect.objectContaining({ component: 'kube-scheduler', severity: 'at-risk' }),
  );
  expect(node.patches()).toBe('');
});

test("the operator's patch is never edited, even where it is overridden", async () => {
  const node = writtenNode();
  const own = `${PATCHES}/etcd.yaml`;
  node.write({ [own]: '# Ours.\nspec: {containers: [{name: etcd, resources: {requests: {cpu: 200m}}}]}\n' });
  node.edit(manifestOf('etcd'), (text) => text.replace('cpu: 100m', 'cpu: 300m'));
  const before = node.tree();

  expect(await adopt(node.options)).toMatchObject({ exitCode: 0, adopted: [{ storedIn: PATCHES }] });
  expect(node.tree()).toMatchObject(before);
  // kubeadm applies the files in the order of their names.
  const last = Object.keys(node.tree())
    .filter((path) => path.startsWith(`${PATCHES}/etcd`))
    .sort()
    .at(-1);
  expect(node.read(last ?? '')).toContain('cpu: 300m');
});

describe('with kubeadm 1.25 and v1beta3', () => {
  test('flags go into a map, and a variable into a patch', async () => {
    const node = editedNode('1.25.3');
    node.edit(manifestOf('etcd'), (text) =>
      text.replace('    image: ', '    env: [{name: GOGC, value: "50"}]\n$&'),
    );

    expect((await adopt(node.options)).exitCode).toBe(0);
    expect(node.stored().cluster).toMatchObject({ apiServer: { extraArgs: { 'audit-log-maxage': '30' } } });
    expect(node.stored().cluster.etcd).toBeUndefined();
    expect(node.patches()).toContain('GOGC');
  });

  test('a flag is removed by its position, behind a test', async () => {
    const node = writtenNode('1.25.3');
    node.edit(manifestOf('kube-scheduler'), (text) => text.replace('    - --leader-elect=true\n', ''));

    expect(storedBy(await adopt(node.options))).toEqual(['kube-scheduler: --leader-elect']);
    expect(node.patches()).toMatch(
      /op: test\s+path: (\/spec\/containers\/0\/command\/5)\s+value: "?--leader-elect=true"?\s+- op: remove\s+path: \1/,
    );
    expect(node.patches()).not.toContain('$deleteFromPrimitiveList');
  });
});

describe('bad usage changes nothing', () => {
  test.each([
    [['kube-dns'], 'there is no component "kube-dns"'],
    [['--config', '/no/such.yaml'], '/no/such.yaml'],
    [['--offline', '--kubeconfig', '/no/such.conf'], '--offline'],
    [['--prune'], '--prune'],
  ])('%j', (args, message) => {
    const node = editedNode();
    const before = node.everything();

    expect(run(['adopt', ...node.flags, ...args])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
    expect(node.everything()).toEqual(before);
  });

  test('with neither a cluster nor a config, it asks for one', async () => {
    await expect(adopt({ ...editedNode().options, config: undefined })).rejects.toMatchObject({
      code: 'usage',
      remedy: expect.stringContaining('--config'),
    });
  });
});
