// Where a change to a file lands, and how it is made.
import { existsSync, lstatSync, readFileSync, readlinkSync, realpathSync, renameSync } from 'node:fs';
import { dirname, join, posix, resolve as resolveLocally } from 'node:path';
import { errnoOf, PatcherError } from '../errors';
import {
  makeDirectory,
  makeLink,
  removeFile,
  syncDirectory,
  writeAtomically,
  writing,
} from '../host/atomic-write';
import type { Ownership } from '../host/atomic-write';
import type { Host } from '../host/host';
import { realPathOf } from '../host/open';
import { copyLabel, withPolicyLabels } from '../host/selinux';
import { stateDirectory } from './journal';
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

export function writeFile(host: Host, home: Place, write: Write): void {
  writing(write.name, () => {
    const path = realPathAt(host, home);
    const check = (): void => {
      checkUnchanged(path, write);
    };
    withPolicyLabels(host, path, () => {
      makeDirectory(dirname(path));
      check();
      writeAtomically(
        path,
        write.after,
        write.before === undefined ? { mode: write.isPrivate ? 0o600 : 0o644 } : ownershipAt(path),
        check,
      );
    });
  });
}

export function makeChange(host: Host, change: Extract<Change, { kind: 'mkdir' | 'copy' | 'move' }>): void {
  const target = change.kind === 'mkdir' ? change.path : change.to;
  writing(target, () => {
    if (change.kind === 'move') {
      stateDirectory(host, posix.basename(posix.dirname(target)));
      moveFile(realEntryOf(host, change.from), realEntryOf(host, target));
      return;
    }
    const path = realPathOf(host, target);
    withPolicyLabels(host, path, () => {
      if (change.kind === 'mkdir') makeDirectory(path);
      else {
        // An installer may have put its own there since.
        copyFile(realPathOf(host, change.from), path, () => {
          if (existsSync(path)) throw changedMeanwhile(target);
        });
      }
    });
  });
}

function copyFile(from: string, to: string, lastCheck?: () => void): void {
  makeDirectory(dirname(to));
  writeAtomically(to, readFileSync(from), ownershipAt(from), lastCheck);
}

/** A link stays a link. */
export function moveFile(from: string, to: string): void {
  makeDirectory(dirname(to));
  try {
    renameSync(from, to);
    syncDirectory(dirname(to));
  } catch (error) {
    // /etc and /var are often two filesystems.
    if (errnoOf(error) !== 'EXDEV') throw error;
    if (lstatSync(from).isSymbolicLink()) makeLink(to, readlinkSync(from));
    else {
      copyFile(from, to);
      copyLabel(from, to);
    }
  }
  // Even a rename leaves it there, if the two are hard links to one file.
  removeFile(from);
}
