// The gate beside a real API server, where it sees the stored configuration and the other control planes.
import { aescbc, encryptionConfig, IDENTITY } from '../support/encryption';
import { manifestOf, startControlPlane } from './adopt-node';
import type { ControlPlane } from './adopt-node';
import { startApiServer } from './bed';
import { patcher, storedTexts } from './operator';

const API_SERVER = 'kube-apiserver';
const MANIFEST = manifestOf(API_SERVER);
const FLAG = 'encryption-provider-config';
const FILES = {
  encrypting: encryptionConfig([aescbc(), IDENTITY]),
  ready: encryptionConfig([IDENTITY, aescbc()]),
  plain: encryptionConfig([IDENTITY]),
};
const pathOf = (name: string) => `/etc/kubernetes/pki/${name}.yaml`;
const using = (name: keyof typeof FILES) => `${FLAG}=${pathOf(name)}`;
let node: ControlPlane;

beforeAll(async () => {
  node = await startControlPlane();
});
beforeEach(() =>
  Promise.all(Object.entries(FILES).map(([name, text]) => node.api.write(pathOf(name), text))),
);
afterEach(() => node.reset());

const state = async () => [
  await storedTexts(node.api),
  await node.api.must('cat /etc/kubernetes/manifests/*'),
  await node.patches(),
];
const storePlain = () =>
  node.store({
    ...node.original,
    kubeadm: node.original.kubeadm.replace(
      'apiServer: {}',
      `apiServer: {extraArgs: [{name: ${FLAG}, value: ${pathOf('plain')}}]}`,
    ),
  });
const toPlain = () => node.api.must(['sed', '-i', 's/encrypting.yaml/plain.yaml/', MANIFEST]);

describe('a plan that takes the key from an API server that encrypts gets one refusal', () => {
  const byHand = () => node.addFlags(API_SERVER, `--${using('encrypting')}`);
  const bySet = async () => expect((await node.run('set', API_SERVER, using('encrypting'))).status).toBe(0);
  const inConflict = () => Promise.all([byHand(), storePlain()]);
  const UPGRADE = ['--', 'kubeadm', 'upgrade', 'node'];

  test.each<[string, string[], () => Promise<unknown>]>([
    ['set', [API_SERVER, using('plain')], bySet],
    ['unset', [API_SERVER, FLAG], bySet],
    ['apply', [], inConflict],
    ['apply', ['--prune'], byHand],
    ['rollback', [], bySet],
    ['post-init', UPGRADE, inConflict],
    [
      'adopt',
      ['--cluster-wide'],
      async () => {
        await bySet();
        await node.addPeer('node2', 'control-plane');
        await toPlain();
      },
    ],
    ...['repair', 'post-init'].map((command): [string, string[], () => Promise<unknown>] => [
      command,
      [],
      // The copy wins, and cannot start, so it would be moved away.
      async () => {
        await byHand();
        await node.api.must(`sed 's|path: /etc/ssl/certs|path: relative|' ${MANIFEST} >${MANIFEST}.bak`);
        await toPlain();
      },
    ]),
  ])('from %s %j', async (command, args, prepare) => {
    await prepare();
    const before = await state();

    const { status, output } = await (command === 'rollback'
      ? patcher(node.api, command)
      : node.run(command, ...args));

    expect(output).toMatch(/--encryption-provider-config[^"\n]*\. Encrypted Secrets can no longer be read\./);
    expect(status).not.toBe(0);
    expect(await state()).toEqual(before);
  });
});

describe('with a second control plane', () => {
  test('encryption is turned on only once both can read it', async () => {
    await node.addPeer('node2', 'control-plane');
    const before = await state();

    const { status, report } = await node.run('set', API_SERVER, using('encrypting'));

    expect(status).toBe(2);
    expect(report.error).toMatchObject({
      message: expect.stringContaining('on node2'),
      remedy: expect.stringContaining('`identity`'),
    });
    expect(await state()).toEqual(before);

    expect((await node.run('set', API_SERVER, using('ready'))).status).toBe(0);
    expect((await node.run('set', API_SERVER, using('encrypting'))).status).toBe(2);
    await node.api.must('kubectl -n kube-system delete nodes,pods -l added --force');
    await node.addPeer('node2', 'control-plane');
    expect((await node.run('set', API_SERVER, using('encrypting'))).status).toBe(0);
  });

  test('a key stays in the stored configuration while the other one shows no pods', async () => {
    await node.run('set', API_SERVER, using('encrypting'));
    await node.addPeer('node2', 'control-plane');
    await node.api.must('kubectl -n kube-system delete pods -l added --force');
    await toPlain();
    const before = await state();

    const { status, output } = await node.run('set', API_SERVER, using('plain'));

    expect([status, output]).toEqual([2, expect.stringContaining('node2 shows no kube-apiserver')]);
    expect(await state()).toEqual(before);
  });

  test('a new issuer comes first only once both accept it', async () => {
    await node.addPeer('node2', 'control-plane');
    const issuers = ['https://id.example.test', 'https://kubernetes.default.svc.cluster.local'].map(
      (issuer) => `service-account-issuer=${issuer}`,
    );

    expect((await node.run('set', API_SERVER, ...issuers, '--dry-run')).status).toBe(2);
    expect((await node.run('set', API_SERVER, ...issuers.toReversed())).report.transaction).toBe('1');
  });

  test('encryption by hand on one is at risk when adopted, and an error after a plain upgrade', async () => {
    await node.addPeer('node2', 'control-plane');
    await node.addFlags(API_SERVER, `--${using('encrypting')}`);

    expect((await node.run('adopt')).report.status).toBe('at-risk');
    expect((await node.run('preflight')).report.status).toBe('at-risk');

    await node.regenerate();
    expect((await node.run('preflight')).report.status).toBe('error');
  });

  test('what the other one writes and this one cannot read is an error, even without its file', async () => {
    await node.addFlags(API_SERVER, `--${using('encrypting')}`);
    await node.addPeer('node2', 'control-plane');
    await node.regenerate();
    const finding = {
      severity: 'error',
      message: expect.stringMatching(/^kube-apiserver cannot read encrypted Secrets: .*node2/),
    };

    expect((await node.run('preflight')).report.findings).toMatchObject([finding]);
    await node.api.must(['rm', pathOf('encrypting')]);
    expect((await node.run('preflight')).report.findings).toMatchObject([finding]);
  });
});

test('a forced rollback does not drop the encryption that a later transaction stored', async () => {
  await node.run('set', 'kube-scheduler', 'v=4');
  await node.run('set', API_SERVER, using('encrypting'));
  const before = await state();

  const { status, output } = await patcher(node.api, 'rollback', '1', '--force');

  expect([status, output]).toEqual([2, expect.stringContaining('Encrypted Secrets can no longer be read.')]);
  expect(await state()).toEqual(before);
});

test('passwords in variables stay out of kubeadm-config', async () => {
  const env = [
    { name: 'DB_PW', value: 'hunter2' },
    { name: 'REDIS_URL', value: 'redis://:hunter2@cache' },
  ];
  await node.edit(MANIFEST, (pod) => (pod.spec.containers[0].env = env));

  expect((await node.run('adopt')).status).toBe(0);

  expect(await storedTexts(node.api)).toEqual(node.original);
  expect((await node.patches()).match(/hunter2/g)).toHaveLength(2);
});

test.each([
  ['kube-system', 'kube-root-ca.crt', '--from-file=ca.crt=/etc/kubernetes/pki/ca.crt'],
  ['kube-public', 'cluster-info', '--from-file=kubeconfig=/etc/kubernetes/admin.conf'],
])(
  "a cluster whose %s/%s has another CA is not this node's, whatever its Nodes are called",
  async (namespace, name, data) => {
    const api = await startApiServer();
    await api.must(`kubectl -n ${namespace} create configmap ${name} ${data}`);
    await api.write('/run/node/etc/hostname', 'node1\n');
    await api.write('/run/node/etc/kubernetes/pki/ca.crt', await node.api.read('/etc/kubernetes/pki/ca.crt'));
    const before = await storedTexts(api);

    const { status, output } = await patcher(
      api,
      'repair',
      '--root=/run/node',
      '--kubeconfig=/etc/kubernetes/admin.conf',
      '--flex-volume-dir=/opt/flex',
    );

    expect([status, output]).toEqual([2, expect.stringContaining("is not this node's: it has another CA\n")]);
    expect(await storedTexts(api)).toEqual(before);
    await api.destroy();
  },
);
