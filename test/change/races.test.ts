import { execFile, spawnSync } from 'node:child_process';
import { appendFileSync, readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { repair, rollback } from '../../src';
import { withLock } from '../../src/change/lock';
import type { Change } from '../../src/change/plan';
import { Transaction } from '../../src/change/transaction';
import { openHost } from '../../src/host/open';
import { listTransactions } from '../../src/commands/rollback';
import { COMMAND } from '../support/command';
import { KUBELET_CONFIG, MANIFEST, sampleNode, STATE_DIR, VAR_DIR } from '../support/sample-node';
import { busyNode } from './busy-node';

const LOCK = `${STATE_DIR}/lock`;

// No real writer can be made to strike at an exact moment: here, just after our new text has been synced.
let afterSync: (() => void) | undefined;
jest.mock('node:fs', () => {
  const fs = jest.requireActual('node:fs');
  const fsyncSync = (descriptor: number) => {
    fs.fsyncSync(descriptor);
    afterSync?.();
  };
  return { ...fs, fsyncSync };
});
afterEach(() => (afterSync = undefined));

function whenStagedIn(directory: string, write: () => void, times = 1) {
  afterSync = () => {
    if (readdirSync(directory).some((name) => name.startsWith('.kubeadm-patcher.')) && times-- > 0) write();
  };
}

test('ten repairs at once all succeed, and make one transaction', async () => {
  const [node, alone] = [busyNode(), busyNode()];
  const original = node.everything();
  await repair(alone.repairOptions);
  const start = () => promisify(execFile)(process.execPath, [COMMAND, 'repair', ...node.repairFlags]);
  await Promise.all(Array.from({ length: 10 }, start));
  expect(node.everything()).toEqual(alone.everything());
  expect(listTransactions(node.options)).toMatchObject([{ id: '1', state: 'applied' }]);
  expect(readdirSync(node.root + LOCK)).toEqual([]);
  await rollback(node.options);
  expect(node.everything()).toEqual(original);
});

test('a repair waits for the holder of the lock', async () => {
  const node = sampleNode();
  const original = node.tree();
  let waiting: Promise<unknown> | undefined;
  await withLock(openHost(node.options), jest.fn(), async () => {
    await new Promise((onProgress) => (waiting = repair({ ...node.options, onProgress }).then(onProgress)));
    expect(node.tree()).toEqual(original);
  });
  await waiting;
  expect(node.read(MANIFEST)).toContain(VAR_DIR);
});

test('the lock of a process that has ended, or of an earlier boot, is cleared; other files there are not', async () => {
  const ended = spawnSync('true').pid;
  const node = sampleNode({
    [`${LOCK}/${ended}-00000000.1-0`]: '',
    [`${LOCK}/${process.pid}-00000000.1-0`]: '',
    [`${LOCK}/notes/a`]: 'mine',
  });
  expect((await repair(node.options)).transaction).toBe('1');
  expect(readdirSync(node.root + LOCK)).toEqual(['notes']);
});

describe('a writer between our read and our write', () => {
  test('keeps its edit, through the repair and its rollback', async () => {
    const node = sampleNode();
    const original = node.tree();
    whenStagedIn(`${node.root}/etc/kubernetes/manifests`, () =>
      appendFileSync(node.root + MANIFEST, '# theirs\n'),
    );
    expect((await repair(node.options)).exitCode).toBe(0);
    expect(node.read(MANIFEST)).toMatch(new RegExp(`${VAR_DIR}[^]*# theirs\n$`));
    await rollback(node.options);
    expect(node.tree()).toEqual({ ...original, [MANIFEST]: `${original[MANIFEST]}# theirs\n` });
  });

  test('that never stops makes the repair give up, and undo the rest', async () => {
    const node = sampleNode();
    const original = node.tree();
    const write = jest.fn(() => appendFileSync(node.root + MANIFEST, '#\n'));
    whenStagedIn(`${node.root}/etc/kubernetes/manifests`, write, Infinity);
    await expect(repair(node.options)).rejects.toMatchObject({ code: 'changed-meanwhile' });
    expect(node.tree()).toEqual({
      ...original,
      [MANIFEST]: original[MANIFEST] + '#\n'.repeat(write.mock.calls.length),
    });
  });

  test('keeps a CNI plugin that it has installed', async () => {
    const node = busyNode({ '/var/lib/cni/bin': { directory: true } });
    whenStagedIn(`${node.root}/var/lib/cni/bin`, () => node.write({ '/var/lib/cni/bin/bridge': 'newer' }));
    await repair(node.repairOptions);
    expect([node.read('/var/lib/cni/bin/bridge'), node.read('/var/lib/cni/bin/loopback')]).toEqual([
      'newer',
      'loopback',
    ]);
  });

  test('stops a rollback, which puts back what it had undone', async () => {
    const node = sampleNode();
    await repair(node.options);
    const fixed = node.tree();
    whenStagedIn(`${node.root}/var/lib/kubelet`, () =>
      appendFileSync(node.root + KUBELET_CONFIG, '# theirs\n'),
    );
    await expect(rollback(node.options)).rejects.toMatchObject({ code: 'changed-meanwhile' });
    expect(node.tree()).toEqual({ ...fixed, [KUBELET_CONFIG]: `${fixed[KUBELET_CONFIG]}# theirs\n` });
  });
});

describe('a pod that does not come back', () => {
  async function change(wasHealthy: boolean) {
    const node = sampleNode();
    const waitPolicy = { timeout: 1, onProgress: jest.fn() };
    const transaction = new Transaction({ host: openHost(node.options), command: 'repair', waitPolicy });
    const baseline = {
      wasHealthy,
      whyNotReplaced: async () => 'it crashes',
      whyNotRestored: async () => undefined,
      hasServed: () => false,
      whyHopeless: () => undefined,
      evidence: () => undefined,
    };
    const changes: Change[] = [{ kind: 'mkdir', path: VAR_DIR }];
    const check = { subject: 'the pod', observe: async () => baseline };
    return { node, transaction, done: transaction.carryOut([{ changes, check }], [], undefined) };
  }

  test('undoes the change if it was healthy', async () => {
    const { node, transaction, done } = await change(true);
    expect(await done.catch((error) => transaction.abort(error))).toMatchObject({ code: 'unhealthy' });
    expect(node.tree()).not.toHaveProperty([VAR_DIR]);
    expect(listTransactions(node.options)).toMatchObject([{ state: 'undone' }]);
  });

  test('leaves the change if it was not', async () => {
    const { node, transaction, done } = await change(false);
    await done;
    expect(transaction.stillUnhealthy).toEqual([{ subject: 'the pod', reason: 'it crashes' }]);
    expect(node.tree()).toHaveProperty([VAR_DIR]);
  });
});
