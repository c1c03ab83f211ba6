// Whether a container reaches each path that it is told to open.
import { attempt, PatcherError } from '../errors';
import { cleanPath, isWithin } from '../host/files';
import type { Host } from '../host/host';
import { has, isKnownToHave, probe } from '../host/view';
import type { ControlPlaneName } from '../kubeadm/components';
import { hostPathOf, mountHolding, whyUnmountable } from '../kubeadm/volume';
import type { HostMount } from '../kubeadm/volume';
import type { Component } from './component';
import { DEEPEST, pathsInFile, pathsInFlags } from './named-paths';
import type { NamedPath } from './named-paths';
import { resolveInContainer } from './pods/container-links';

export type PathObstacle = { named: NamedPath } & (
  | { kind: 'unmounted'; /** After the links that the container can follow. */ path: string }
  | { kind: 'read-only'; mount: HostMount }
  | { kind: 'missing' | 'directory'; hostPath: string }
  | { kind: 'unreadable'; error: PatcherError }
);

/** Without a `host`, only the mounts are judged. */
export function obstaclesOf(
  component: Component,
  name: ControlPlaneName,
  host: Host | undefined,
): PathObstacle[] {
  const follow = (named: NamedPath, depth: number): PathObstacle[] => {
    const obstacles = attempt(() => {
      const found = reach(component, named, host);
      if (typeof found !== 'string') return found ? [found] : [];
      const inner = host && depth > 0 ? pathsInFile(host, found, named) : [];
      return inner.flatMap((each) => follow(each, depth - 1));
    });
    return obstacles instanceof PatcherError ? [{ named, kind: 'unreadable', error: obstacles }] : obstacles;
  };
  return pathsInFlags(component, name).flatMap((named) => follow(named, DEEPEST));
}

/** The obstacle; or the host's file, if there is one to read. */
function reach(
  { mounts, otherMountPaths }: Component,
  named: NamedPath,
  host: Host | undefined,
): PathObstacle | string | undefined {
  const { use } = named;
  if (use?.role === 'optional' && use.access === 'write') return undefined;
  const path = host ? resolveInContainer(host, mounts, named.path) : named.path;
  const mount = mountHolding(mounts, path);
  const isInOtherVolume = otherMountPaths
    .map(cleanPath)
    .some((point) => isWithin(path, point) && point.length > (mount?.mountPath.length ?? 0));
  if (isInOtherVolume) return undefined;
  if (!mount)
    return use || (host && isKnownToHave(host, path)) ? { named, kind: 'unmounted', path } : undefined;
  if (use?.access === 'write') return mount.isReadOnly ? { named, kind: 'read-only', mount } : undefined;
  // A volume that cannot be mounted is a finding of its own.
  if (!use || !host || whyUnmountable(host, mount)) return undefined;
  const hostPath = hostPathOf(mount, path);
  // Only a running host has its sockets.
  if (!has(host, hostPath))
    return use.kind === 'socket' && host.kind !== 'live' ? undefined : { named, kind: 'missing', hostPath };
  if (use.kind !== 'file') return undefined;
  return probe(host, hostPath).entry?.kind === 'directory'
    ? { named, kind: 'directory', hostPath }
    : hostPath;
}
