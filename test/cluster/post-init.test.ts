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

describe('the wrapper around a real kubeadm', () => {
  const FLAGS = ['--kubernetes-version', 'v1.34.3', '--apiserver-advertise-address', '192.0.2.10'];
  const sandbox = () => openSandbox({ usr: 'read-only' });

  test('mends what a kubeadm without a config writes', async () => {
    const host = await sandbox();
    await expectStatus(
      host,
      0,
      'post-init',
      // A sandbox keeps /var in memory, which would rule it out.
      `--mountinfo=${CHECKOUT}/fixtures/coreos-node/mountinfo`,
      '--',
      'kubeadm',
      'init',
      'phase',
      'control-plane',
      'all',
      ...FLAGS,
    );
    expect(await manifestDirectories(host)).toEqual([PLUGIN_DIR, PLUGIN_DIR, PLUGIN_DIR]);
  });

  test('does nothing for a dry run', async () => {
    const host = await sandbox();
    const phase = ['kubeadm', 'init', 'phase', 'control-plane', 'all', ...FLAGS];
    await host.must(phase);
    await expectStatus(host, 0, 'post-init', '--', ...phase, '--dry-run');
    expect(await manifestDirectories(host)).toEqual([undefined, DEFAULT_DIR, DEFAULT_DIR]);
  });

  test("passes on kubeadm's own failure, and nothing else", async () => {
    const host = await sandbox();
    const command = ['kubeadm', 'init', '--config', '/no/such.yaml'];
    const direct = await host.run(command);
    expect(direct.status).toBe(1);
    expect(await patcher(host, 'post-init', '--', ...command)).toMatchObject(direct);
  });

  test('passes on standard input', async () => {
    const host = await sandbox();
    const input =
      'apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: v1.34.3\n';
    const command = 'cat | kubeadm-patcher post-init -- kubeadm config images list --config /dev/stdin';
    expect(await host.must(command, { input })).toContain('kube-apiserver:v1.34.3');
  });

  test('refuses a script, in which it would not see kubeadm', async () => {
    const output = await expectStatus(await sandbox(), 2, 'post-init', '--', 'bash', '-c', 'kubeadm init');
    expect(output).toContain('bash is not kubeadm');
  });

  test('is not installed as a hook with a value that cannot work', async () => {
    const host = await sandbox();
    await expectStatus(host, 2, 'hook', 'install', '--flex-volume-dir', '/usr/libexec/x');
    expect(await host.must('find /etc/systemd -name "kubeadm-patcher*"')).toBe('');
  });

  test('exits as a shell does when there is no kubeadm', async () => {
    const output = await expectStatus(await sandbox(), 127, 'post-init', '--', '/opt/none/kubeadm', 'init');
    expect(output).toContain('cannot run /opt/none/kubeadm: command not found');
  });

  test.each([
    ['SIGINT', 130],
    ['SIGTERM', 143],
  ] as const)('passes on %s, and leaves no process behind', async (signal, status) => {
    const host = await sandbox();
    // kubeadm waits for ever to read a FIFO.
    await host.must('mkfifo /run/config.yaml');
    const job = host.start([
      'kubeadm-patcher',
      'post-init',
      '--',
      'kubeadm',
      'init',
      '--config',
      '/run/config.yaml',
    ]);
    await eventually(() => host.must('pgrep --full "^kubeadm init"'));

    job.kill(signal);

    expect(await job.result).toMatchObject({ status });
    expect(await host.run('pidof kubeadm')).toMatchObject({ status: 1 });
  });
});
