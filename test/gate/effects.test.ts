// The gate judges what a change does, and not what it is called.
import { truncateSync } from 'node:fs';
import { adopt, apply, preflight, rollback } from '../../src';
import { manifestOf, PATCHES } from '../adopt/node';
import { aescbc, encryptionConfig, IDENTITY, kms } from '../support/encryption';
import { API_SERVER, editedNode, keyPair, PKI } from './node';
import type { EditedNode } from './node';

const ISSUER = 'https://kubernetes.default.svc.cluster.local';
const ENCRYPTION = `encryption-provider-config=${PKI}/enc.yaml`;
const OTHER_FILE = `encryption-provider-config=${PKI}/other.yaml`;
const SECRETS = 'Encrypted Secrets can no longer be read.';
const TOKENS = 'tokens that pods hold now will be rejected';
const [old, fresh] = [keyPair(), keyPair()];
const FILES = {
  [`${PKI}/enc.yaml`]: encryptionConfig(),
  [`${PKI}/sa.key`]: old.privateKey,
  [`${PKI}/sa.pub`]: old.publicKey,
  [`${PKI}/new.key`]: fresh.privateKey,
  [`${PKI}/new.pub`]: fresh.publicKey,
  [`${PKI}/both.pub`]: old.publicKey + fresh.publicKey,
  [`${PKI}/etcd/same.yaml`]: 'data-dir: /var/lib/etcd\n',
  [`${PKI}/etcd/elsewhere.yaml`]: 'data-dir: /var/lib/etcd/new\n',
  [`${PKI}/etcd/forced.yaml`]: 'data-dir: /var/lib/etcd\nforce-new-cluster: true\n',
};

async function expectRefusal(node: EditedNode, command: () => Promise<unknown>, words: string) {
  const before = node.everything();
  await expect(command()).rejects.toThrow(words);
  expect(node.everything()).toEqual(before);
}

describe('set', () => {
  test.each([
    ['etcd', ['wal-dir=/var/lib/etcd/wal'], 'without its write-ahead log'],
    ['etcd', ['data-dir=/var/lib/etcd/new'], "leave the cluster's data behind"],
    ['etcd', [`config-file=${PKI}/etcd/elsewhere.yaml`], "leave the cluster's data behind"],
    ['etcd', [`config-file=${PKI}/etcd/forced.yaml`], 'drop all its other members'],
    [API_SERVER, ['etcd-prefix=/other'], 'none of the objects'],
    [API_SERVER, ['etcd-servers='], 'another etcd'],
    [API_SERVER, ['etcd-prefix='], 'none of the objects'],
    [API_SERVER, ['etcd-servers=https://192.0.2.99:2379'], 'another etcd'],
    [API_SERVER, ['etcd-servers+=https://192.0.2.99:2379'], 'another etcd'],
    [API_SERVER, ['etcd-servers-overrides=/secrets#https://192.0.2.99:2379'], 'another etcd'],
    [API_SERVER, ['service-cluster-ip-range=10.100.0.0/16'], 'the old range'],
    [API_SERVER, ['service-cluster-ip-range=fd00::/108,10.96.0.0/12'], 'the old range'],
    [API_SERVER, ['api-audiences=sts.example.test'], TOKENS],
    [API_SERVER, ['service-account-issuer=https://id.example.test'], TOKENS],
    [API_SERVER, [`service-account-key-file=${PKI}/new.pub`], TOKENS],
    [API_SERVER, [`service-account-signing-key-file=${PKI}/new.key`], TOKENS],
    ['kube-controller-manager', [`service-account-private-key-file=${PKI}/new.key`], 'will reject'],
  ])('%s %j is refused', async (component, settings, consequence) => {
    const node = editedNode(FILES);
    await expectRefusal(node, () => node.set(component, settings), consequence);
  });

  test.each([
    ['etcd', ['wal-dir=/var/lib/etcd/member/wal']],
    ['etcd', [`config-file=${PKI}/etcd/same.yaml`]],
    [API_SERVER, ['etcd-prefix=registry/']],
    [API_SERVER, ['etcd-servers=https://localhost:2379']],
    [API_SERVER, ['etcd-servers-overrides=/events#https://127.0.0.1:2379']],
    [API_SERVER, ['service-cluster-ip-range=10.96.0.0/12,fd00::/108']],
    [API_SERVER, [`api-audiences=sts.example.test,${ISSUER}`]],
    [API_SERVER, ['api-audiences+=sts.example.test']],
    [API_SERVER, ['service-account-issuer=https://id.example.test', `service-account-issuer=${ISSUER}`]],
    [API_SERVER, [`service-account-key-file=${PKI}/sa.key`]],
    [
      API_SERVER,
      [`service-account-key-file=${PKI}/both.pub`, `service-account-signing-key-file=${PKI}/new.key`],
    ],
    [API_SERVER, [ENCRYPTION]],
  ])('%s %j keeps the effect, and needs no --force', async (component, settings) => {
    const { transaction } = await editedNode(FILES).set(component, settings);
    expect(transaction).toBe('1');
  });

  test("a variable, or a mount over the data, is as good as etcd's flag", async () => {
    const node = editedNode();
    node.write({ '/mnt/empty': { directory: true } });
    await expectRefusal(node, () => node.set('etcd', [], { env: ['ETCD_WAL_DIR=/var/lib/etcd/wal'] }), 'log');
    await expectRefusal(
      node,
      () => node.set('etcd', [], { volume: ['/mnt/empty:/var/lib/etcd/member'] }),
      'data',
    );
  });

  test.each([
    [[], ['ETCD_FORCE_NEW_CLUSTER=true']],
    [['force-new-cluster=true'], []],
  ])('%j %j is for one start, and is not stored even by force', async (settings, env) => {
    const node = editedNode();
    for (const force of [false, true])
      await expectRefusal(node, () => node.set('etcd', settings, { env, force }), 'single start');
  });

  test.each([
    ['the same keys', encryptionConfig(), undefined],
    ['a further key in front', encryptionConfig([aescbc('key2'), aescbc(), IDENTITY]), undefined],
    ['a wildcard that covers Secrets', encryptionConfig([aescbc(), IDENTITY], ['*.*']), undefined],
    ['another key of the same name', encryptionConfig([aescbc('key1', 'other'), IDENTITY]), SECRETS],
    ['the same key under another name', encryptionConfig([aescbc('key2', 'key1'), IDENTITY]), SECRETS],
    ['other resources', encryptionConfig([aescbc(), IDENTITY], ['configmaps']), SECRETS],
    ['no identity', encryptionConfig([aescbc()]), 'not encrypted yet'],
    ['no YAML', 'kind: a\n\tresources: []', `cannot be ruled out, since line 2 of ${PKI}/other.yaml`],
  ])('another encryption config, with %s', async (_, text, refusal) => {
    const node = editedNode({ ...FILES, [`${PKI}/other.yaml`]: text });
    await node.set(API_SERVER, [ENCRYPTION]);
    const change = () => node.set(API_SERVER, [OTHER_FILE]);
    if (refusal) await expectRefusal(node, change, refusal);
    else expect((await change()).transaction).toBe('2');
  });

  test('encryption is not turned on blind, where other control planes may exist', async () => {
    const node = editedNode({ ...FILES, [`${PKI}/other.yaml`]: encryptionConfig([IDENTITY, aescbc()]) });
    node.configure('controlPlaneEndpoint: api.example.test:6443\n');
    await expectRefusal(node, () => node.set(API_SERVER, [ENCRYPTION]), 'the cluster was not read');
    expect((await node.set(API_SERVER, [OTHER_FILE])).transaction).toBe('1');
  });
});

test.each([
  [[], 'ETCD_FORCE_NEW_CLUSTER'],
  [['--force-new-cluster'], undefined],
])('adopt does not store %j %s', async (flags, variable) => {
  const node = editedNode();
  node.editPod('etcd', (_, etcd) => {
    etcd.command.push(...flags);
    if (variable) etcd.env = [{ name: variable, value: 'true' }];
  });
  const before = node.everything();

  const { adopted, exitCode } = await adopt({ ...node.options, clusterWide: true });

  expect([exitCode, adopted]).toMatchObject([3, [{ storedIn: null }]]);
  expect(node.everything()).toEqual(before);
});

test('a stored etcd-prefix that the node lacks is at risk, and apply brings only the rest', async () => {
  const node = editedNode();
  node.configure('apiServer: {extraArgs: [{name: etcd-prefix, value: /other}, {name: v, value: "2"}]}\n');
  expect((await preflight(node.options)).status).toBe('at-risk');

  const { notes, status } = await apply(node.options);

  expect([status, notes]).toEqual(['at-risk', [expect.stringContaining('--etcd-prefix is left as it is')]]);
  expect(node.pod().spec.containers[0].command.join()).toMatch(/^(?!.*etcd-prefix).*--v=2/);
});

test('--prune keeps a prefix and a service range that were set by hand, unless it is forced', async () => {
  const node = editedNode();
  node.addFlag(API_SERVER, '--etcd-prefix=/ours');
  node.edit(manifestOf(API_SERVER), (text) => text.replace('10.96.0.0/12', '10.100.0.0/16'));
  const before = node.everything();

  await apply({ ...node.options, prune: true });
  await apply({ ...node.options, prune: true, force: true });
  expect(node.everything()).toEqual(before);

  await apply({ ...node.options, prune: true, force: true, components: [API_SERVER] });
  expect(node.read(manifestOf(API_SERVER))).not.toMatch(/etcd-prefix|10\.100/);
});

test('a forced prefix is rolled back only by force', async () => {
  const node = editedNode();
  await node.set(API_SERVER, ['etcd-prefix=/ours'], { force: true });
  await expectRefusal(node, () => rollback(node.options), 'none of the objects');

  const { notes } = await rollback({ ...node.options, id: '1', force: true });
  expect(notes).toEqual([expect.stringContaining('--etcd-prefix is changed by --force')]);
});

test('forcing the rollback of one transaction does not drop the encryption of a later one', async () => {
  const node = editedNode(FILES);
  await node.set('kube-scheduler', ['v=4']);
  await node.set(API_SERVER, [ENCRYPTION]);
  await expectRefusal(node, () => rollback({ ...node.options, id: '1', force: true }), SECRETS);
});

test('the rollback of adopted encryption is refused', async () => {
  const node = editedNode(FILES);
  node.addFlag(API_SERVER, `--${ENCRYPTION}`);
  await adopt(node.options);
  await expectRefusal(node, () => rollback(node.options), SECRETS);
});

describe.each([
  ['an emptyDir', { emptyDir: {} }],
  ['a hostPath', { hostPath: { path: '/run/kms', type: 'DirectoryOrCreate' } }],
])('a KMS plugin in a second container, with its socket in %s', (_, source) => {
  function withPlugin() {
    const node = editedNode({ [`${PKI}/enc.yaml`]: encryptionConfig([kms('/run/kms/kms.sock'), IDENTITY]) });
    node.editPod(API_SERVER, (spec, apiServer) => {
      apiServer.command.push(`--${ENCRYPTION}`);
      apiServer.volumeMounts.push({ name: 'kms', mountPath: '/run/kms' });
      const volumeMounts = [{ name: 'kms', mountPath: '/socket' }];
      spec.containers.push({ name: 'kms', image: 'example.test/kms:1', args: ['--key=one'], volumeMounts });
      spec.volumes.push({ name: 'kms', ...source });
    });
    return node;
  }

  test('is kept by --prune, although the flag is stored', async () => {
    const node = withPlugin();
    node.configure(`apiServer: {extraArgs: [{name: encryption-provider-config, value: ${PKI}/enc.yaml}]}\n`);
    const before = node.everything();

    const { notes } = await apply({ ...node.options, prune: true });

    expect(notes).toEqual([expect.stringContaining(SECRETS)]);
    expect(node.everything()).toEqual(before);
  });

  test('keeps a key that a variable names, through --prune', async () => {
    const node = withPlugin();
    const nameKey = (value: string) =>
      node.editPod(API_SERVER, ({ containers }) => (containers[1].env = [{ name: 'KEY_ID', value }]));
    nameKey('old');
    await adopt(node.options);
    nameKey('new');

    const { notes } = await apply({ ...node.options, prune: true });

    expect(notes).toEqual([expect.stringContaining(SECRETS)]);
    expect(node.pod().spec.containers[1].env).toEqual([{ name: 'KEY_ID', value: 'new' }]);
  });

  test('is adopted together with the flag', async () => {
    const node = withPlugin();

    const { adopted } = await adopt({ ...node.options, clusterWide: true });

    for (const name of ['--encryption-provider-config', 'container kms'])
      expect(adopted).toContainEqual(expect.objectContaining({ name, storedIn: PATCHES }));
  });
});

test('encryption that only a patch holds is at risk, and an error once it has been dropped', async () => {
  const node = editedNode({ [`${PKI}/enc.yaml`]: encryptionConfig() });
  const stock = node.read(manifestOf(API_SERVER));
  await node.set(API_SERVER, [ENCRYPTION], { local: true });
  expect((await preflight(node.options)).status).toBe('at-risk');

  node.write({ [manifestOf(API_SERVER)]: stock });
  expect((await preflight(node.options)).findings[0]).toMatchObject({
    severity: 'error',
    message: expect.stringMatching(/^kube-apiserver cannot read encrypted Secrets/),
  });

  expect((await apply(node.options)).status).toBe('at-risk');
});

test('stored encryption that the node lacks is at risk', async () => {
  const node = editedNode({ [`${PKI}/enc.yaml`]: encryptionConfig() });
  node.configure(`apiServer: {extraArgs: [{name: encryption-provider-config, value: ${PKI}/enc.yaml}]}\n`);
  expect((await preflight(node.options)).status).toBe('at-risk');
});

test('encryption by hand is at risk on a release whose defaults are not known', async () => {
  const node = editedNode({ [`${PKI}/enc.yaml`]: encryptionConfig() });
  node.edit(manifestOf(API_SERVER), (text) => text.replace(':v1.34.3', ':v1.45.0'));
  node.addFlag(API_SERVER, `--${ENCRYPTION}`);
  expect((await preflight(node.options)).findings).toContainEqual(
    expect.objectContaining({ severity: 'at-risk', detail: SECRETS }),
  );
});

describe('a change by a detour is refused', () => {
  test('a variable that a flag takes in', async () => {
    const node = editedNode();
    node.editPod(API_SERVER, (_, container) => {
      container.command.push('--etcd-prefix=$(PREFIX)');
      container.env = [{ name: 'PREFIX', value: '/registry' }];
    });
    await expectRefusal(
      node,
      () => node.set(API_SERVER, [], { env: ['PREFIX=/other'] }),
      'none of the objects',
    );
  });

  test("a mount over etcd's database file", async () => {
    const node = editedNode({ '/srv/db': '' });
    const volume = ['/srv/db:/var/lib/etcd/member/snap/db'];
    await expectRefusal(node, () => node.set('etcd', [], { volume }), "leave the cluster's data behind");
  });
});

describe('an etcd that any restart would harm', () => {
  const forced: Parameters<EditedNode['editPod']>[1] = (_, { command }) =>
    command.push('--force-new-cluster');

  test.each<[string, typeof forced, string]>([
    ['with force-new-cluster', forced, 'drop all its other members'],
    ['with its data on no volume', (_, { command }) => command.push('--data-dir=/data'), 'data behind'],
    [
      'with its data in an emptyDir',
      (spec) => (spec.volumes[1] = { name: 'etcd-data', emptyDir: {} }),
      'data behind',
    ],
  ])('is not restarted %s', async (_, edit, consequence) => {
    const node = editedNode();
    node.editPod('etcd', edit);

    await expectRefusal(node, () => node.set('etcd', ['snapshot-count=5000']), consequence);
    expect((await node.set('kube-scheduler', ['v=4'])).transaction).toBe('1');
  });

  test('is restarted to take force-new-cluster away', async () => {
    const node = editedNode();
    node.editPod('etcd', forced);

    await node.unset('etcd', ['force-new-cluster']);

    expect(node.read(manifestOf('etcd'))).not.toContain('force-new-cluster');
  });
});

describe("etcd's quota", () => {
  const DATABASE = '/var/lib/etcd/member/snap/db';
  function nodeWithDatabase(bytes: number) {
    const node = editedNode({ [DATABASE]: '' });
    truncateSync(node.root + DATABASE, bytes);
    return node;
  }

  test('may be lowered, but not to the size of the database', async () => {
    const node = nodeWithDatabase(20_000);
    await expectRefusal(node, () => node.set('etcd', ['quota-backend-bytes=8192']), 'alarm disarm');
    expect((await node.set('etcd', ['quota-backend-bytes=1000000'])).transaction).toBe('1');
  });

  test('stays if the database has outgrown the default', async () => {
    const node = nodeWithDatabase(3 * 1024 ** 3);
    await node.set('etcd', ['quota-backend-bytes=8589934592']);
    await expect(node.unset('etcd', ['quota-backend-bytes'])).rejects.toThrow('alarm disarm');
  });
});

test("etcd's data is not made read-only", async () => {
  const node = editedNode({ '/var/lib/etcd/member/snap/db': '' });
  const more = { volume: ['/var/lib/etcd:/var/lib/etcd:ro'], ignore: [] };
  await expectRefusal(node, () => node.set('etcd', [], more), 'its mount is read-only');
});

test('adopt leaves out the removal of the service range, and stores the other edits', async () => {
  const node = editedNode();
  node.edit(manifestOf(API_SERVER), (text) => text.replace(/--service-cluster-ip-range.*/, '--v=4'));

  const { adopted, exitCode } = await adopt(node.options);

  expect(adopted).toMatchObject([
    { name: '--v', storedIn: node.config },
    { name: '--service-cluster-ip-range', storedIn: null, reason: expect.stringContaining('the old range') },
  ]);
  expect([exitCode, node.patches()]).toEqual([3, '']);
});
