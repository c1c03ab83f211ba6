// One cluster goes through these in order, and grows from two control planes to three.
import { parse } from 'yaml';
import { eventually, startControlPlanes, type ControlPlane } from '../bed';
import { expectStatus, storedTexts } from '../operator';

const SCHEDULER = '/etc/kubernetes/manifests/kube-scheduler.yaml';
const API_SERVER = '/etc/kubernetes/manifests/kube-apiserver.yaml';
const ETCD = '/etc/kubernetes/manifests/etcd.yaml';

let nodes: ControlPlane[];

const quotaOf = async (node: ControlPlane) =>
  Number(
    /^etcd_server_quota_backend_bytes (.*)/m.exec(await node.must('curl -s 127.0.0.1:2381/metrics'))?.[1],
  );

beforeAll(async () => {
  nodes = await startControlPlanes({ count: 2 });
});

test('an edit on one control plane stays there, and an edit on both is stored once', async () => {
  const [first, second] = nodes;
  const addFlag = async (node: ControlPlane, flag: string) => {
    await node.must(`sed -i 's/^    - --leader-elect=true/&\\n    - ${flag}/' ${SCHEDULER}`);
    const mirror = ['-n', 'kube-system', 'get', 'pod', `kube-scheduler-${node.name}`, '-o', 'yaml'];
    await eventually(async () => expect(await first.kubectl(...mirror)).toContain(flag));
  };
  const [stored, untouched] = [await storedTexts(first), await second.read(SCHEDULER)];

  await addFlag(first, '--v=3');
  expect(await expectStatus(first, 0, 'adopt')).toMatch(/\(node2 lacks it\):\n.* --v +3\n/);

  expect(await storedTexts(first)).toEqual(stored);
  expect(await second.read(SCHEDULER)).toBe(untouched);
  expect(await expectStatus(second, 0, 'preflight')).not.toContain('[WARNING');

  for (const node of nodes) await addFlag(node, '--profiling=false');
  expect(await expectStatus(first, 0, 'adopt')).toContain('every control plane has it');
  expect(await expectStatus(second, 0, 'adopt')).toContain('Nothing was changed.');

  expect(parse((await storedTexts(first)).kubeadm).scheduler).toEqual({
    extraArgs: [{ name: 'profiling', value: 'false' }],
  });
  expect(await first.must('cat /etc/kubernetes/patches/*')).not.toContain('profiling');
  expect(await second.run('ls /etc/kubernetes/patches')).toMatchObject({ status: 2 });
});

test('a control plane that has turned to another store is an error on the other one', async () => {
  const [first, second] = nodes;
  const original = await second.read(API_SERVER);
  await second.write(API_SERVER, original.replace('    - --etcd-servers', '    - --etcd-prefix=/other\n$&'));

  await eventually(async () =>
    expect(await expectStatus(first, 1, 'preflight')).toContain(
      "on node2 does not show this cluster's objects",
    ),
  );

  await second.write(API_SERVER, original);
  await second.settled();
  expect((await expectStatus(first, 0, 'preflight')).replace(/Checked: [^:\n]*/, '')).not.toContain('node2');
});

test('neither of two etcd members is restarted, since the other holds no quorum', async () => {
  for (const node of nodes) {
    const output = await expectStatus(node, 2, 'set', 'etcd', 'quota-backend-bytes=4294967296');

    expect(output).toContain('it needs 2 of its 2 members, and would have 1');
  }
});

describe('of three etcd members', () => {
  beforeAll(async () => {
    nodes.push(await nodes[0].join());
  });

  test('one that has joined is rehearsed, and restarted while the others are healthy', async () => {
    expect(await nodes[1].read(ETCD)).toContain('--initial-cluster-state=existing');

    const output = await expectStatus(nodes[1], 0, 'set', 'etcd', 'quota-backend-bytes=4294967296');

    expect(output).toMatch(/ Checked: [^:]*a rehearsal of etcd/);
    expect(await quotaOf(nodes[1])).toBe(4294967296);
  });

  test('none is restarted while another is down, by any command', async () => {
    const [first, second, third] = nodes;
    await third.must(`mv ${ETCD} /root`);
    await eventually(async () => (await third.run('pgrep -x etcd')).status === 1);
    await Promise.all([first.settled(), second.settled()]);
    const state = async (node: ControlPlane) => [
      await node.read(ETCD),
      await node.must('pgrep -x etcd'),
      await storedTexts(node),
    ];

    for (const [node, ...command] of [
      [first, 'set', 'etcd', 'quota-backend-bytes=3221225472'],
      [first, 'apply', 'etcd'],
      [second, 'unset', 'etcd', 'quota-backend-bytes'],
      [second, 'rollback'],
    ] as const) {
      const before = await state(node);

      const output = await expectStatus(node, 2, ...command);

      expect(output).toContain('it needs 2 of its 3 members, and would have 1 (not healthy: node3)');
      expect(await state(node)).toEqual(before);
    }
  });

  test('one is restarted all the same with --ignore-quorum', async () => {
    await expectStatus(nodes[0], 0, 'set', 'etcd', 'quota-backend-bytes=3221225472', '--ignore-quorum');

    expect(await quotaOf(nodes[0])).toBe(3221225472);
    expect((await storedTexts(nodes[0])).kubeadm).toContain('3221225472');
  });

  test('nor does repair restart one, to mount its log', async () => {
    const [first] = nodes;
    const flags = '\\n    - --enable-log-rotation=true\\n    - --log-outputs=/var/log/etcd/etcd.log';
    await first.must(`sed -i 's|^    - etcd$|&${flags}|' ${ETCD}`);
    await first.settled();
    const before = await first.read(ETCD);

    expect(await expectStatus(first, 2, 'repair')).toContain('it needs 2 of its 3 members');

    expect(await first.read(ETCD)).toBe(before);
  });
});
