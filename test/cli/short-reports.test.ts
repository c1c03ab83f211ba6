// What the text leaves out, and what it says once.
import { counting } from '../../src/change/progress';
import { showProgress } from '../../src/cli/progress';
import { writtenNode } from '../adopt/node';
import { run, runJson } from '../support/command';

const ETCD = 'some flags and gates of etcd 3.6 (known only from reading)';

test('a release that we have only read about is named if the node gives it a flag of its own', () => {
  const node = writtenNode();
  expect(run(['preflight', ...node.flags]).stdout).not.toContain('etcd');
  expect(runJson(['preflight', ...node.flags]).report).toMatchObject({
    notChecked: expect.arrayContaining([ETCD]),
    notRelevant: expect.arrayContaining([ETCD]),
  });

  node.addFlag('etcd', '--quota-backend-bytes=4294967296');

  expect(run(['preflight', ...node.flags]).stdout).toContain(ETCD);
});

test('what is unchecked for one reason has that reason once', () => {
  const { stdout } = run(['preflight', ...writtenNode().flags, '--ignore', 'node-ip,host-path']);
  expect(stdout).toContain('node-ip and host-path (--ignore).');
});

test('a change is listed by its settings under one reason, and only a dry run prints the diff', () => {
  const node = writtenNode();
  const command = ['set', 'kube-scheduler', 'v=4', 'feature-gates=WatchList=true', ...node.flags];
  expect(run([...command, '--dry-run']).stdout).toContain('+    - --feature-gates=WatchList=true\n');

  const { stdout } = run(command);

  expect(stdout).toMatch(
    /^Stored in \S+ \(no other control plane is known\):\n( {2}kube-scheduler .*\n){2}\nChanged:/,
  );
  expect(stdout).toMatch(/--feature-gates +WatchList=true\n/);
  expect(run(['unset', 'kube-scheduler', 'v', ...node.flags]).stdout).toMatch(
    /^Applied to this node:\n {2}kube-scheduler {2}--v {2}4 -> not set\n\nChanged:/,
  );
});

test('the diff of a stock manifest and of our own patches hides nothing', () => {
  const settings = ['kubelet-timeout=9s', 'runtime-config=api/beta=true', 'bind-address=0.0.0.0'];
  const { stdout } = run([
    'set',
    'kube-apiserver',
    ...settings,
    '--local',
    '--dry-run',
    ...writtenNode().flags,
  ]);

  expect(stdout).toContain('- op: add');
  expect(stdout).toContain('--runtime-config=api/beta=true');
  expect(stdout).not.toContain('***');
});

test.each([
  [['kube-apiserver', 'certSANs+=api.example'], 'apiServer.certSANs'],
  [['certSANs+=api.example'], 'apiServer.certSANs'],
  [['kube-apiserver', 'apiServer.certSANs=api.example'], 'apiServer.certSANs'],
  [['kube-apiserver', 'apiserver-cert-extra-sans=api.example'], 'apiServer.certSANs'],
  [['etcd', 'certSANs+=etcd.example'], 'etcd.local.serverCertSANs'],
  [['kube-apiserver', 'controlPlaneEndpoint=api.example'], 'controlPlaneEndpoint'],
])('set %j says where that setting lives', (words, field) => {
  const { status, stderr } = run(['set', ...words, ...writtenNode().flags]);

  expect(status).toBe(2);
  expect(stderr).toContain(`it is ${field} in the ClusterConfiguration`);
  expect(stderr).toContain('`kubeadm-patcher apply -f cluster.yaml`');
});

test.each([
  ['kube-apiserver', 'feture-gates+=WatchList=true', 'feature-gates'],
  ['kubelet', 'tlsCipherSuits+=TLS_AES_128_GCM_SHA256', 'tlsCipherSuites'],
])('a misspelt list of %s gets the nearest name', (component, setting, meant) => {
  expect(run(['set', component, setting, ...writtenNode().flags]).stderr).toContain(`Did you mean ${meant}?`);
});

describe('a long wait', () => {
  afterEach(() => {
    jest.restoreAllMocks();
    jest.useRealTimers();
  });

  test('gives a log its subject, time, limit and cause, now and then', () => {
    const write = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
    jest.replaceProperty(Object.assign(process.stderr, { isTTY: process.stderr.isTTY }), 'isTTY', false);

    for (let seconds = 0; seconds < 20; seconds++)
      showProgress({ message: 'waiting for etcd', seconds, limit: 240, cause: `attempt ${seconds}` });

    expect(write.mock.calls.flat()).toEqual([
      '[kubeadm-patcher] waiting for etcd (0 of 240 s): attempt 0\n',
      '[kubeadm-patcher] waiting for etcd (15 of 240 s): attempt 15\n',
    ]);
  });

  test.each([
    [2_000, []],
    [
      4_200,
      [
        { message: 'pulling', seconds: 3 },
        { message: 'pulling', seconds: 4 },
        { message: 'pulling took 4 s' },
      ],
    ],
  ])('of %i ms is counted only if it is slow', async (duration, told) => {
    jest.useFakeTimers();
    const onProgress = jest.fn();
    const work = counting(
      { message: 'pulling' },
      { onProgress },
      new Promise((end) => setTimeout(end, duration)),
    );

    await jest.advanceTimersByTimeAsync(10_000);
    await work;

    expect(onProgress.mock.calls.flat()).toEqual(told);
  });
});
