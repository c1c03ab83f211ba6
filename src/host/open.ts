import { realpathSync, statSync } from 'node:fs';
import { PatcherError } from '../errors';
import { diskAt, reading, readNamedFile } from './disk';
import { resolve } from './files';
import type { Host } from './host';
import { parseMountinfo, rebase } from './mounts';
import type { Mount } from './mounts';
import { profileHost } from './profiles';

export interface HostOptions {
  /** The host's filesystem is at this directory: an image, a rescued disk, a test. */
  root?: string | undefined;
  /** A file with the host's mounts, in the format of /proc/self/mountinfo. */
  mountinfo?: string | undefined;
  /** Assume this distribution's mounts. */
  os?: string | undefined;
}

export function openHost(options: HostOptions): Host {
  const root = options.root === undefined ? '/' : realDirectory(options.root);
  let mounts = givenMounts(options);
  return {
    kind: options.root === undefined ? 'live' : 'image',
    root,
    files: diskAt(root),
    hasKnownMounts: options.root === undefined || mounts !== undefined,
    mounts: () => (mounts ??= rebase(readMountinfo('/proc/self/mountinfo'), root)),
  };
}

function givenMounts({ root, mountinfo, os }: HostOptions): readonly Mount[] | undefined {
  if (os === undefined) return mountinfo === undefined ? undefined : readMountinfo(mountinfo);
  if (mountinfo !== undefined)
    throw new PatcherError('usage', '--os contradicts --mountinfo', 'Give one of them.');
  if (root !== undefined) return profileHost(os).mounts();
  throw new PatcherError(
    'usage',
    '--os needs --root',
    'A running host has mounts of its own. Leave --os out.',
  );
}

/** The same host, with nothing remembered of its files. */
export function reread(host: Host): Host {
  return { ...host, files: diskAt(host.root) };
}

/** The caller's path to where a host path now leads. */
export function realPathOf(host: Host, path: string): string {
  const { path: resolved, obstacle } = resolve(diskAt(host.root), path);
  if (obstacle)
    throw new PatcherError('write-failed', obstacle, 'Remove what is in the way.', { file: path });
  return host.root === '/' ? resolved : host.root + resolved;
}

function realDirectory(path: string): string {
  const real = reading(path, () => realpathSync(path));
  if (statSync(real).isDirectory()) return real;
  throw new PatcherError('usage', '--root is not a directory', "Name the host's top directory.", {
    file: path,
  });
}

function readMountinfo(file: string): Mount[] {
  // A mount point need not be UTF-8, and one such must not hide the whole table.
  return parseMountinfo(readNamedFile(file).toString(), file);
}
