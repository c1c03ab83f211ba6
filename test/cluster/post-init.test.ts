import { CHECKOUT, destroyAll, eventually, openSandbox, PLUGIN_DIR } from './bed';
import { DEFAULT_DIR, expectStatus, manifestDirectories, patcher } from './operator';

afterEach(destroyAll);

describe('the wrapper around a real kubeadm', () => {
  const FLAGS = ['--kubernetes-version', 'v1.34.3', '--apiserver-advertise-address', '192.0.2.10'];
  const sandbox = () => openSandbox({ usr: 'read-only' });

  test('fixes what a kubeadm without a config writes', async () => {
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

  test('fixes a manifest while kubeadm waits for it, in a directory that was not there at the start', async () => {
    const host = await sandbox();
    const fixture = `${CHECKOUT}/fixtures/coreos-node`;
    const manifest = '/etc/kubernetes/manifests/kube-controller-manager.yaml';
    // It stands in for a join, whose pods come from the cluster, and fails unless the fix comes while it runs.
    const input = `#!/bin/sh
[ "$1" = join ] || exec kubeadm "$@"
sleep 1
install -D ${fixture}/root${manifest} ${manifest}
timeout 20 sh -c 'until grep -q ${PLUGIN_DIR} ${manifest}; do sleep 0.01; done'
`;
    await host.must('rm -rf /etc/kubernetes/manifests');
    await host.must('mkdir /var/stand-in && cd /var/stand-in && cat > kubeadm && chmod +x kubeadm', {
      input,
    });
    const join = ['/var/stand-in/kubeadm', 'join', 'phase', 'control-plane-prepare', 'control-plane'];
    await expectStatus(host, 0, 'post-init', `--mountinfo=${fixture}/mountinfo`, '--', ...join);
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
