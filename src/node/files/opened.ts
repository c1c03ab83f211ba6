// The host's files that a component opens.
import { lstatSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { unlessFailed } from '../../errors';
import { readFile } from '../../host/files';
import type { Host } from '../../host/host';
import { realPathOf } from '../../host/open';
import type { ControlPlaneName } from '../../kubeadm/components';
import { hostPathIn } from '../../kubeadm/volume';
import type { Component } from '../component';
import { allPathsOf } from '../named-paths';
import type { NamedPath } from '../named-paths';
import { routeInContainer } from '../pods/container-links';

const RANDOM = /[\d+=]|([A-Z].*?){7}/;
const PATH = /^\/[a-z]+\//;

export interface OpenedPath extends NamedPath {
  /** The links that the container follows, and last the place that they lead to. */
  route: string[];
  target: string;
  /** Where the host has `target`, if it is mounted. */
  source: string | undefined;
}

export function pathsOpenedBy(component: Component, name: ControlPlaneName, host: Host): OpenedPath[] {
  return allPathsOf(component, name, host).map((named) => {
    const route = routeInContainer(host, component.mounts, named.path);
    const target = route.at(-1) ?? named.path;
    return { ...named, route, target, source: hostPathIn(component.mounts, target) };
  });
}

export function filesReadBy(component: Component, name: ControlPlaneName, host: Host): OpenedPath[] {
  const paths = unlessFailed(() => pathsOpenedBy(component, name, host)) ?? [];
  return paths.filter(({ use }) => use?.access === 'read' && use.kind === 'file');
}

export interface Times {
  /** Not the time of its content, which a file keeps when it is moved into place. */
  changed: number;
  /** Without a change that can only have been to its mode or owner. */
  written: number;
}

/** The latest of a file, its directory and the links on the way to it. Nothing if it is gone. */
export function timesOf({ route }: OpenedPath, { mounts }: Component, host: Host): Times | undefined {
  return timesAt(host, ...route.flatMap((path) => hostPathIn(mounts, path) ?? []));
}

export function timesAt(host: Host, ...paths: string[]): Times | undefined {
  try {
    const placesOf = (path: string): string[] => [
      join(realPathOf(host, dirname(path)), basename(path)),
      realPathOf(host, path),
    ];
    const all = [...paths, ...paths.map(dirname)].flatMap(placesOf).flatMap(timesOfEntry);
    return {
      changed: Math.max(0, ...all.map(({ changed }) => changed)),
      written: Math.max(0, ...all.map(({ written }) => written)),
    };
  } catch {
    return undefined;
  }
}

function timesOfEntry(path: string): Times[] {
  const stats = lstatSync(path);
  const { ctimeMs: changed, mtimeMs, birthtimeMs } = stats;
  // A move changes the directory that it moves into. A new mode does not.
  const moved = Math.min(changed, lstatSync(dirname(path)).mtimeMs);
  if (!stats.isDirectory()) return [{ changed, written: Math.max(mtimeMs, birthtimeMs, moved) }];
  // A new entry sets both times of a directory, and is no matter for the other entries.
  return changed === mtimeMs ? [] : [{ changed, written: moved }];
}

/** The words of its files that look like keys or tokens. A program may repeat any word that it stumbles on. */
export function keysReadBy(component: Component, name: ControlPlaneName, host: Host): string[] {
  return filesReadBy(component, name, host).flatMap(({ source }) => {
    const text = source && unlessFailed(() => readFile(host.files, source))?.bytes.toString();
    const words = text?.match(/[\w+/-]{16,}={0,2}/g) ?? [];
    return words.filter((word) => RANDOM.test(word) && !PATH.test(word));
  });
}
