// Whether a pod has proved its flags and files by running with them.
import { statSync } from 'node:fs';
import { fatalLineIn } from '../../host/fatal-line';
import { askProbe, linesOf } from '../../host/health';
import type { ControlPlaneName } from '../../kubeadm/components';
import { hostPathOf, mountHolding } from '../../kubeadm/volume';
import type { Component } from '../../node/component';
import { allPathsOf } from '../../node/named-paths';
import { healthOf } from '../../node/pods/health';
import type { Snapshot } from '../../node/snapshot';
import { runsOf } from '../carry-out/health-checks';

/** `stale`: it runs, but its manifest or a file that it reads has changed since it started. */
export type Standing = 'proved' | 'stale' | 'down';

export async function standingOf(
  component: Component,
  name: ControlPlaneName,
  { host, node, pods }: Snapshot,
): Promise<Standing> {
  const all = [...pods, ...(node?.staticPods ?? []).map(({ running }) => running.pod)];
  const pod = all.find(({ containers }) => containers.includes(component));
  const run = pod && runsOf(pod, node?.kubelet).at(-1);
  if (!pod || !run) return 'down';
  const { url } = healthOf(pod);
  // Even a probe that fails is answered by a program that has started.
  const isUp = url === undefined ? !fatalLineIn(linesOf(run)) : (await askProbe(url)).status !== undefined;
  if (!isUp) return 'down';

  const named = allPathsOf(component, name, host).flatMap(({ path, use }) => {
    const mount = use?.access === 'read' && use.kind === 'file' && mountHolding(component.mounts, path);
    return mount ? [hostPathOf(mount, path)] : [];
  });
  return [pod.field.document.source.name, ...named].some((file) => changedAt(file) > run.started)
    ? 'stale'
    : 'proved';
}

/** Not the time of its content, which a file keeps when it is moved into place. */
export function changedAt(file: string): number {
  try {
    return statSync(file).ctimeMs;
  } catch {
    return Infinity;
  }
}
