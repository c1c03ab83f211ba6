import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { repair, rollback } from '../../src';
import { listTransactions } from '../../src/commands/rollback';
import { CHECKOUT } from '../support/command';
import { fixture, readTree } from '../support/files';
import type { Tree } from '../support/files';
import { sampleNode, STATE_DIR } from '../support/sample-node';
import { busyNode, JOURNAL, KUBEADM_CONFIG } from './busy-node';

const FIRST = `${JOURNAL}/000001.json`;

test('only its owner can read the journal, whatever the umask', async () => {
  const node = busyNode();
  const umask = process.umask(0);
  await repair(node.repairOptions).finally(() => process.umask(umask));
  const modes = Object.entries(readTree(node.root)).map(([path, entry]) => [path, entry.slice(0, 3)]);
  expect(Object.fromEntries(modes)).toMatchObject({
    [STATE_DIR]: '700',
    [JOURNAL]: '700',
    [`${STATE_DIR}/strays`]: '700',
    [FIRST]: '600',
  });
});

test('a journal directory that others could write to is closed', async () => {
  const node = sampleNode({ [JOURNAL]: { directory: true } });
  for (const path of [STATE_DIR, JOURNAL]) chmodSync(node.root + path, 0o777);
  await repair(node.options);
  expect([STATE_DIR, JOURNAL].map((path) => statSync(node.root + path).mode & 0o777)).toEqual([0o700, 0o700]);
});

test.each([STATE_DIR, JOURNAL])('a file in place of %s is named', async (file) => {
  const failure = repair(sampleNode({ [file]: '' }).options);
  await expect(failure).rejects.toMatchObject({ remedy: expect.stringMatching(/^(Move|Remove)/) });
});

describe('credentials', () => {
  const TOKEN = 'x7k2m9.q4w8e1r5t9y3u7i0';
  const KEY = 'c0ffee15'.repeat(8);
  const config = KUBEADM_CONFIG.replace(
    'nodeRegistration:',
    `bootstrapTokens:\n- token: ${TOKEN}\ncertificateKey: "${KEY}"\nnodeRegistration:`,
  );

  test('stay out of the journal, even on a line that is edited, and are still there after a rollback', async () => {
    const flags = `KUBELET_EXTRA_ARGS=--token=${TOKEN} --volume-plugin-dir=/usr/libexec/drivers --password=hunter2\n`;
    const node = busyNode({ '/etc/default/kubelet': `PROXY=s3cr3t\n${flags}` }, config);
    const original = node.everything();
    await repair(node.repairOptions);
    expect(node.read(FIRST)).toContain('/etc/default/kubelet');
    for (const secret of [TOKEN, KEY, 'hunter2', 's3cr3t']) expect(node.read(FIRST)).not.toContain(secret);
    await rollback(node.options);
    expect(node.everything()).toEqual(original);
  });

  test('that have been replaced since cannot be restored, and nothing is', async () => {
    const node = busyNode({}, config);
    await repair(node.repairOptions);
    writeFileSync(node.config, readFileSync(node.config, 'utf8').replace(KEY, 'ab'.repeat(32)));
    const rotated = node.everything();
    await expect(rollback({ ...node.options, force: true })).rejects.toThrow('keeps no credentials');
    expect(node.everything()).toEqual(rotated);
  });
});

describe('bounds', () => {
  const entry = (id: number, command = 'repair') =>
    JSON.stringify({ version: 1, id: `${id}`, time: '', command, state: 'applied', steps: [] });
  const journalOf = (count: number, command?: string): Tree =>
    Object.fromEntries(
      Array.from({ length: count }, (_, index) => [
        `${JOURNAL}/${String(index + 1).padStart(6, '0')}.json`,
        entry(index + 1, command),
      ]),
    );

  test('the latest 50 entries are kept, and no other file is touched', async () => {
    const node = sampleNode({ ...journalOf(60), [`${JOURNAL}/notes.txt`]: 'mine' });
    await repair(node.options);
    const names = readdirSync(node.root + JOURNAL).sort();
    expect([names.length, names[0], ...names.slice(-2)]).toEqual([
      51,
      '000012.json',
      '000061.json',
      'notes.txt',
    ]);
  });

  test('the oldest go once they pass 64 MiB', async () => {
    const node = sampleNode(journalOf(3, 'x'.repeat(22 * 2 ** 20)));
    await repair(node.options);
    expect(readdirSync(node.root + JOURNAL).sort()).toEqual(['000002.json', '000003.json', '000004.json']);
  });
});

describe('a damaged entry is reported, and blocks neither a repair nor its rollback', () => {
  const withSteps = (...steps: object[]) =>
    JSON.stringify({ version: 1, id: '1', time: '', command: 'repair', state: 'started', steps });
  test.each<[string, Tree[string]]>([
    ['empty', ''],
    ['cut short', '{"version": 1, "id": "1", "st'],
    ['not text', Buffer.from([0, 255, 254, 0])],
    ['null', 'null'],
    ['with an unknown step', withSteps({ kind: 'format' })],
    ['with a path that climbs', withSteps({ kind: 'mkdir', path: '/..' })],
    ['from a newer release', '{"version": 2}'],
    ['a directory', { directory: true }],
    ['a link loop', { link: '000001.json' }],
    ['a FIFO', null],
  ])('%s', async (_, content) => {
    const node = sampleNode({ [JOURNAL]: { directory: true }, [FIRST]: content });
    if (content === null) execFileSync('mkfifo', [node.root + FIRST]);
    const original = node.tree();
    expect(await repair(node.options)).toMatchObject({
      exitCode: 0,
      transaction: '2',
      findings: [{ rule: 'journal', severity: 'warning', location: { file: FIRST } }],
    });
    expect(listTransactions(node.options).map(({ state }) => state)).toEqual(['damaged', 'applied']);
    await rollback(node.options);
    expect(node.tree()).toEqual(original);
    await expect(rollback(node.options)).rejects.toMatchObject({ location: { file: FIRST } });
  });
});

test.each<[string, Tree]>([
  ['the state directory is a file', { [STATE_DIR]: 'text' }],
  ['the journal is a file', { [JOURNAL]: 'text' }],
  ['the lock is a file', { [`${STATE_DIR}/lock`]: 'text' }],
  ['the journal is a link loop', { [JOURNAL]: { link: 'journal' } }],
])('nothing is changed without a journal: %s', async (_, files) => {
  const node = sampleNode(files);
  const original = node.tree();
  await expect(repair(node.options)).rejects.toMatchObject({
    name: 'PatcherError',
    location: { file: expect.stringContaining(STATE_DIR) },
  });
  expect(node.tree()).toEqual(original);
});

test('a journal of version 1, as the first release wrote it, is rolled back', async () => {
  const node = sampleNode();
  const lay = (part: string) =>
    cpSync(join(CHECKOUT, 'fixtures/journal-v1', part), node.root, { recursive: true });
  lay('before');
  // Git keeps neither owners nor modes.
  const texts = () =>
    Object.entries(readTree(node.root, [STATE_DIR, '/data'])).flatMap(([path, entry]) =>
      entry.includes(' ') ? [[path, entry.slice(4)]] : [],
    );
  const original = texts();
  node.write({ '/etc/kubernetes/manifests/kube-controller-manager.yaml.bak': null });
  lay('after');
  const entry = fixture(`journal-v1/after${FIRST}`);
  node.write({
    [FIRST]: entry
      .replaceAll('"uid": 0', `"uid": ${process.getuid!()}`)
      .replaceAll('"gid": 0', `"gid": ${process.getgid!()}`),
  });
  expect(texts()).not.toEqual(original);
  await rollback(node.options);
  expect(texts()).toEqual(original);
  expect(node.tree()['/etc/kubeadm.yaml']).toMatch(/^600 /);
});
