// The host's filesystem, by the host's own paths. Links are followed here, so that none leads out of the root.
import { posix } from 'node:path';
import { PatcherError } from '../errors';

export interface Entry {
  kind: 'file' | 'directory' | 'link' | 'other';
  mode: number;
  uid: number;
  /** In bytes, of what is on the disk. */
  size?: number;
  /** Of a link. */
  target?: string;
}

/** Each path must be free of links, but for its last name. What cannot be read throws `unreadable`. */
export interface FileSystem {
  entry(path: string): Entry | undefined;
  list(path: string): string[];
  read(path: string): Buffer;
  isImmutable(path: string): boolean;
}

export interface Resolution {
  /** Where the path leads, whether or not anything is there. */
  path: string;
  entry: Entry | undefined;
  /** The longest part of `path` that exists. */
  existing: string;
  /** The link whose target is missing. Even `mkdir -p` stops at it. */
  danglingLink?: string | undefined;
  /** Why the path can never lead anywhere. */
  obstacle?: string;
}

// Linux's own limit.
const MOST_LINKS = 40;

/** `from` is the link-free directory at which a relative path starts. */
export function resolve(files: Pick<FileSystem, 'entry'>, path: string, from = '/'): Resolution {
  // The names that are still to be followed, last first, and the link that each came from.
  const pending = namesIn(path);
  const origins = new Array<string | undefined>(pending.length);
  let current = from;
  let links = 0;

  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    const origin = origins.pop();
    const next = name === '..' ? posix.dirname(current) : `${current === '/' ? '' : current}/${name}`;
    const entry = files.entry(next);
    if (!entry) {
      if (pending.includes('..')) return deadEnd(current, next, 'does not exist');
      const whole = [next, ...pending.reverse()].join('/');
      return { path: whole, entry, existing: current, danglingLink: origin };
    }
    if (entry.target !== undefined) {
      if (++links > MOST_LINKS) return deadEnd(current, next, 'is a loop of links');
      const names = namesIn(entry.target);
      pending.push(...names);
      origins.push(...names.fill(next));
      if (entry.target.startsWith('/')) current = '/';
    } else if (entry.kind !== 'directory' && pending.length > 0) {
      return deadEnd(current, next, 'is not a directory');
    } else current = next;
  }
  return { path: current, entry: files.entry(current), existing: current };
}

/** Last first. */
function namesIn(path: string): string[] {
  const names = path.match(/(?<![^/])(?!\.(?:\/|$))[^/]+/g);
  return names ? names.reverse() : [];
}

function deadEnd(existing: string, path: string, predicate: string): Resolution {
  return { path, entry: undefined, existing, obstacle: `${path} ${predicate}` };
}

/** The path with the links above it resolved, but not its last name. */
export function unfollowed(files: FileSystem, path: string): string {
  return posix.join(resolve(files, posix.dirname(path)).path, posix.basename(path));
}

export function exists(files: FileSystem, path: string): boolean {
  return resolve(files, path).entry !== undefined;
}

/** Sorted, and empty if there is no such directory. */
export function listDirectory(files: FileSystem, path: string): string[] {
  const found = resolve(files, path);
  return found.entry?.kind === 'directory' ? files.list(found.path).toSorted() : [];
}

/** Paths under a directory, in the order of Go's filepath.Walk, which enters no linked directory. */
export function walk(files: FileSystem, directory: string): string[] {
  const real = resolve(files, directory).path;
  return listDirectory(files, directory).flatMap((name) => {
    const path = posix.join(directory, name);
    return files.entry(posix.join(real, name))?.kind === 'directory' ? walk(files, path) : [path];
  });
}

export function readFile(files: FileSystem, path: string): { path: string; bytes: Buffer } | undefined {
  const found = resolve(files, path);
  if (!found.entry) return undefined;
  if (found.entry.kind === 'file') return { path: found.path, bytes: files.read(found.path) };
  throw new PatcherError('unreadable', 'this is not a regular file', 'Replace it with one.', { file: path });
}

export function isWithin(path: string, directory: string): boolean {
  if (!path.startsWith(directory)) return false;
  return path.length === directory.length || directory === '/' || path[directory.length] === '/';
}

/** Without a trailing slash, or any `.`, `..` and doubled slash. */
export function cleanPath(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, '');
}
