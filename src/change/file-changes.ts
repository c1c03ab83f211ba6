// The changes to files: what the journal says of each beforehand, and how each is made.
import {
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, posix, resolve as resolveLocally } from 'node:path';
import { PatcherError } from '../errors';
import { COPY_MARKER } from '../finding';
import { makeDirectory, removeFile, syncDirectory, writeAtomically, writing } from '../host/atomic-write';
import type { Ownership } from '../host/atomic-write';
import { diskAt, reading } from '../host/disk';
import { resolve } from '../host/files';
import { realPathOf } from '../host/host';
import type { Host } from '../host/host';
import { run } from '../host/programs';
import { stateDirectory } from './journal';
import type { Step } from './journal';
import { digestOf, keep } from './kept-text';
import type { Change, Write } from './plan';

export interface Place {
  kind: 'host-file' | 'file';
  path: string;
}

export function realPathAt(host: Host, { kind, path }: Place): string {
  if (kind === 'host-file') return realPathOf(host, path);
  return existsSync(path) ? realpathSync(path) : resolveLocally(path);
}

/** The path of the directory entry itself, even if it is a link. */
export function realEntryOf(host: Host, path: string): string {
  return join(realPathOf(host, posix.dirname(path)), posix.basename(path));
}

/** Nothing if there is no regular file. */
export function contentAt(path: string): Buffer | undefined {
  return lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined;
}

export function ownershipAt(path: string): Required<Ownership> {
  const { mode, uid, gid } = lstatSync(path);
  return { mode: mode & 0o7777, uid, gid };
}

export function changedMeanwhile(file: string): PatcherError {
  const remedy = 'Run the command again once the other writer is done.';
  return new PatcherError('changed-meanwhile', 'something else changed it after it was read', remedy, {
    file,
  });
}

export function checkUnchanged(path: string, { before, name }: Pick<Write, 'before' | 'name'>): void {
  if (contentAt(path)?.toString() !== before) throw changedMeanwhile(name);
}

export function stepsFor(host: Host, change: Change): Step[] {
  switch (change.kind) {
    case 'write':
      return stepsForWrite(host, change);
    case 'mkdir':
      return missingDirectories(host, change.path);
    case 'move':
      return [change];
    case 'copy': {
      const after = digestOf(reading(change.from, () => readFileSync(realPathOf(host, change.from))));
      return [...missingDirectories(host, posix.dirname(change.to)), { ...change, after }];
    }
    case 'copy-tree':
      return [{ kind: 'copy-tree', from: change.from, to: change.to }];
  }
}

function stepsForWrite(host: Host, write: Write): Step[] {
  const { home, before, after, isConfidential } = write;
  const kept = (text: string): ReturnType<typeof keep> => keep(text, after, isConfidential);
  if (home.kind === 'configmap') {
    return [
      {
        kind: 'configmap',
        name: home.name,
        key: home.key,
        before: kept(before ?? ''),
        after: digestOf(after),
      },
    ];
  }
  const real = realPathAt(host, home);
  const step = { kind: home.kind, path: home.kind === 'file' ? real : home.path, after: digestOf(after) };
  return reading(write.name, () => {
    checkUnchanged(real, write);
    if (before === undefined) return [...missingDirectories(host, posix.dirname(home.path)), step];
    return [{ ...step, before: { text: kept(before), ...ownershipAt(real) } }];
  });
}

function missingDirectories(host: Host, directory: string): Step[] {
  const { path, entry } = resolve(diskAt(host.root), directory);
  return entry ? [] : [...missingDirectories(host, posix.dirname(path)), { kind: 'mkdir', path }];
}

export function writeFile(host: Host, home: Place, write: Write): void {
  writing(write.name, () => {
    const path = realPathAt(host, home);
    makeDirectory(dirname(path));
    checkUnchanged(path, write);
    writeAtomically(
      path,
      write.after,
      write.before === undefined ? { mode: 0o644 } : ownershipAt(path),
      () => {
        checkUnchanged(path, write);
      },
    );
  });
}

export function makeChange(host: Host, change: Exclude<Change, Write>): void {
  writing(change.kind === 'mkdir' ? change.path : change.to, () => {
    if (change.kind === 'mkdir') makeDirectory(realPathOf(host, change.path));
    else if (change.kind === 'copy-tree') copyTree(host, change);
    else if (change.kind === 'copy') copyFile(realPathOf(host, change.from), realPathOf(host, change.to));
    else {
      stateDirectory(host, posix.basename(posix.dirname(change.to)));
      moveFile(realEntryOf(host, change.from), realEntryOf(host, change.to));
    }
  });
}

function copyFile(from: string, to: string): void {
  makeDirectory(dirname(to));
  writeAtomically(to, readFileSync(from), ownershipAt(from));
}

/** By way of a copy, since /etc and /var are often two filesystems. A link stays a link. */
export function moveFile(from: string, to: string): void {
  if (lstatSync(from).isSymbolicLink()) {
    removeFile(to);
    symlinkSync(readlinkSync(from), to);
    syncDirectory(dirname(to));
  } else copyFile(from, to);
  removeFile(from);
}

/** Claims the target before anything else is written, so that a run that is cut short can be resumed. */
export function beginTreeCopy(host: Host, { to, names }: Extract<Change, { kind: 'copy-tree' }>): void {
  writing(to, () => {
    const target = realPathOf(host, to);
    makeDirectory(target, 0o700);
    // Not atomically: a staged file left behind would look like someone else's data.
    writeFileSync(join(target, COPY_MARKER), names ? 'part' : 'whole', { mode: 0o600, flush: true });
    syncDirectory(target);
  });
}

export function endTreeCopy(host: Host, to: string): void {
  writing(to, () => {
    removeFile(join(realPathOf(host, to), COPY_MARKER));
  });
}

// Node can neither read nor write extended attributes, so this is left to cp.
function copyTree(host: Host, { from, to, names }: Extract<Change, { kind: 'copy-tree' }>): void {
  const [source, target] = [realPathOf(host, from), realPathOf(host, to)];
  const sources = (names ?? ['.']).map((name) => `${source}/${name}`);
  const commands = [
    ...(sources.length > 0
      ? [['cp', '--archive', '--preserve=xattr', '--remove-destination', '--', ...sources, target]]
      : []),
    ['sync', '--file-system', target],
  ];
  for (const [program = '', ...args] of commands) {
    const { isOk, complaint } = run(program, args, 0);
    const remedy = 'Nothing was deleted. Mend the cause and run the command again: it resumes.';
    if (!isOk)
      throw new PatcherError(
        'write-failed',
        `cannot copy ${from}: ${complaint.split('\n')[0] ?? ''}`,
        remedy,
        { file: to },
      );
  }
}
