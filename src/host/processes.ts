// The live machine's processes. Any of them may end while it is being read.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from './files';

const LONGEST_NAME = 15;

export interface Process {
  pid: number;
  args: string[];
}

function orElse<T>(fallback: T, read: () => T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

function processIds(proc = '/proc'): number[] {
  return orElse([], () => readdirSync(proc))
    .map(Number)
    .filter((pid) => pid > 0);
}

function linkOf(pid: number, name: string): string {
  return orElse('', () => readlinkSync(`/proc/${pid}/${name}`));
}

function nameOf(pid: number, proc = '/proc'): string {
  return orElse('', () => readFileSync(`${proc}/${pid}/comm`, 'utf8')).trim();
}

export function argumentsOf(pid: number): string[] {
  return orElse('', () => readFileSync(`/proc/${pid}/cmdline`, 'utf8'))
    .split('\0')
    .slice(0, -1);
}

export function workingDirectoryOf(pid: number): string {
  return linkOf(pid, 'cwd') || '/';
}

/** Those of this machine: a nested node, as under kind, has a process namespace of its own. */
export function processesNamed(name: string | RegExp): Process[] {
  const isMeant = (found: string): boolean => (typeof name === 'string' ? found === name : name.test(found));
  return processIds()
    .filter((pid) => isMeant(nameOf(pid)) && linkOf(pid, 'ns/pid') === linkOf(process.pid, 'ns/pid'))
    .map((pid) => ({ pid, args: argumentsOf(pid) }))
    .filter(({ args }) => args.length > 0);
}

/** In a container too. `root` is where the running machine's files are seen. */
export function isProgramRunning(name: string, root: string): boolean {
  const proc = join(root, 'proc');
  return processIds(proc).some((pid) => nameOf(pid, proc) === name.slice(0, LONGEST_NAME));
}

/** Names the processes that have a file open under a directory, or work there. */
export function holdersOf(directory: string): string[] {
  return processIds()
    .filter((pid) => {
      const descriptors = orElse([], () => readdirSync(`/proc/${pid}/fd`)).map((name) => `fd/${name}`);
      return ['cwd', 'exe', ...descriptors].some((name) => isWithin(linkOf(pid, name), directory));
    })
    .map((pid) => `${nameOf(pid)} (${pid})`);
}

/** Tells a process from a later one with the same id. Nothing if it has ended. */
export function birthOf(pid: number): string | undefined {
  const stat = orElse('', () => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, startTime] = [fields[0], fields[19]];
  if (stat !== '') return state === 'Z' ? undefined : `${bootId()}.${startTime ?? ''}`;
  // Without /proc, the id alone has to do.
  return orElse(false, () => process.kill(pid, 0)) ? 'unknown' : undefined;
}

function bootId(): string {
  return orElse('', () => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8')).slice(0, 8);
}
