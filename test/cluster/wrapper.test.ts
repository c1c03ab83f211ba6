// The upgrade wrapper fails closed. Each kubeadm here is real, and rewrites real files.
import { stringify } from 'yaml';
import { encryptionConfig } from '../support/encryption';
import { manifestOf, PATCHES, startControlPlane } from './adopt-node';
import type { ControlPlane } from './adopt-node';
import { CONFIG, VERSION } from './bed';
import { KUBELET_CONFIG } from './operator';

const API_SERVER = 'kube-apiserver';
const KEYS = '/etc/kubernetes/pki/enc.yaml';
const UPGRADE = ['kubeadm', 'upgrade', 'node'];
// The one phase that writes a file and waits for no kubelet.
const PHASE = ['phase', 'kubelet-config'];
let node: ControlPlane;

beforeAll(async () => {
  node = await startControlPlane();
});
beforeEach(() => node.api.must(`echo '# Before.' >>${KUBELET_CONFIG}`));
afterEach(() => node.reset());

const hasKubeadmRun = async () => !(await node.api.read(KUBELET_CONFIG)).includes('# Before.');
const configure = (steps: object) =>
  node.api.write(
    CONFIG.upgrade,
    stringify({ apiVersion: 'kubeadm.k8s.io/v1beta4', kind: 'UpgradeConfiguration', ...steps }),
  );

/** Without `kubeadmStatus`, kubeadm was never started. */
async function expectStop(args: string[], words: string) {
  const { status, report } = await node.run('post-init', ...args);
  expect(report).not.toHaveProperty('kubeadmStatus');
  expect(report.findings).toMatchObject([{ detail: expect.stringContaining(words) }]);
  expect(status).toBe(3);
}

describe('an upgrade is seen as one, and the edit survives', () => {
  const COPY = `/opt/kubeadm-v${VERSION}`;

  test.each([
    [
      "beside another step's dry run",
      [...UPGRADE, ...PHASE, '--config', CONFIG.upgrade],
      { apply: { dryRun: true } },
    ],
    [
      'where the flag overrules a dry run',
      [...UPGRADE, ...PHASE, '--dry-run=false', '--config', CONFIG.upgrade],
      { node: { dryRun: true } },
    ],
    ['behind a flag with a value', ['kubeadm', '--v', '0', 'upgrade', 'node', ...PHASE], {}],
    ['under another name, behind a launcher', ['env', COPY, 'upgrade', 'node', ...PHASE], {}],
  ])('%s', async (_, command, steps) => {
    await Promise.all([configure(steps), node.api.must(`ln -sf "$(command -v kubeadm)" ${COPY}`)]);
    await node.setMaxPods();
    await node.api.must(`echo '# Before.' >>${KUBELET_CONFIG}`);

    expect((await node.run('post-init', '--', ...command)).status).toBe(0);

    expect(await hasKubeadmRun()).toBe(true);
    expect((await node.read(KUBELET_CONFIG)).maxPods).toBe(250);
  });
});

describe('the command upgrade', () => {
  test('gives kubeadm its own arguments in their order, keeps the edit, and takes our options anywhere', async () => {
    await Promise.all([configure({}), node.setMaxPods()]);
    await node.api.must(`echo '# Before.' >>${KUBELET_CONFIG}`);

    const { status, report } = await node.run(
      'upgrade',
      '--no-rehearsal',
      'node',
      '-v',
      '1',
      ...PHASE,
      '--ignore',
      'node-ip',
      '--config',
      CONFIG.upgrade,
    );

    expect({ status, report }).toMatchObject({
      status: 0,
      report: { kubeadmStatus: 0, notChecked: expect.arrayContaining(['node-ip (--ignore)']) },
    });
    expect(await hasKubeadmRun()).toBe(true);
    expect((await node.read(KUBELET_CONFIG)).maxPods).toBe(250);
  });

  test.each([
    [2, ['plan']],
    [2, ['--yes', 'node', ...PHASE]],
    [2, ['node', ...PHASE, '--root', '/mnt']],
    [2, ['node', ...PHASE, '--dryrun']],
  ])('exits %i for %j, and does not start kubeadm', async (exitCode, args) => {
    const { status, report } = await node.run('upgrade', ...args);

    expect([status, report.kubeadmStatus]).toEqual([exitCode, undefined]);
  });

  test('stores nothing if its last flag lacks a value', async () => {
    await node.setMaxPods();

    const { status, stderr } = await node.api.sh('kubeadm-patcher upgrade node --ignore-preflight-errors');

    expect([status, stderr]).toEqual([2, expect.stringContaining('flag needs an argument')]);
    expect(await node.api.must('kubeadm-patcher rollback --list')).toBe('There are no transactions.\n');
  });

  test('takes a -- at the end, and does not say that nothing was changed', async () => {
    await node.setMaxPods();
    await node.run('adopt', '--patches', PATCHES);

    const output = await node.api.must([
      'kubeadm-patcher',
      'upgrade',
      'node',
      '-v',
      '0',
      ...PHASE,
      '--ignore=volatile-state',
      '--',
    ]);

    expect(output).not.toContain('Nothing was changed');
    expect((await node.read(KUBELET_CONFIG)).maxPods).toBe(250);
  });

  test("says that --dry-run is kubeadm's own", async () => {
    const { status, stderr } = await node.api.run([
      'kubeadm-patcher',
      'upgrade',
      'node',
      ...PHASE,
      '--dry-run',
    ]);

    expect([status, await hasKubeadmRun()]).toEqual([0, false]);
    expect(stderr).toContain("this is kubeadm's own dry run");
  });
});

test("a step's own dry run is passed on, and nothing is adopted", async () => {
  await configure({ node: { dryRun: true } });
  await node.api.must(`echo 'maxPods: 250' >>${KUBELET_CONFIG}`);

  const { report } = await node.run('post-init', '--', ...UPGRADE, ...PHASE, '--config', CONFIG.upgrade);

  expect([report.changes, await hasKubeadmRun()]).toEqual([[], false]);
});

test('each step keeps its own patches', async () => {
  const [ofApply, ofNode] = ['/etc/kubernetes/of-apply', '/etc/kubernetes/of-node'];
  await node.api.write(`${ofApply}/kubeletconfiguration.yaml`, 'maxPods: 11\n');
  await node.api.write(`${ofNode}/kubeletconfiguration.yaml`, 'maxPods: 22\n');
  await configure({ apply: { patches: { directory: ofApply } }, node: { patches: { directory: ofNode } } });

  await node.run('post-init', '--', ...UPGRADE, ...PHASE, '--config', CONFIG.upgrade);

  expect((await node.read(KUBELET_CONFIG)).maxPods).toBe(22);
});

test('the CoreDNS phase gets the patches', async () => {
  await node.api.write(`${PATCHES}/corednsdeployment.yaml`, 'spec: {minReadySeconds: 5}\n');
  await node.store({ ...node.original, kubeadm: node.original.kubeadm.replace(/^dns:\n.*/m, 'dns: {}') });
  await node.api.must(`kubeadm init phase addon coredns --config ${CONFIG.init}`);

  await node.run(
    'post-init',
    '--',
    'kubeadm',
    'upgrade',
    'apply',
    'phase',
    'addon',
    'coredns',
    `v${VERSION}`,
  );

  expect(
    await node.api.kubectl(
      '-n',
      'kube-system',
      'get',
      'deploy/coredns',
      '-o=jsonpath={.spec.minReadySeconds}',
    ),
  ).toBe('5');
});

test('a command that cannot be classified is refused', async () => {
  const { status, report } = await node.run('post-init', '--', 'kubeadm', '--new-switch', 'upgrade', 'node');
  expect([status, report.error?.message]).toEqual([2, expect.stringContaining('kubeadm was not started')]);
});

test.each([
  [['--config', '/dev/stdin'], '/dev/stdin'],
  [['--rootfs', '/mnt'], '--rootfs'],
])('with %j, what kubeadm would do cannot be seen', (flags, words) =>
  expectStop(['--', ...UPGRADE, ...flags], words),
);

describe('with encryption by hand, kubeadm is not started', () => {
  beforeEach(async () => {
    await node.api.write('/run/old.yaml', 'apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\n');
    await node.api.write(KEYS, encryptionConfig());
    await node.addFlags(API_SERVER, `--encryption-provider-config=${KEYS}`);
  });

  test('if the cluster is not to be read', () => expectStop(['--offline', '--', ...UPGRADE], 'was not read'));

  test('nor if only our own --config has it, which kubeadm never sees', async () => {
    await node.api.write('/run/git.yaml', node.original.kubeadm);
    await expectStop(['--offline', '--config', '/run/git.yaml', '--', ...UPGRADE], 'was not read');
  });

  test.each([
    [['init', 'phase', 'control-plane', 'apiserver', '--config', CONFIG.init], 'Encrypted Secrets'],
    [['init', 'phase', 'control-plane', 'all'], 'Encrypted Secrets'],
    [['init', '--ignore-preflight-errors=all', '--config', CONFIG.init], 'Encrypted Secrets'],
    [['join', 'phase', 'control-plane-prepare', 'control-plane', '--control-plane'], 'Encrypted Secrets'],
    [['init', 'phase', 'control-plane', 'all', '--service-cidr', '10.0.0.0/16'], 'Use --config'],
  ])('as %j, which writes the manifest afresh', (args, words) =>
    expectStop(['--', 'kubeadm', ...args], words),
  );

  test('but it is for a phase that loses nothing', async () => {
    const phase = (name: string, config = CONFIG.init) =>
      node.run('post-init', '--', 'kubeadm', 'init', 'phase', 'control-plane', name, '--config', config);
    const patch = [
      { op: 'add', path: '/spec/containers/0/command/-', value: `--encryption-provider-config=${KEYS}` },
    ];
    await node.api.write(`${PATCHES}/${API_SERVER}+json.yaml`, stringify(patch));
    await node.api.must(`sed 's|/etc/kubeadm/patches|${PATCHES}|' ${CONFIG.init} >/run/patched.yaml`);

    expect((await phase('scheduler')).report).toMatchObject({ kubeadmStatus: 0 });
    expect((await phase('apiserver')).report).not.toHaveProperty('kubeadmStatus');
    expect((await phase('apiserver', '/run/patched.yaml')).report).toMatchObject({ kubeadmStatus: 0 });
    expect(await node.api.read(manifestOf(API_SERVER))).toContain(KEYS);
  });

  test('for the one phase either', () =>
    expectStop(
      ['--offline', '--', 'kubeadm', 'upgrade', 'apply', 'phase', 'control-plane', `v${VERSION}`],
      'was not read',
    ));

  test('if the cluster cannot be read', async () => {
    await node.api.stop();
    await expectStop(['--', ...UPGRADE], 'was not read').finally(() => node.api.serve());
  });

  test('if a kubeadm before 1.30 is given a configuration without it', () =>
    expectStop(
      [
        '--ignore=removed-settings',
        '--kubernetes-version=1.29.4',
        '--',
        'kubeadm',
        'upgrade',
        'apply',
        '--config',
        '/run/old.yaml',
      ],
      'Encrypted Secrets can no longer be read.',
    ));

  test("if the node's release is not known", async () => {
    await node.api.must(`sed -i 's/:v${VERSION}/:v1.45.0/' /etc/kubernetes/manifests/*`);
    await expectStop(
      ['--ignore=removed-settings', '--', ...UPGRADE],
      'Encrypted Secrets can no longer be read.',
    );
  });
});

test('a kubeadm that does not tell its version starts no upgrade, and preflight says what it has not checked', async () => {
  await node.api.write('/run/mute/kubeadm', '#!/bin/sh\necho out of memory >&2; exit 1\n', 0o755);

  await expectStop(['--', '/run/mute/kubeadm', 'upgrade', 'node'], '`kubeadm version` fails: out of memory');
  const { stdout } = await node.api.sh('PATH=/run/mute:$PATH kubeadm-patcher preflight -o json');
  expect(JSON.parse(stdout).notChecked).toContain(
    'the installed release (`kubeadm version` fails: out of memory)',
  );
});

test('kubeadm is not started if a stored flag names a file that the node lacks', async () => {
  const args = 'apiServer: {extraArgs: [{name: audit-policy-file, value: /etc/kubernetes/pki/absent.yaml}]}';
  await node.store({ ...node.original, kubeadm: node.original.kubeadm.replace('apiServer: {}', args) });
  const before = await node.api.read(manifestOf(API_SERVER));

  await expectStop(['--', ...UPGRADE], 'the host has no /etc/kubernetes/pki/absent.yaml');

  expect(await node.api.read(manifestOf(API_SERVER))).toBe(before);
});
