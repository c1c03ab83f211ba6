import { cpSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { repair, rollback } from '../../src';
import { listTransactions } from '../../src/commands/rollback';
import { fixture, readTree, temporaryDirectory } from '../support/files';
import {
  KUBELET_CONFIG,
  MANIFEST,
  OPT_DIR,
  sampleNode,
  STATE_DIR,
  VAR_DIR,
  WRITABLE,
} from '../support/sample-node';
import { BROKEN_MANIFEST, busyNode, KUBEADM_CONFIG, STRAY } from './busy-node';

test('whatever the node and the desired values, a second repair is empty and rollback is the inverse of the first', async () => {
  const saved = (text: string) =>
    fc.record({
      mode: fc.constantFrom(0o600, 0o640, 0o644, 0o755),
      text: fc
        .tuple(
          fc.constantFrom('', '\ufeff', '# café\n', '---\n'),
          fc.constantFrom('\n', '\r\n'),
          fc.boolean(),
        )
        .map(([head, end, isCut]) => (head + (isCut ? text.trimEnd() : text)).replaceAll('\n', end)),
    });
  const maybe = <T>(...values: T[]) => fc.constantFrom(undefined, ...values);
  const arbitrary = fc.record({
    manifest: saved(BROKEN_MANIFEST),
    stray: fc.option(saved(BROKEN_MANIFEST)),
    kubelet: saved(fixture(`coreos-node/root${KUBELET_CONFIG}`)),
    config: saved(KUBEADM_CONFIG),
    extraArgs: fc.constantFrom('', '--volume-plugin-dir=/usr/libexec/drivers', '"--v=2 --node-ip=192.0.2.9"'),
    desired: fc.record({
      flexVolumeDir: maybe(OPT_DIR, '/var/lib/flex/é'),
      cniBinDir: maybe('/var/lib/cni/bin'),
      cniConfDir: maybe('/etc/kubernetes/cni/net.d'),
      nodeIp: maybe('192.0.2.10'),
    }),
  });
  const property = fc.asyncProperty(
    arbitrary,
    async ({ manifest, stray, kubelet, config, extraArgs, desired }) => {
      const files = {
        [MANIFEST]: manifest,
        [STRAY]: stray,
        [KUBELET_CONFIG]: kubelet,
        '/etc/default/kubelet': `KUBELET_EXTRA_ARGS=${extraArgs}\n`,
      };
      const node = busyNode(files, config.text);
      const options = { ...node.options, config: node.config, ...desired };
      const original = node.everything();
      expect((await repair(options)).transaction).toBe('1');
      const fixed = readTree(node.directory);
      expect((await repair(options)).changes).toEqual([]);
      expect(readTree(node.directory)).toEqual(fixed);
      await rollback(node.options);
      expect(node.everything()).toEqual(original);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 40) });
}, 600_000);

test('transactions are undone latest first, and only once', async () => {
  const node = sampleNode();
  const original = node.tree();
  await repair(node.options);
  const first = node.tree();
  await repair({ ...node.options, flexVolumeDir: OPT_DIR });
  await expect(rollback({ ...node.options, id: '1' })).rejects.toMatchObject({ code: 'changed-meanwhile' });
  expect((await rollback(node.options)).transaction).toBe('2');
  expect(node.tree()).toEqual(first);
  expect((await rollback(node.options)).transaction).toBe('1');
  expect(node.tree()).toEqual(original);
  for (const id of [undefined, '1', '7'])
    await expect(rollback({ ...node.options, id })).rejects.toMatchObject({ code: 'usage' });
});

test('a file that has changed since stops the whole rollback, unless it is forced', async () => {
  const node = sampleNode();
  const original = node.tree();
  await repair(node.options);
  node.write({ [KUBELET_CONFIG]: `${node.read(KUBELET_CONFIG)}maxPods: 50\n` });
  const edited = node.tree();
  await expect(rollback(node.options)).rejects.toMatchObject({
    code: 'changed-meanwhile',
    location: { file: KUBELET_CONFIG },
  });
  expect(node.tree()).toEqual(edited);
  await rollback({ ...node.options, force: true });
  expect(node.tree()).toEqual(original);
});

test('a forced rollback brings back a file whose directory is gone', async () => {
  const node = busyNode();
  await repair(node.options);
  node.write({ '/etc/kubernetes/manifests': null });
  await rollback({ ...node.options, force: true });
  expect([node.read(MANIFEST), node.read(STRAY)]).toEqual([BROKEN_MANIFEST, BROKEN_MANIFEST]);
});

test('not even a forced rollback restores another Kubernetes version', async () => {
  const node = sampleNode();
  await repair(node.options);
  node.write({ [MANIFEST]: node.read(MANIFEST).replace(':v1.34.3', ':v1.35.0') });
  const upgraded = node.tree();
  await expect(rollback({ ...node.options, force: true })).rejects.toThrow(/v1\.35\.0.*v1\.34\.3/);
  expect(node.tree()).toEqual(upgraded);
});

describe('a stray copy of an older version', () => {
  const files = { [STRAY]: BROKEN_MANIFEST.replace(':v1.34.3', ':v1.33.4') };

  test('goes back beside the manifest that it was found with', async () => {
    const node = sampleNode(files);
    const original = node.tree();
    await repair(node.options);
    expect(node.tree()).not.toHaveProperty([STRAY]);
    await rollback(node.options);
    expect(node.tree()).toEqual(original);
  });

  test('does not go back once that has been upgraded', async () => {
    const node = sampleNode(files);
    await repair({ ...node.options, ignore: ['flex-volume-dir'] });
    node.write({ [MANIFEST]: BROKEN_MANIFEST.replace(':v1.34.3', ':v1.35.0') });
    await expect(rollback({ ...node.options, force: true })).rejects.toThrow(/v1\.35\.0.*v1\.33\.4/);
  });
});

test('what was installed since is kept', async () => {
  const node = busyNode();
  await repair(node.repairOptions);
  node.write({ '/var/lib/cni/bin/bridge': 'newer', [`${VAR_DIR}/vendor~driver/driver`]: 'driver' });
  const { changes } = await rollback(node.options);
  expect(Object.keys(readTree(`${node.root}/var/lib/cni/bin`))).toEqual(['/bridge']);
  expect(node.read(`${VAR_DIR}/vendor~driver/driver`)).toBe('driver');
  expect(changes.filter(({ kind }) => kind === 'rmdir')).toEqual([]);
});

test("a move of the kubelet's data is undone only by force once the kubelet has written there", async () => {
  const node = sampleNode({}, WRITABLE);
  await repair({ ...node.options, kubeletRootDir: '/data/kubelet' });
  // Past the granularity of the filesystem's clock.
  await new Promise((resolve) => setTimeout(resolve, 50));
  node.write({ '/data/kubelet/pods/a': 'data' });
  await expect(rollback(node.options)).rejects.toThrow('would be left behind');
  await rollback({ ...node.options, force: true });
  expect(node.read('/data/kubelet/pods/a')).toBe('data');
});

describe('when the disk has been mounted elsewhere since', () => {
  test('a --config on that disk is restored there', async () => {
    const node = sampleNode({ '/etc/kubeadm.yaml': KUBEADM_CONFIG });
    const original = node.tree();
    await repair({ ...node.options, config: `${node.root}/etc/kubeadm.yaml` });
    const root = join(temporaryDirectory(), 'rescued');
    renameSync(node.root, root);
    await rollback({ ...node.options, root });
    expect(readTree(root, [STATE_DIR])).toEqual(original);
  });

  test('a --config outside it is left alone, even by force', async () => {
    const node = busyNode();
    await repair(node.repairOptions);
    const fixed = readFileSync(node.config, 'utf8');
    const root = temporaryDirectory();
    cpSync(node.root, root, { recursive: true });
    const { notes } = await rollback({ ...node.options, root, force: true });
    expect(readFileSync(node.config, 'utf8')).toBe(fixed);
    expect(notes).toEqual([expect.stringContaining(node.config)]);
  });
});

describe('an interrupted transaction', () => {
  async function interrupted() {
    const node = sampleNode();
    await repair(node.options);
    const entry = `${node.root}${STATE_DIR}/journal/000001.json`;
    writeFileSync(entry, readFileSync(entry, 'utf8').replace('"applied"', '"started"'));
    return node;
  }

  test('is closed by the next repair', async () => {
    const node = await interrupted();
    await repair(node.options);
    expect(listTransactions(node.options).map(({ state }) => state)).toEqual(['applied']);
  });

  test('whose files kubeadm has rewritten does not keep the next from being undone', async () => {
    const node = await interrupted();
    node.write({ [MANIFEST]: BROKEN_MANIFEST.replace(':v1.34.3', ':v1.34.4') });
    const upgraded = node.tree();
    await repair(node.options);
    await rollback(node.options);
    expect(node.tree()).toEqual(upgraded);
  });
});
