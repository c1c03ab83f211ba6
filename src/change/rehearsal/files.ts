// The host's files that a component opens.
import { lstatSync, statSync } from 'node:fs';
import { unlessFailed } from '../../errors';
import { readFile } from '../../host/files';
import type { Host } from '../../host/host';
import type { ControlPlaneName } from '../../kubeadm/components';
import { hostPathIn } from '../../kubeadm/volume';
import type { Component } from '../../node/component';
import { allPathsOf } from '../../node/named-paths';
import type { NamedPath } from '../../node/named-paths';
import { routeInContainer } from '../../node/pods/container-links';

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

function filesReadBy(component: Component, name: ControlPlaneName, host: Host): OpenedPath[] {
  const paths = unlessFailed(() => pathsOpenedBy(component, name, host)) ?? [];
  return paths.filter(({ use }) => use?.access === 'read' && use.kind === 'file');
}

/** When a file that it reads, or a link on the way to one, was last changed. */
export function filesChangedAt(component: Component, name: ControlPlaneName, host: Host): number {
  const files = filesReadBy(component, name, host).flatMap(({ route }) =>
    route.flatMap((path) => hostPathIn(component.mounts, path) ?? []),
  );
  return Math.max(0, ...files.map(changedAt));
}

/** Not the time of its content, which a file keeps when it is moved into place. */
export function changedAt(file: string): number {
  try {
    return Math.max(lstatSync(file).ctimeMs, statSync(file).ctimeMs);
  } catch {
    return Infinity;
  }
}

/** The words of its files that look like keys or tokens. A program may repeat any word that it stumbles on. */
export function keysReadBy(component: Component, name: ControlPlaneName, host: Host): string[] {
  return filesReadBy(component, name, host).flatMap(({ source }) => {
    const text = source && unlessFailed(() => readFile(host.files, source))?.bytes.toString();
    const words = text?.match(/[\w+/-]{16,}={0,2}/g) ?? [];
    return words.filter((word) => RANDOM.test(word) && !PATH.test(word));
  });
}
