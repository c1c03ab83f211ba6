// Runs a container for a moment, so that nothing of it is left, even if this process is killed.
import { spawn } from 'node:child_process';
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { causeOf, errnoOf, PatcherError, attempt } from '../../errors';
import { writing } from '../atomic-write';
import { birthOf } from '../processes';
import { environment, runAsync } from '../programs';
import type { Container, Launch, Runtime } from './runtime';

const RUNS = '/run/kubeadm-patcher/rehearsals';
// An id names the process that owns the container, so that anyone can tell a leftover.
const ID = /^kubeadm-patcher-(\d+)-([^-]+)-/;
const MIB = 2 ** 20;
// The programs take less than 100 MiB, and etcd's empty log takes 128 MiB of its tmpfs.
const MEMORY = 512 * MIB;
export const SECONDS_TO_ANSWER = 90;
const CLEAN_UP = 20_000;
const MOST_LINES = 2_000;

export type Ending =
  | { kind: 'enough' | 'timeout' }
  | { kind: 'exit'; status: number | null; lines: string[] }
  | { kind: 'not-run'; cause: string };

/** Until the program exits, or prints a line that `isEnough` takes. */
export async function runThrowaway(
  runtime: Runtime,
  container: Container,
  isEnough: (line: string) => boolean,
): Promise<Ending> {
  if (availableMemory() < MEMORY) return { kind: 'not-run', cause: `less than ${MEMORY / MIB} MiB are free` };
  const id = `kubeadm-patcher-${process.pid}-${birthOf(process.pid) ?? ''}-${randomUUID().slice(0, 8)}`;
  const directory = join(RUNS, id);
  const files = attempt(() => writing(RUNS, () => writeFiles(container, directory)));
  if (files instanceof PatcherError) return { kind: 'not-run', cause: `${RUNS}: ${files.message}` };

  const namespace = await openPidNamespace();
  if (typeof namespace === 'string') {
    rmSync(directory, { recursive: true, force: true });
    return { kind: 'not-run', cause: namespace };
  }
  const launch = { ...container, ...files, id, directory, pidNamespace: namespace.path, memory: MEMORY };
  const { ending, isRemoved } = await watch(runtime, launch, namespace.close, isEnough);
  if (!isRemoved) await remove(runtime, id);
  rmSync(directory, { recursive: true, force: true });
  return ending;
}

function availableMemory(): number {
  return Number(/^MemAvailable: +(\d+) kB/m.exec(readFileSync('/proc/meminfo', 'utf8'))?.[1]) * 1024;
}

/** The variables go in a file, since anyone can read a command line. */
function writeFiles({ env, mounts }: Container, directory: string): Pick<Launch, 'envFile' | 'mounts'> {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const file = (name: string, text = ''): string => {
    writeFileSync(join(directory, name), text, { mode: 0o600 });
    return join(directory, name);
  };
  return {
    envFile: file('env', env.map(([name, value]) => `${name}=${value}\n`).join('')),
    mounts: mounts.map((mount, index) =>
      'empty' in mount && mount.empty === 'file'
        ? { target: mount.target, source: file(`empty-${index}`), isWritable: true }
        : mount,
    ),
  };
}

/**
 * A container outlives the tool that has started it, but not its process namespace. This one ends when its input
 * is closed, which the kernel does if we die, or else when its time is up. Gives the cause if it cannot be made.
 */
async function openPidNamespace(): Promise<{ path: string; close: () => void } | string> {
  // /proc is still the host's, so the first word that cat prints is its id there.
  const inside = ['timeout', String(SECONDS_TO_ANSWER + CLEAN_UP / 1000), 'cat', '/proc/self/stat', '-'];
  const holder = start('unshare', ['--pid', '--fork', '--kill-child', ...inside]);
  const lines: string[] = [];
  const pid = await new Promise<string | undefined>((resolve) => {
    void readLines(holder, (line) => {
      lines.push(line);
      if (/^\d+ \(/.test(line)) resolve(line.replace(/ .*/, ''));
    }).then(({ failure }) => {
      if (failure) lines.push(failure);
      resolve(undefined);
    });
  });
  if (pid === undefined) return lines.at(-1) ?? 'unshare has failed';
  return { path: `/proc/${pid}/ns/pid`, close: () => holder.stdin.destroy() };
}

async function watch(
  runtime: Runtime,
  launch: Launch,
  end: () => void,
  isEnough: (line: string) => boolean,
): Promise<{ ending: Ending; isRemoved: boolean }> {
  const tool = start(runtime.tool, runtime.run(launch));
  const lines: string[] = [];
  const timers: NodeJS.Timeout[] = [];
  let stopped: Ending | undefined;
  const stop = (kind: 'enough' | 'timeout'): void => {
    stopped ??= { kind };
    end();
    timers.push(setTimeout(() => tool.kill('SIGKILL'), CLEAN_UP));
  };
  timers.push(setTimeout(stop, SECONDS_TO_ANSWER * 1000, 'timeout'));
  const { status, failure } = await readLines(tool, (line) => {
    if (stopped) return;
    if (lines.push(line) > MOST_LINES) lines.shift();
    if (isEnough(line)) stop('enough');
  });
  timers.forEach(clearTimeout);
  end();
  const cause = failure ?? runtime.failureIn(lines, status);
  return {
    ending: stopped ?? (cause ? { kind: 'not-run', cause } : { kind: 'exit', status, lines }),
    isRemoved: failure !== undefined || (status !== null && cause === undefined),
  };
}

/** In a session of its own, so that it can clean up after a Ctrl-C has ended us. */
function start(program: string, args: readonly string[]): ChildProcessWithoutNullStreams {
  return spawn(program, args, { env: { ...environment(), LC_ALL: 'C' }, detached: true });
}

/** Until it has ended. `failure` says why it never started. */
function readLines(
  child: ChildProcessWithoutNullStreams,
  onLine: (line: string) => void,
): Promise<{ status: number | null; failure?: string }> {
  return new Promise((resolve) => {
    child.on('error', (error) => {
      const cause = errnoOf(error) === 'ENOENT' ? 'is not installed' : `cannot be run: ${causeOf(error)}`;
      resolve({ status: null, failure: `${child.spawnfile} ${cause}` });
    });
    child.on('close', (status) => {
      resolve({ status });
    });
    for (const stream of [child.stdout, child.stderr]) createInterface(stream).on('line', onLine);
  });
}

async function remove(runtime: Runtime, id: string): Promise<void> {
  for (const args of runtime.remove(id)) await runAsync(runtime.tool, args, {}, CLEAN_UP);
}

function isOrphaned(id: string): boolean {
  const [, pid, birth] = ID.exec(id) ?? [];
  return pid !== undefined && birthOf(Number(pid)) !== birth;
}

function orphanedRuns(): string[] {
  const names = attempt(() => writing(RUNS, () => (existsSync(RUNS) ? readdirSync(RUNS) : [])));
  return names instanceof PatcherError ? [] : names.filter(isOrphaned);
}

/** Tells without asking the runtime. What a reboot has cut short does not show. */
export function hasLeftovers(): boolean {
  return orphanedRuns().length > 0;
}

/** Removes the stopped containers and the files of runs whose process has died. */
export async function removeLeftovers(runtime: Runtime): Promise<void> {
  const runs = orphanedRuns();
  const { isOk, output } = await runAsync(runtime.tool, runtime.listContainers, {}, CLEAN_UP);
  if (!isOk) return;
  for (const id of output.split('\n').filter(isOrphaned)) await remove(runtime, id);
  for (const id of runs) rmSync(join(RUNS, id), { recursive: true, force: true });
}
