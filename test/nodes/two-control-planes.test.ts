import { destroyAll, eventually, PLUGIN_DIR, resumeTwoControlPlanes } from './bed';
import { controllerManagerHealth, expectStatus, kubeletDirectory, manifestDirectories } from './operator';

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
