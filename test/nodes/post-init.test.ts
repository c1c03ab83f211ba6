import { bootNode, CONFIG, destroyAll, eventually, PLUGIN_DIR } from './bed';
import { controllerManagerHealth, DEFAULT_DIR, expectStatus, manifestDirectories } from './operator';
import { storedDirectories } from './operator';

afterEach(destroyAll);

test('--resume finishes a failed init with no reset and no skipped add-on, and a rollback says what it breaks', async () => {
  const node = await bootNode();
  const original = await node.read(CONFIG.init);
  await node.write(CONFIG.init, original.replace('12m0s', '20s'));
  expect(await node.run(['kubeadm', 'init', '--config', CONFIG.init])).toMatchObject({ status: 1 });
  await node.write(CONFIG.init, original);
  await eventually(async () => (await node.log('kubelet')).includes('source="api"'));
  expect((await node.run('kubectl get nodes')).stderr).toContain('Forbidden');

  expect(await expectStatus(node, 2, 'post-init', '--resume')).toContain('--config FILE');
  expect(await expectStatus(node, 1, 'post-init')).toContain('`kubeadm init` did not finish');
  await expectStatus(node, 0, 'post-init', '--config', CONFIG.init, '--resume');

  expect(await node.kubectl('get', 'nodes')).toMatch(/node1 +Ready +control-plane/);
  expect(await node.kubectl('get', 'daemonsets,deployments', '--all-namespaces', '-o', 'name')).toBe('');
  expect(await controllerManagerHealth(node)).toBe('ok');
  expect(await storedDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  await expectStatus(node, 0, 'preflight');

  // The latest transaction fixed the config, and the one before it the manifest.
  await expectStatus(node, 0, 'rollback');
  expect(await expectStatus(node, 0, 'rollback')).toContain(
    '[WARNING flex-volume-dir] kube-controller-manager cannot start',
  );
});

test('on a writable host, neither the wrapper nor the hook changes anything', async () => {
  const node = await bootNode({ usr: 'writable' });
  await expectStatus(node, 0, 'hook', 'install');

  await expectStatus(node, 0, 'post-init', '--', 'kubeadm', 'init', '--config', CONFIG.init);
  await eventually(async () => (await node.log('kubeadm-patcher')).includes('Nothing was changed.'));

  expect(await manifestDirectories(node)).toEqual([undefined, DEFAULT_DIR, DEFAULT_DIR]);
  expect(await storedDirectories(node)).toEqual([undefined, undefined]);
  expect(await node.run('ls /var/lib/kubeadm-patcher')).toMatchObject({ status: 2 });
  expect(await expectStatus(node, 0, 'preflight')).not.toContain('[WARNING');
});
