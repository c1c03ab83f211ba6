// Writes after which, whenever the machine stops, a file is wholly old or wholly new.
import {
  chmodSync,
  closeSync,
  existsSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  statSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { uptime } from 'node:os';
import { dirname, join } from 'node:path';
import { causeOf, errnoOf, PatcherError } from '../errors';
import { birthOf } from './processes';
import { copyLabel } from './selinux';

export interface Ownership {
  mode: number;
  uid?: number;
  gid?: number;
}

export interface Staged {
  /** Puts the new content in place. The directory still has to be synced. */
  commit(): void;
  discard(): void;
}

// The kubelet runs every file in the manifests directory unless its name starts with a dot.
const STAGING_NAME = /^\.kubeadm-patcher\.(\d+)\.\d+$/;
let stagedCount = 0;

/** Writes the content beside `path`, under a name that nothing reads. */
export function stage(path: string, content: string | Buffer, { mode, uid, gid }: Ownership): Staged {
  const staging = join(dirname(path), `.kubeadm-patcher.${process.pid}.${stagedCount++}`);
  const discard = (): void => {
    unlinkIfThere(staging);
  };
  discard();
  const descriptor = openSync(staging, 'wx', 0o600);
  try {
    writeFileSync(descriptor, content);
    const own = fstatSync(descriptor);
    if ((uid ?? own.uid) !== own.uid || (gid ?? own.gid) !== own.gid)
      fchownSync(descriptor, uid ?? -1, gid ?? -1);
    fchmodSync(descriptor, mode);
    copyLabel(path, staging);
    fsyncSync(descriptor);
  } catch (error) {
    discard();
    throw error;
  } finally {
    closeSync(descriptor);
  }
  return {
    commit: () => {
      renameSync(staging, path);
    },
    discard,
  };
}

/** `lastCheck` runs just before the rename, and may throw to call it off. */
export function writeAtomically(
  path: string,
  content: string | Buffer,
  ownership: Ownership,
  lastCheck?: () => void,
): void {
  const staged = stage(path, content, ownership);
  try {
    lastCheck?.();
    staged.commit();
  } catch (error) {
    staged.discard();
    throw error;
  }
  syncDirectory(dirname(path));
}

export function syncDirectory(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } catch (error) {
    // Some shared folders and network filesystems cannot sync a directory.
    if (errnoOf(error) !== 'EINVAL') throw error;
  } finally {
    closeSync(descriptor);
  }
}

/** Creates a directory and its parents durably. Only the last gets `mode`. */
export function makeDirectory(path: string, mode = 0o755): void {
  if (existsSync(path)) return;
  makeDirectory(dirname(path));
  try {
    // Not `recursive`, which reports most failures as ENOENT.
    mkdirSync(path, { mode });
    // The umask is not lifted instead: it belongs to the whole process, which may be using us as a library.
    if ((statSync(path).mode & mode) !== mode) chmodSync(path, mode);
  } catch (error) {
    if (errnoOf(error) !== 'EEXIST') throw error;
  }
  syncDirectory(dirname(path));
}

export function removeFile(path: string): void {
  unlinkIfThere(path);
  syncDirectory(dirname(path));
}

export function unlinkIfThere(path: string): void {
  try {
    unlinkSync(path);
  } catch (error) {
    if (errnoOf(error) !== 'ENOENT') throw error;
  }
}

export function makeLink(path: string, target: string): void {
  unlinkIfThere(path);
  symlinkSync(target, path);
  syncDirectory(dirname(path));
}

/** Removes what a killed run had staged in a directory. */
export function sweep(directory: string): void {
  for (const name of existsSync(directory) ? readdirSync(directory) : []) {
    const pid = STAGING_NAME.exec(name)?.[1];
    const path = join(directory, name);
    if (pid && (birthOf(Number(pid)) === undefined || isFromEarlierBoot(path))) unlinkIfThere(path);
  }
}

// After a power cut, the id of the process that staged it may be another's.
function isFromEarlierBoot(path: string): boolean {
  return statSync(path).mtimeMs < Date.now() - uptime() * 1000;
}

export function writing<T>(file: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    const errno = errnoOf(error);
    if (errno === undefined) throw error;
    const remedies: Record<string, string> = {
      EACCES: 'Run the command as root.',
      EPERM: 'Run the command as root, and check the file with lsattr.',
      EBUSY: 'It is a mount point. Change the file that is mounted there.',
      ENOTDIR: 'Remove what is in the way.',
      ENOSPC: 'Free some space, and run the command again.',
      EROFS: 'Make the filesystem writable, or change the file where it is provisioned.',
    };
    const remedy = remedies[errno] ?? 'Check the disk, and run the command again.';
    throw new PatcherError('write-failed', `cannot write it: ${causeOf(error)}`, remedy, { file });
  }
}
