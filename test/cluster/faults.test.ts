// The real command under strace, which kills it or fails a system call at each point where it changes a file.
// Every point is tried with one of the four faults; with FAULTS=all, with each of them.
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { adopt, apply, patch, repair, rollback, set } from '../../src';
import { listTransactions } from '../../src/commands/rollback';
import { manifestOf, writtenNode } from '../adopt/node';
import { BROKEN_MANIFEST, busyNode, KUBEADM_CONFIG, STRAY } from '../change/busy-node';
import { COMMAND } from '../support/command';
import { readTree, temporaryDirectory } from '../support/files';
import { MANIFEST, sampleNode, STATE_DIR, WRITABLE } from '../support/sample-node';

const CALLS = 'write,fsync,rename,unlink,mkdir,rmdir,fchmod';
const FAULTS = ['signal=KILL', 'error=ENOSPC', 'error=EROFS', 'error=EIO'];
const STAGED = /^\.kubeadm-patcher\.\d+\.\d+$/;

type Files = Record<string, string>;

interface Scenario {
  directory: string;
  args: string[];
  /** What is compared. */
  files: () => Files;
  /** Each is tried on what the fault left, and must succeed. */
  recoveries: ((before: Files, after: Files) => Promise<void>)[];
}

/**
 * The calls of Node's main thread, which does all the writing. Each is numbered among those of its name.
 * In `injection`, <pid> stands for the command's process id, which under -D is the shell's.
 */
function traced(args: string[], injection: string[] = []) {
  const log = join(temporaryDirectory(), 'trace');
  const strace = ['strace', '-D', '-y', '-o', log, '-e', `trace=${CALLS}`, ...injection];
  const words = [...strace, process.execPath, COMMAND, ...args];
  const result = spawnSync('bash', ['-c', 'exec "${@/<pid>/$$}"', 'bash', ...words], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: 120_000,
  });
  if (result.status === 127) throw new Error('These tests need strace (apt-get install strace).');
  const counts = new Map<string, number>();
  const calls = [...readFileSync(log, 'utf8').matchAll(/^(\w+)\(.*/gm)].map(([line, name = '']) => {
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return { name, number: counts.get(name), line };
  });
  return { ...result, calls };
}

function keep(directory: string) {
  const copy = temporaryDirectory();
  execFileSync('cp', ['-a', `${directory}/.`, copy]);
  return () => {
    rmSync(directory, { recursive: true });
    execFileSync('cp', ['-a', copy, directory]);
  };
}

const without = (files: Files, pattern: RegExp) =>
  Object.fromEntries(Object.entries(files).filter(([path]) => !pattern.test(basename(path))));

async function sweep(name: string, { directory, args, files, recoveries }: Scenario) {
  const reset = keep(directory);
  const before = files();
  const clean = traced(args);
  const after = files();
  expect(clean.status).toBe(0);
  expect(after).not.toEqual(before);
  const isOurs = ({ line }: { line: string }) => /^\w+\(("|\d+<)\//.test(line) && line.includes(directory);
  const points = clean.calls.filter((call) => isOurs(call) && !call.line.includes('ENOENT'));
  expect(points.length).toBeGreaterThan(8);

  const suffer = (point: (typeof points)[number], fault: string) => {
    // Node also writes to its own pipes, and not always equally often, so a write is found by its file.
    const file = /^write\(\d+<(.*?)>/.exec(point.line)?.[1]?.replace(`.${clean.pid}.`, '.<pid>.');
    const injection = ['-e', `inject=${point.name}:${fault}:when=${file ? 1 : point.number}`];
    const { status, signal, stderr, calls } = traced(args, [...injection, ...(file ? ['-P', file] : [])]);
    expect(calls.find(({ line }) => /\(INJECTED\)$|= \?$/.test(line))?.line).toContain(directory);
    const left = files();
    if (fault === 'signal=KILL') {
      expect(signal).toBe('SIGKILL');
      const visible = without(left, STAGED);
      for (const path of Object.keys({ ...before, ...visible }))
        expect([path, visible[path]]).toEqual([
          path,
          visible[path] === before[path] ? before[path] : after[path],
        ]);
    } else if (status === 0) {
      // Only giving up the lock may fail unnoticed.
      expect(point.line).toMatch(/^unlink.*\/lock\//);
      expect(left).toEqual(after);
    } else {
      expect(stderr).toContain(`(${fault.slice('error='.length)})`);
      expect(stderr).not.toMatch(/^\s+at |This is a bug/m);
      expect(status).toBe(2);
      expect(left).toEqual(before);
    }
  };

  const trials = points.flatMap((point, index) => {
    const sampled = [FAULTS[index % 2 === 0 ? 0 : 1 + (index % 3)]!];
    return (process.env.FAULTS === 'all' ? FAULTS : sampled).map((fault) => ({ point, fault }));
  });
  for (const { point, fault } of trials) {
    // The fault is staged anew for each: a copy of what it left would have other change times.
    for (const recover of recoveries) {
      try {
        reset();
        suffer(point, fault);
        await recover(before, after);
      } catch (error) {
        throw new Error(`after ${fault} at ${point.line}\n${String(error)}`, { cause: error });
      }
    }
  }
  process.stderr.write(`${name}: ${points.length} points, ${trials.length} faults\n`);
}

async function undoAll(options: { root: string; mountinfo: string }) {
  for (const { state } of listTransactions(options))
    if (state !== 'undone') expect((await rollback(options)).exitCode).toBe(0);
}

test('a repair survives a fault at any point', async () => {
  const node = busyNode();
  await sweep('repair', {
    directory: node.directory,
    args: ['repair', ...node.repairFlags],
    files: node.everything,
    recoveries: [
      async (before, after) => {
        expect((await repair(node.repairOptions)).exitCode).toBe(0);
        expect(node.everything()).toEqual(after);
        await rollback(node.options);
        expect(node.everything()).toEqual(before);
      },
      async (before) => {
        await undoAll(node.options);
        expect(node.everything()).toEqual(before);
      },
    ],
  });
});

test("a move of the kubelet's data survives a fault at any point", async () => {
  const node = sampleNode(
    { '/var/lib/kubelet/pki/kubelet.key': { text: 'key', mode: 0o600 }, '/data': { directory: true } },
    WRITABLE,
  );
  // The copy is never deleted, so it is judged apart.
  const files = () => readTree(node.root, [STATE_DIR, '/data/kubelet']);
  const data = readTree(`${node.root}/var/lib/kubelet`);
  await sweep('move', {
    directory: node.directory,
    args: ['repair', ...node.flags, '--kubelet-root-dir', '/data/kubelet'],
    files,
    recoveries: [
      async (before, after) => {
        expect((await repair({ ...node.options, kubeletRootDir: '/data/kubelet' })).exitCode).toBe(0);
        expect(files()).toEqual(after);
        expect(readTree(`${node.root}/data/kubelet`)).toEqual(data);
        await rollback(node.options);
        expect(files()).toEqual(before);
      },
      async (before) => {
        await undoAll(node.options);
        expect(files()).toEqual(before);
      },
    ],
  });
});

test('a rollback survives a fault at any point', async () => {
  const node = busyNode();
  await repair(node.repairOptions);
  await sweep('rollback', {
    directory: node.directory,
    args: ['rollback', ...node.flags],
    files: node.everything,
    recoveries: [
      async (_, original) => {
        await undoAll(node.options);
        expect(node.everything()).toEqual(original);
      },
      async (fixed, original) => {
        expect((await repair(node.repairOptions)).exitCode).toBe(0);
        expect(without(node.everything(), STAGED)).toEqual(fixed);
        await undoAll(node.options);
        expect(node.everything()).toEqual(original);
      },
    ],
  });
});

test.each([
  [
    'set',
    set,
    {
      component: 'kube-apiserver',
      settings: ['audit-log-path=/var/log/kubernetes/audit.log'],
      env: ['TOKEN=a'],
    },
  ],
  ['adopt', adopt, {}],
  ['apply', apply, { prune: true }],
] as const)('%s survives a fault at any point', async (name, workflow, options) => {
  const node = writtenNode();
  node.addFlag('kube-scheduler', '--v=4');
  node.edit(manifestOf('etcd'), (text) => text.replace('cpu: 100m', 'cpu: 300m'));
  const words = {
    set: ['kube-apiserver', 'audit-log-path=/var/log/kubernetes/audit.log', '--env=TOKEN=a'],
    adopt: [],
    apply: ['--prune'],
  }[name];
  await sweep(name, {
    directory: node.directory,
    args: [name, ...words, ...node.flags, '--ignore=config-drift'],
    files: node.everything,
    recoveries: [
      async (before, after) => {
        await workflow({ component: '', ...node.options, ...options });
        expect(without(node.everything(), STAGED)).toEqual(after);
        await undoAll(node.options);
        expect(node.everything()).toEqual(before);
      },
      async (before) => {
        await undoAll(node.options);
        expect(node.everything()).toEqual(before);
      },
    ],
  });
});

test('patch --in-place survives a fault at any point', async () => {
  const directory = temporaryDirectory({
    'a/kubeadm.yaml': { text: KUBEADM_CONFIG, mode: 0o640 },
    'b/manifest.yaml': { text: BROKEN_MANIFEST, mode: 0o600 },
  });
  await sweep('patch', {
    directory,
    args: ['patch', '--os', 'fedora-coreos', '--in-place', directory],
    files: () => readTree(directory),
    recoveries: [
      async (_, after) => {
        await patch({ paths: [directory], os: 'fedora-coreos', inPlace: true });
        expect(readTree(directory)).toEqual(after);
      },
    ],
  });
});

test.each(['fsync', 'rename'])(
  'Ctrl-C at the first %s of patch --in-place leaves every file changed, and no other',
  (call) => {
    const directory = temporaryDirectory({ 'a.yaml': KUBEADM_CONFIG, 'b.yaml': BROKEN_MANIFEST });

    const { status } = traced(
      ['patch', '--os', 'fedora-coreos', '--in-place', directory],
      ['-e', `inject=${call}:signal=INT:when=1`],
    );

    expect([status, Object.values(readTree(directory))]).toEqual([
      0,
      Array(2).fill(expect.stringContaining('volumeplugins')),
    ]);
  },
);

test('the journal is durable first, each file is synced before its rename, and the manifests come last', () => {
  const node = busyNode();
  const calls = traced(['repair', ...node.repairFlags]).calls.map(({ line }) =>
    line.replaceAll(node.directory, ''),
  );
  const renames = calls.flatMap((line, at) => {
    const [, from = '', to = ''] = /^rename\("(.*)", "(.*)"\)/.exec(line) ?? [];
    return from ? [{ from, to, at }] : [];
  });
  for (const { from, to, at } of renames) {
    if (STAGED.test(basename(from))) expect(calls[at - 1]).toMatch(new RegExp(`^fsync\\(\\d+<${from}>`));
    expect(calls[at + 1]).toMatch(new RegExp(`^fsync\\(\\d+<${to.replace(/\/[^/]*$/, '')}>`));
  }
  const journal = `/root${STATE_DIR}/journal/000001.json`;
  const order = renames.map(({ to }) => to);
  expect(order.slice(0, 3)).toEqual([
    journal,
    '/root/var/lib/cni/bin/bridge',
    '/root/var/lib/cni/bin/loopback',
  ]);
  expect(order.slice(-3)).toEqual([
    `/root${MANIFEST}`,
    `/root${STATE_DIR}/strays/${basename(STRAY)}`,
    journal,
  ]);
  expect(calls.findIndex((line) => /^mkdir.*volumeplugins/.test(line))).toBeGreaterThan(renames[0]!.at);
});

test('when the disk stays broken, the failure names the rollback that finishes the undoing', async () => {
  const node = busyNode();
  const before = node.everything();
  const { status, stderr } = traced(
    ['repair', ...node.repairFlags],
    ['-e', 'inject=rename:error=EIO:when=6+'],
  );
  expect(status).toBe(2);
  expect(stderr).toContain('`kubeadm-patcher rollback 1` finishes that');
  await rollback(node.options);
  expect(node.everything()).toEqual(before);
});
