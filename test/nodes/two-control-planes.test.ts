import { parse } from 'yaml';
import { destroyAll, eventually, PLUGIN_DIR, resumeTwoControlPlanes, type Node } from './bed';
import { controllerManagerHealth, expectStatus, kubeletDirectory, manifestDirectories } from './operator';
import { storedTexts } from './operator';

const SCHEDULER = '/etc/kubernetes/manifests/kube-scheduler.yaml';

afterEach(destroyAll);

test('a second control plane joins under post-init, and both nodes pass preflight', async () => {
  const nodes = await resumeTwoControlPlanes({ afresh: true });

  await eventually(async () => {
    expect((await nodes[0].kubectl('get', 'nodes')).match(/ Ready +control-plane/g)).toHaveLength(2);
    expect(await Promise.all(nodes.map(controllerManagerHealth))).toEqual(['ok', 'ok']);
  });
  expect(await nodes[1].read('/etc/kubernetes/manifests/etcd.yaml')).toContain(
    '--initial-cluster-state=existing',
  );
  expect(await manifestDirectories(nodes[1])).toEqual([PLUGIN_DIR, PLUGIN_DIR, PLUGIN_DIR]);
  expect(await kubeletDirectory(nodes[1])).toBe(PLUGIN_DIR);
  for (const node of nodes) expect(await expectStatus(node, 0, 'preflight')).not.toContain('[WARNING');
});

test('an edit on one control plane stays there, and an edit on both is stored once', async () => {
  const nodes = await resumeTwoControlPlanes();
  const [first, second] = nodes;
  const addFlag = async (node: Node, flag: string) => {
    await node.must(`sed -i 's/^    - --leader-elect=true/&\\n    - ${flag}/' ${SCHEDULER}`);
    const mirror = ['-n', 'kube-system', 'get', 'pod', `kube-scheduler-${node.name}`, '-o', 'yaml'];
    await eventually(async () => expect(await first.kubectl(...mirror)).toContain(flag));
  };
  const [stored, untouched] = [await storedTexts(first), await second.read(SCHEDULER)];

  await addFlag(first, '--v=3');
  expect(await expectStatus(first, 0, 'adopt')).toMatch(/--v +\(node2 lacks it\)/);

  expect(await storedTexts(first)).toEqual(stored);
  expect(await second.read(SCHEDULER)).toBe(untouched);
  expect(await expectStatus(second, 0, 'preflight')).not.toContain('[WARNING');

  for (const node of nodes) await addFlag(node, '--profiling=false');
  expect(await expectStatus(first, 0, 'adopt')).toContain('every control plane has it');
  expect(await expectStatus(second, 0, 'adopt')).toContain('Nothing was changed.');

  const { scheduler } = parse(stored.kubeadm);
  expect(parse((await eventually(() => storedTexts(first))).kubeadm).scheduler).toEqual({
    ...scheduler,
    extraArgs: [...scheduler.extraArgs, { name: 'profiling', value: 'false' }],
  });
  expect(await first.must('cat /etc/kubernetes/patches/*')).not.toContain('profiling');
  expect(await second.run('ls /etc/kubernetes/patches')).toMatchObject({ status: 2 });
});
