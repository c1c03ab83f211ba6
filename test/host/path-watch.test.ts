import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PathWatch } from '../../src/host/path-watch';
import { temporaryDirectory } from '../support/files';
import type { Tree } from '../support/files';

const [POD, CONFIG] = ['etc/manifests/pod.yaml', 'var/kubelet/config.yaml'];
const STOCK = { [POD]: 'a', [CONFIG]: 'a' };

type Change = (at: (path: string) => string) => void;

const writing =
  (path: string): Change =>
  (at) => {
    fs.mkdirSync(join(at(path), '..'), { recursive: true });
    fs.writeFileSync(at(path), 'b');
  };
const moving =
  (from: string, to: string): Change =>
  (at) =>
    fs.renameSync(at(from), at(to));

/** The change is made before the wait begins, as it is while a repair runs. */
async function isWokenBy(tree: Tree, change: Change, patience = 5_000): Promise<boolean> {
  const top = temporaryDirectory(tree);
  const watch = new PathWatch([join(top, 'etc/manifests'), join(top, CONFIG)]);
  try {
    change((path) => join(top, path));
    return await Promise.race([
      watch.changed(60_000).then(() => true),
      sleep(patience, false, { ref: false }),
    ]);
  } finally {
    watch.close();
  }
}

test.each<[string, Tree, Change]>([
  ['a manifest is written in place', STOCK, writing(POD)],
  ['a manifest is added', STOCK, writing('etc/manifests/new.yaml')],
  ['a manifest is moved away', STOCK, moving(POD, 'pod.yaml')],
  ['the config is replaced', { ...STOCK, new: 'b' }, moving('new', CONFIG)],
  ['the config is created', { 'var/kubelet/other': '' }, writing(CONFIG)],
  ['the directories are created', {}, writing(POD)],
  ['a directory further up is moved away', STOCK, moving('etc', 'old')],
  ["a linked manifest's target is written", { [POD]: { link: '../../real' }, real: 'a' }, writing('real')],
  [
    "a dangling link's target is created",
    { 'var/kubelet': { link: '../data/k' } },
    writing('data/k/config.yaml'),
  ],
])('the wait ends when %s', async (_, tree, change) => {
  expect(await isWokenBy(tree, change)).toBe(true);
});

test('neither a file beside the config nor a reading ends the wait', async () => {
  const change: Change = (at) => {
    writing('var/kubelet/cpu_manager_state')(at);
    for (const path of [POD, CONFIG]) fs.readFileSync(at(path));
  };
  expect(await isWokenBy(STOCK, change, 300)).toBe(false);
});

test('without inotify watches, the wait is short', async () => {
  const refusal = jest.spyOn(fs, 'watch').mockImplementation(() => {
    throw Object.assign(new Error('no watches left'), { code: 'ENOSPC', errno: -28, syscall: 'watch' });
  });
  try {
    expect(await isWokenBy(STOCK, () => undefined)).toBe(true);
  } finally {
    refusal.mockRestore();
  }
});
