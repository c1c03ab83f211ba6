import {
  accessSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
} from 'node:fs';
import { causeOf, errnoOf, PatcherError } from '../errors';
import { limits, mebibytes } from '../formats/limits';
import type { Entry, FileSystem } from './files';

/** The real files under `root`. Each is looked at once, so one reading of the host is consistent and cheap. */
export function diskAt(root: string): FileSystem {
  const prefix = root === '/' ? '' : root;
  const remembered = <T>(read: (path: string) => T): ((path: string) => T) => {
    const known = new Map<string, { value: T }>();
    return (path) => {
      const result = known.get(path) ?? { value: reading(path, () => read(path)) };
      known.set(path, result);
      return result.value;
    };
  };
  return {
    entry: remembered((path) => entryAt(prefix + path)),
    list: remembered((path) => readdirSync(prefix + path)),
    read: remembered((path) => readRegularFile(prefix + path, path)),
    isImmutable: remembered((path) => isImmutable(prefix + path)),
  };
}

export function reading<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const errno = errnoOf(error);
    if (errno === undefined || error instanceof PatcherError) throw error;
    const remedy = errno === 'EACCES' ? 'Run the command as root.' : 'Check the path.';
    throw new PatcherError('unreadable', `cannot read it: ${causeOf(error)}`, remedy, { file });
  }
}

function entryAt(path: string): Entry | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isSymbolicLink()) return { kind: 'link', target: readlinkSync(path), mode: 0o777, uid: 0 };
  const kind = stats.isDirectory() ? 'directory' : stats.isFile() ? 'file' : 'other';
  return { kind, mode: stats.mode & 0o7777, uid: stats.uid, size: stats.size };
}

function readRegularFile(path: string, file: string): Buffer {
  // Opening a FIFO would otherwise wait for a writer.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) {
      throw new PatcherError('unreadable', 'this is not a regular file', 'Replace it with one.', { file });
    }
    if (stats.size > limits.fileBytes) throw tooLarge(file);
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** A file that the caller named, by the caller's own path. */
export function readNamedFile(path: string): Buffer {
  return reading(path, () => (isShellPipe(path) ? readFileSync(path) : readRegularFile(path, path)));
}

/** A shell's `<(...)`. Any other FIFO may never have a writer. */
function isShellPipe(path: string): boolean {
  return /^\/(dev|proc)\//.test(path) && statSync(path).isFIFO();
}

export function tooLarge(file: string): PatcherError {
  const message = `the file is larger than ${mebibytes(limits.fileBytes)}`;
  return new PatcherError('limit', message, 'Split it, or leave it out.', { file });
}

// Linux checks the immutable attribute before it checks permissions, so every user gets EPERM.
function isImmutable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return false;
  } catch (error) {
    return errnoOf(error) === 'EPERM';
  }
}
