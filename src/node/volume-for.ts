// The volume that brings a path into a container.
import { posix } from 'node:path';
import { cleanPath, isWithin } from '../host/files';
import type { PathFlag } from '../kubeadm/flags/facts';
import { isBroadDirectory } from '../kubeadm/paths';
import { freeVolumeName, mountHolding, volumeAt } from '../kubeadm/volume';
import type { Volume } from '../kubeadm/volume';
import type { Component } from './component';

/**
 * Nothing if none is safe. `present` is the same component as it runs now: where that has a mount for the path,
 * another one would make the two differ.
 */
export function volumeFor(
  path: string,
  use: PathFlag,
  { mounts }: Component,
  present?: Component,
): Volume | undefined {
  const volume = (present && mountHolding(present.mounts, path)) ?? smallestFor(path, use, mounts);
  if (!volume || volume.subPath || use.role === 'data') return undefined;
  return {
    ...volume,
    name: freeVolumeName(volume.name, (name) => mounts.some((each) => each.name === name)),
  };
}

function smallestFor(
  path: string,
  { access, kind }: PathFlag,
  mounts: readonly Volume[],
): Volume | undefined {
  const directory = kind === 'directory' ? path : posix.dirname(path);
  const holdsOthers = mounts.some(({ mountPath }) => isWithin(cleanPath(mountPath), directory));
  // A mounted file goes stale when it is replaced, so a directory is better.
  if (!isBroadDirectory(directory) && !holdsOthers)
    return volumeAt(directory, 'DirectoryOrCreate', access === 'read');
  // A log is rotated by renaming it, which a mount point does not allow.
  if (access === 'write' || kind === 'directory') return undefined;
  return volumeAt(path, kind === 'socket' ? 'Socket' : 'File', true);
}
