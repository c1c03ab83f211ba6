// Whether a pod has proved its flags and files by running with them.
import { fatalLineIn } from '../../host/fatal-line';
import { askProbe, linesOf, startOf } from '../../host/health';
import type { ControlPlaneName } from '../../kubeadm/components';
import type { Component } from '../../node/component';
import { filesReadBy, timesAt, timesOf } from '../../node/files/opened';
import { healthOf } from '../../node/pods/health';
import { runsOf } from '../../node/pods/runs';
import { isInRejectedPod } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { controlPlanesOf } from '../../settings/effects/control-planes';

/** `stale`: it runs, but its manifest or a file that it reads has changed since it started. */
export type Standing = 'proved' | 'stale' | 'down';

/** The container that the kubelet is to run. */
export function presentIn(snapshot: Snapshot, name: ControlPlaneName): Component | undefined {
  const component = controlPlanesOf(snapshot).running.pods.get(name);
  return typeof component === 'object' && !isInRejectedPod(snapshot, component) ? component : undefined;
}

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
  const times = [
    timesAt(host, pod.field.document.source.name),
    ...filesReadBy(component, name, host).map((file) => timesOf(file, component, host)),
  ];
  const started = startOf(run, host.root);
  return times.some((each) => !each || each.changed > started) ? 'stale' : 'proved';
}
