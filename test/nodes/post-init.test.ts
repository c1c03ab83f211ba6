import { bootNode, CHECKOUT, CONFIG, destroyAll, eventually, openSandbox, PLUGIN_DIR } from './bed';
import {
  controllerManagerHealth,
  DEFAULT_DIR,
  expectStatus,
  kubeletDirectory,
  manifestDirectories,
} from './operator';
import { KUBELET_CONFIG, patcher, storedDirectories } from './operator';

afterEach(destroyAll);

test('wrapped, an unmodified init succeeds on a read-only host, and an upgrade strands no driver', async () => {
  const node = await bootNode();
  const config = await node.read(CONFIG.init);

  const output = await expectStatus(node, 0, 'post-init', '--', 'kubeadm', 'init', '--config', CONFIG.init);

  expect(output).toContain('Your Kubernetes control-plane has initialized successfully!');
  expect(await storedDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  expect(await kubeletDirectory(node)).toBe(PLUGIN_DIR);
  expect(await node.read(CONFIG.init)).toBe(config);
  expect(await expectStatus(node, 0, 'preflight')).not.toContain('[WARNING');
  expect(await expectStatus(node, 0, 'post-init')).toContain('Nothing was changed.');

  await node.must(`install -D /dev/null /opt/drivers/a~b/b
    sed -i 's#${PLUGIN_DIR}#/opt/drivers#' ${KUBELET_CONFIG}; systemctl restart kubelet`);
  await expectStatus(node, 0, 'post-init', '--', ...'kubeadm upgrade node phase kubelet-config'.split(' '));
  expect(await node.read(KUBELET_CONFIG)).toContain(PLUGIN_DIR);
  expect(await kubeletDirectory(node)).toBe('/opt/drivers');
});

test('--resume finishes an init that stopped after its upload, and a rollback says what it breaks', async () => {
  const node = await bootNode();
  const init = ['kubeadm', 'init', '--config', CONFIG.init];
  await expectStatus(
    node,
    0,
    'post-init',
    '--',
    ...init,
    '--skip-phases=bootstrap-token,show-join-command,addon',
  );
  const clusterInfo = () => node.run('kubectl -n kube-public get configmap cluster-info');
  expect(await clusterInfo()).toMatchObject({ status: 1 });

  await expectStatus(node, 0, 'post-init', '--resume', '--', ...init);

  expect(await clusterInfo()).toMatchObject({ status: 0 });
  expect(await storedDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  expect(await expectStatus(node, 0, 'post-init', '--resume', '--', ...init)).toContain('nothing to resume');
  expect(await expectStatus(node, 0, 'rollback')).toContain(
    '[WARNING flex-volume-dir] kube-controller-manager cannot start',
  );
});

test('--resume finishes a failed init without a reset, and installs no add-on that the config skips', async () => {
  const node = await bootNode();
  const original = await node.read(CONFIG.init);
  await node.write(CONFIG.init, original.replace('4m0s', '20s'));
  expect(await node.run(['kubeadm', 'init', '--config', CONFIG.init])).toMatchObject({ status: 1 });
  await node.write(CONFIG.init, original);
  await eventually(() => node.log('kubelet').includes('source="api"'));
  expect((await node.run('kubectl get nodes')).stderr).toContain('Forbidden');

  expect(await expectStatus(node, 2, 'post-init', '--resume')).toContain('--config FILE');
  expect(await expectStatus(node, 1, 'post-init')).toContain('`kubeadm init` did not finish');
  await expectStatus(node, 0, 'post-init', '--config', CONFIG.init, '--resume');

  expect(await node.kubectl('get', 'nodes')).toMatch(/node1 +Ready +control-plane/);
  expect(await node.kubectl('get', 'daemonsets,deployments', '--all-namespaces', '-o', 'name')).toBe('');
  expect(await controllerManagerHealth(node)).toBe('ok');
  expect(await storedDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  await expectStatus(node, 0, 'preflight');
});

test('on a writable host, neither the wrapper nor the hook changes anything', async () => {
  const node = await bootNode({ usr: 'writable' });
  await expectStatus(node, 0, 'hook', 'install');

  await expectStatus(node, 0, 'post-init', '--', 'kubeadm', 'init', '--config', CONFIG.init);
  await eventually(() => node.log('kubeadm-patcher').includes('Nothing was changed.'));

  expect(await manifestDirectories(node)).toEqual([undefined, DEFAULT_DIR, DEFAULT_DIR]);
  expect(await storedDirectories(node)).toEqual([undefined, undefined]);
  expect(await node.run('ls /var/lib/kubeadm-patcher')).toMatchObject({ status: 2 });
  expect(await expectStatus(node, 0, 'preflight')).not.toContain('[WARNING');
});
