// A running program has what its files held when it started, unless it reads them again by itself.
import { once } from 'es-toolkit';
import type { FileContents } from '../../cluster/record';
import { fatalLineIn } from '../../host/fatal-line';
import { cleanPath } from '../../host/files';
import { linesOf, startOf } from '../../host/health';
import { isProgramRunning } from '../../host/processes';
import { booleanIn } from '../../kubeadm/accepted/judge';
import { CONTROL_PLANE } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import { perObject } from '../../memo';
import { flagOf } from '../component';
import type { Component } from '../component';
import { ownRecordOf } from '../own-record';
import { containerIn } from '../pods/pod';
import { runsOf } from '../pods/runs';
import { runningPodOf } from '../snapshot';
import type { Snapshot } from '../snapshot';
import { contentsOf } from './contents';
import { filesReadBy, timesOf } from './opened';
import type { OpenedPath } from './opened';

// The API server looks at its encryption config once a minute.
const RELOAD_DELAY = 75_000;

export interface FileInUse extends OpenedPath {
  reader: ControlPlaneName;
  source: string;
  /** What the program has. Nothing if the file has changed, and its earlier contents were not recorded. */
  contents(): FileContents | undefined;
  /** When it was changed, if it takes a restart to read that. */
  unreadSince: number | undefined;
  /** It has been written since the program started, and has not only been given another mode or owner. */
  isRewritten: boolean;
}

export interface RunningComponent {
  name: ControlPlaneName;
  component: Component;
  started: number;
  files: FileInUse[];
}

/** Without those that are down, and those that the snapshot's plan restarts. They will read every file afresh. */
export const runningComponents = perObject((snapshot: Snapshot): RunningComponent[] =>
  CONTROL_PLANE.flatMap((name) => {
    const { host, node } = snapshot;
    const pod = node?.isRunning ? runningPodOf(snapshot, name) : undefined;
    const component = containerIn(pod, name);
    if (!pod || !component || node?.isPlanned(pod.field.document.source)) return [];
    const run = runsOf(pod, node?.kubelet, host.root).at(-1);
    // A log outlasts its container, and even a reset of the node.
    if (!run || fatalLineIn(linesOf(run)) || !isProgramRunning(name, host.root)) return [];
    const started = startOf(run, host.root);
    return [{ name, component, started, files: filesOf(snapshot, { name, component, started }) }];
  }),
);

export function filesInUseBy(snapshot: Snapshot, component: ControlPlaneName): FileInUse[] {
  return runningComponents(snapshot).find(({ name }) => name === component)?.files ?? [];
}

/** The changed files that a plan has their programs read, by restarting those. No undo brings the old ones back. */
export function filesReadAnew(before: Snapshot, after: Snapshot): FileInUse[] {
  const staying = runningComponents(after).map(({ name }) => name);
  return runningComponents(before).flatMap(({ name, files }) =>
    staying.includes(name) ? [] : files.filter(({ unreadSince }) => unreadSince !== undefined),
  );
}

function filesOf(
  { host, pods }: Snapshot,
  { name, component, started }: Omit<RunningComponent, 'files'>,
): FileInUse[] {
  const noted = ownRecordOf(host).components[name];
  const isThisRun = noted !== undefined && Date.parse(noted.seen) >= started;
  const release = pods.find(({ version }) => version)?.version?.minor ?? Infinity;
  return filesReadBy(component, name, host).flatMap((opened): FileInUse[] => {
    const { path, source, use } = opened;
    const times = timesOf(opened, component, host);
    // A file that is gone is for `flag-paths`.
    if (source === undefined || !times) return [];
    const onDisk = once(() => contentsOf(host, source, use));
    const [recorded, isRewritten] = [noted?.files[path], times.written > started];
    const reloads = reloadsItself(opened, component, release);
    const isLoading = use?.holds === 'encryption' && Date.now() - times.changed < RELOAD_DELAY;
    const contents = (): FileContents | undefined => {
      if (reloads && !isLoading) return onDisk();
      // A file's times miss some ways of replacing it, so the record comes first.
      if (isThisRun && recorded) return recorded;
      const isAsBefore = !isRewritten && recorded?.digest === onDisk()?.digest;
      return times.changed <= started || isAsBefore ? onDisk() : undefined;
    };
    const isUnread = !reloads && contents()?.digest !== onDisk()?.digest;
    const unreadSince = isUnread ? Math.max(times.changed, started) : undefined;
    return [{ ...opened, reader: name, source, contents, unreadSince, isRewritten }];
  });
}

function reloadsItself({ use, target }: OpenedPath, component: Component, release: number): boolean {
  const { reloads } = use ?? {};
  // A file that is mounted by itself stays the old one in the container, once it is replaced on the host.
  if (component.mounts.some(({ mountPath }) => cleanPath(mountPath) === target)) return false;
  if (typeof reloads === 'string') return booleanIn(flagOf(component, reloads)?.value ?? '') === true;
  return typeof reloads === 'number' ? release >= reloads : reloads === true;
}
