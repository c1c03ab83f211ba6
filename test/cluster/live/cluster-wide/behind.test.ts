// A change on one of two control planes, as the other one sees it. One cluster goes through these in order.
import { parse, stringify } from 'yaml';
import { fixture } from '../../../support/files';
import { CONFIG, eventually, startControlPlanes, type ControlPlane } from '../../bed';
import { expectStatus, reportOf, storedTexts } from '../../operator';
import { differencesFromKubeadm } from '../../regenerated';

const SCHEDULER = '/etc/kubernetes/manifests/kube-scheduler.yaml';
const PATCHES = '/etc/kubernetes/patches';
const FILE = '/root/cluster.yaml';
const RECORD = ['-n', 'kube-system', 'configmap', 'kubeadm-patcher-record'];
const OWN_RECORD = '/var/lib/kubeadm-patcher/record.json';

let first: ControlPlane, second: ControlPlane;

beforeAll(async () => {
  [first, second] = await startControlPlanes({ count: 2 });
});

const flagOn = async (node: ControlPlane, name = 'v') =>
  new RegExp(`--${name}=(.*)`).exec(await node.read(SCHEDULER))?.[1];
const patchesOn = async (node: ControlPlane) => (await node.run(`grep -rhv '^#' ${PATCHES}`)).stdout;
const kindsOn = async (node: ControlPlane, ...args: string[]) =>
  (await reportOf(node, 'preflight', '--no-rehearsal', ...args)).findings.flatMap(({ settings = [] }) =>
    settings.map(({ name, kind }) => `${name} ${kind}`),
  );

async function editByHand(node: ControlPlane, name: string, value?: string) {
  const pod = parse(await node.read(SCHEDULER));
  const [container] = pod.spec.containers;
  container.command = container.command.filter((word: string) => !word.startsWith(`--${name}=`));
  if (value) container.command.push(`--${name}=${value}`);
  await node.write(SCHEDULER, stringify(pod), 0o600);
  await node.settled();
}

async function storeOnBoth(...settings: string[]) {
  await expectStatus(first, 0, 'set', 'kube-scheduler', ...settings);
  await expectStatus(second, 0, 'apply');
}

async function expectBehind(value: string | undefined) {
  const stored = await storedTexts(first);
  expect(await kindsOn(second)).toEqual(['--v pending']);

  expect(await expectStatus(second, 0, 'adopt')).toContain('Nothing was changed.');
  expect(await patchesOn(second)).not.toContain('--v');
  expect(await storedTexts(first)).toEqual(stored);

  await expectStatus(second, 0, 'apply');
  expect(await flagOn(second)).toBe(value);
}

test('after set has changed a stored value, adopt leaves the old one, and apply brings the new one', async () => {
  await storeOnBoth('v=2');

  await expectStatus(first, 0, 'set', 'kube-scheduler', 'v=3');

  await expectBehind('3');
});

test('the wrapper leaves the old value too, and the upgrade brings the new one', async () => {
  await expectStatus(first, 0, 'unset', 'kube-scheduler', 'v');
  const stored = await storedTexts(first);

  await expectStatus(second, 0, 'upgrade', 'node', '--config', CONFIG.upgrade);

  expect([await flagOn(second), await storedTexts(first)]).toEqual([undefined, stored]);
  expect(await patchesOn(second)).not.toContain('--v');
  await storeOnBoth('v=3');
});

test('after a rollback, the undone value is pending', async () => {
  await storeOnBoth('v=4');

  await expectStatus(first, 0, 'rollback');
  await first.settled();

  await expectBehind('3');
});

test('after unset, adopt leaves the flag, and apply removes it', async () => {
  expect(await expectStatus(first, 0, 'unset', 'kube-scheduler', 'v')).toContain(
    'Run `kubeadm-patcher apply kube-scheduler` on node2.',
  );

  await expectBehind(undefined);
});

test('a node whose apply is rolled back is behind again', async () => {
  await expectStatus(second, 0, 'rollback');
  await second.settled();

  await expectBehind(undefined);
});

test('a hand edit is still an edit, even one back to a value that the node has left behind', async () => {
  for (const value of ['7', '3']) {
    await editByHand(second, 'v', value);

    expect(await kindsOn(second)).toEqual(['--v edit']);
    await expectStatus(second, 3, 'apply');
    expect(await flagOn(second)).toBe(value);
  }
  await editByHand(second, 'v');
});

test('so is one from before a value was stored and rolled back, and one from after that', async () => {
  await editByHand(second, 'v', '11');
  await expectStatus(first, 0, 'set', 'kube-scheduler', 'v=11');
  await expectStatus(first, 0, 'set', 'kube-scheduler', 'v=12');
  await expectStatus(first, 0, 'rollback');
  await expectStatus(first, 0, 'rollback');
  expect(await kindsOn(second)).toEqual(['--v edit']);

  await editByHand(second, 'v', '12');

  expect(await kindsOn(second)).toEqual(['--v edit']);
  await editByHand(second, 'v');
  await first.settled();
});

test('after an edit of the ConfigMap, what was recorded is pending', async () => {
  await storeOnBoth('v=5');

  const stored = parse((await storedTexts(first)).kubeadm);
  const data = { ClusterConfiguration: stringify({ ...stored, scheduler: {} }) };
  await first.kubectl('-n', 'kube-system', 'patch', 'cm/kubeadm-config', '-p', JSON.stringify({ data }));

  await expectBehind(undefined);
  await expectStatus(first, 0, 'apply');
  expect(await flagOn(first)).toBeUndefined();
});

test('what a rollback of adopt takes out of the ConfigMap is a hand edit again, on both', async () => {
  for (const node of [first, second]) await editByHand(node, 'kube-api-qps', '60');
  expect(await expectStatus(first, 0, 'adopt')).toContain('every control plane has it');

  await expectStatus(first, 0, 'rollback');

  for (const node of [first, second]) {
    expect(await kindsOn(node)).toEqual(['--kube-api-qps edit']);
    await editByHand(node, 'kube-api-qps');
  }
});

test('apply names the patch that hides a stored value', async () => {
  await expectStatus(second, 0, 'set', 'kube-scheduler', 'v=8', '--local');
  await expectStatus(first, 0, 'set', 'kube-scheduler', 'v=6');

  const output = await expectStatus(second, 0, 'apply');

  expect(output).toContain(
    `${PATCHES}/kube-scheduler~kubeadm-patcher-flags+json.yaml\n  --v: 8, and not the stored 6`,
  );
  expect(await flagOn(second)).toBe('8');
  await expectStatus(second, 0, 'set', 'kube-scheduler', 'v=6');
  expect(await patchesOn(second)).not.toContain('--v');
});

test.each([['apply'], ['adopt'], ['set', 'kube-scheduler', 'v=6'], ['unset', 'kube-scheduler', 'profiling']])(
  '%s says that it has not used --config',
  async (...command) => {
    await first.write(FILE, (await storedTexts(first)).kubeadm);

    expect(await expectStatus(first, 0, ...command, '--config', FILE)).toContain(`${FILE} was not used`);
  },
);

test('apply -f removes a flag and adds another with its volume, and the other node follows', async () => {
  const config = '/etc/kubernetes/scheduler/config.yaml';
  for (const node of [first, second])
    await node.write(
      config,
      'apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nclientConnection: {kubeconfig: /etc/kubernetes/scheduler.conf}\n',
    );
  const stored = parse((await storedTexts(first)).kubeadm);
  await first.write(
    FILE,
    stringify({ ...stored, scheduler: { extraArgs: [{ name: 'config', value: config }] } }),
  );
  await expectStatus(first, 1, 'apply', '-f', FILE, '--check');
  expect(await flagOn(first)).toBe('6');

  await expectStatus(first, 0, 'apply', '-f', FILE);

  await expectStatus(first, 0, 'apply', '-f', FILE, '--check');
  await expectStatus(second, 1, 'apply', '--check');
  await expectStatus(second, 0, 'apply');
  for (const node of [first, second]) {
    expect([await flagOn(node), await flagOn(node, 'config')]).toEqual([undefined, config]);
    expect(await differencesFromKubeadm(node)).toEqual([]);
  }
});

test('the file that kubeadm init was given removes all that came later', async () => {
  const output = await expectStatus(first, 0, 'apply', '-f', '/etc/kubeadm/init.yaml');

  expect(output).toContain('Skipped in /etc/kubeadm/init.yaml: InitConfiguration.');
  expect(parse((await storedTexts(first)).kubeadm).scheduler).toEqual({});
  await expectStatus(second, 0, 'apply');
  expect(await second.read(SCHEDULER)).not.toContain('/etc/kubernetes/scheduler/');
});

test('nothing is stored of a file with which a component does not come back', async () => {
  const [stored, manifest] = [await storedTexts(first), await first.read(SCHEDULER)];
  const scheduler = { extraArgs: [{ name: 'leader-elect-lease-duration', value: '1s' }] };
  await first.write(FILE, stringify({ ...parse(stored.kubeadm), scheduler }));

  await expectStatus(first, 2, 'apply', '-f', FILE, '--no-rehearsal', '--timeout=30s');

  expect([await storedTexts(first), await first.read(SCHEDULER)]).toEqual([stored, manifest]);
});

test.each([
  ['controlPlaneEndpoint', { controlPlaneEndpoint: undefined }, 'Keep it at 192.0.2.10:6443'],
  ['leader election', { scheduler: { extraArgs: [{ name: 'leader-elect', value: 'false' }] } }, 'at once'],
  [
    "a node's address",
    { apiServer: { extraArgs: [{ name: 'advertise-address', value: '192.0.2.10' }] } },
    'for one node',
  ],
  [
    "another flag with a node's address",
    { scheduler: { extraArgs: [{ name: 'master', value: 'https://192.0.2.10:6443' }] } },
    'for one node',
  ],
  [
    'what only kubeadm rejects',
    { networking: { serviceSubnet: '10.96.0.0/30' } },
    /cluster.yaml:\d+:\d+: kubeadm's dry run fails/,
  ],
])('a file that gets %s wrong changes nothing', async (_, fields, cause) => {
  const stored = await storedTexts(first);
  await first.write(FILE, stringify({ ...parse(stored.kubeadm), ...fields }));

  expect(await expectStatus(first, 2, 'apply', '-f', FILE)).toMatch(cause);

  expect(await storedTexts(first)).toEqual(stored);
});

test("with a kubelet's credentials, a removed field is pending too", async () => {
  const kubelet = '/var/lib/kubelet/config.yaml';
  const stored = await storedTexts(first);
  await first.write(FILE, `${stored.kubelet}maxPods: 50\n`);
  await expectStatus(first, 0, 'apply', '-f', FILE);
  await expectStatus(second, 0, 'apply');
  await first.write(FILE, stored.kubelet);

  await expectStatus(first, 0, 'apply', '-f', FILE);

  expect(await storedTexts(first)).toEqual(stored);
  expect(await kindsOn(second, '--kubeconfig=/etc/kubernetes/kubelet.conf')).toEqual(['maxPods pending']);
  await expectStatus(second, 0, 'apply');
  expect(await second.read(kubelet)).not.toContain('maxPods');
});

test('the record holds no value, and without it no setting is lost', async () => {
  await storeOnBoth('--env', 'TOKEN=hunter2-hunter2', '--cluster-wide', 'v=9');
  await expectStatus(first, 0, 'unset', 'kube-scheduler', '--env', 'TOKEN');
  const record = await first.kubectl('get', ...RECORD, '-o', 'jsonpath={.data.record\\.json}');
  expect(JSON.parse(record)).toMatchObject({ version: 1, nodes: { node1: {}, node2: {} } });
  expect(record + (await second.read(OWN_RECORD))).not.toMatch(/hunter2|TOKEN/);
  const stored = await storedTexts(first);

  await first.kubectl('delete', ...RECORD);

  expect(await kindsOn(second)).toEqual(['env TOKEN edit']);
  await expectStatus(second, 3, 'apply');
  expect([await storedTexts(first), await flagOn(second)]).toEqual([stored, '9']);
  await eventually(() => first.kubectl('get', ...RECORD));
});

test('on a node that has joined since, a former value is a hand edit', async () => {
  await expectStatus(first, 0, 'set', 'kube-scheduler', 'v=10');
  const third = await first.join();

  await editByHand(third, 'v', '9');

  expect(await kindsOn(third)).toEqual(['--v conflict']);
  expect(await kindsOn(second)).toContain('--v pending');
});

test('records of version 1 are read', async () => {
  const data = { 'record.json': fixture('record-v1/cluster.json') };
  await first.kubectl('patch', ...RECORD, '-p', JSON.stringify({ data }));
  await expectStatus(second, 0, 'apply', '--prune');
  await editByHand(second, 'v', '2');

  await second.must(`rm ${OWN_RECORD}`);
  expect(await kindsOn(second)).toEqual(['--v pending']);
  await second.write(OWN_RECORD, fixture('record-v1/node.json'), 0o600);
  expect(await kindsOn(second)).toEqual(['--v conflict']);
});

test("a newer release's record is left alone", async () => {
  const data = { 'record.json': '{"version":2}' };
  await first.kubectl('patch', ...RECORD, '-p', JSON.stringify({ data }));

  expect(await expectStatus(first, 0, 'apply')).toContain(
    'a newer release of kubeadm-patcher has written it',
  );

  expect(JSON.parse(await first.kubectl('get', ...RECORD, '-o', 'json')).data).toEqual(data);
});
