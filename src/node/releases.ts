// Which releases this node runs, and which it is about to.
import { installedVersionOf } from '../host/programs';
import { KNOWN_RELEASES } from '../kubeadm/defaults';
import { parseVersion } from '../kubeadm/version';
import { programOf } from './kubelet';
import { ownNodeOf } from './snapshot';
import type { Snapshot } from './snapshot';

export interface Span {
  /** The release that reads the settings now. Nothing if they are only stored, or it is not known. */
  running: number | undefined;
  /** Those that will read them, in order. */
  coming: number[];
  /** The release in which a fix must change nothing. */
  present: number | undefined;
}

/** Each release after `from`, up to `to`. Beyond the tables, one stands for them all. */
export function stepsBetween(from: number | undefined, to: number | undefined): number[] {
  if (to === undefined || from === to) return [];
  if (from === undefined || to < from) return [to];
  const known = Array.from(
    { length: Math.max(0, Math.min(to, KNOWN_RELEASES.last) - from) },
    (_, step) => from + step + 1,
  );
  return to > KNOWN_RELEASES.last ? [...known, to] : known;
}

/** Of this node's control plane. */
export function runningRelease({ pods }: Snapshot): number | undefined {
  return pods.find(({ version }) => version)?.version?.minor;
}

/** Of the newest API server. Mid-upgrade, that is on another node. */
export function clusterRelease(snapshot: Snapshot): number | undefined {
  const known = [runningRelease(snapshot), snapshot.cluster?.config?.statedVersion?.minor];
  return Math.max(...known.map((each) => each ?? 0)) || undefined;
}

/** Under `patch`, a file is judged against its own version unless another is asked for. */
export function targetOf({ node, version }: Snapshot): number | undefined {
  return node || version?.source === '--kubernetes-version' ? version?.minor : undefined;
}

/** The one that starts at the next boot. Only a running host tells. */
export function kubeletOnDisk({ host, node }: Snapshot): number | undefined {
  const program = node?.kubelet && programOf(node.kubelet);
  return parseVersion(program && installedVersionOf(host, program), 'image tag')?.minor;
}

/** Of a program on a running node. */
export function whyNoVersion({ host }: Snapshot): string {
  return host.kind === 'live' ? 'it tells no version' : 'a pod cannot run it';
}

export function kubeletSpan(snapshot: Snapshot): Span {
  const [onDisk, controlPlane] = [kubeletOnDisk(snapshot), runningRelease(snapshot)];
  const reported = parseVersion(ownNodeOf(snapshot)?.kubeletVersion, 'image tag')?.minor;
  const running = reported ?? (controlPlane && Math.min(controlPlane, onDisk ?? Infinity));
  const steps = stepsBetween(running ?? onDisk, targetOf(snapshot));
  const isNew = onDisk !== undefined && onDisk > (running ?? 0) && !steps.includes(onDisk);
  const coming = isNew ? [...steps, onDisk].sort((a, b) => a - b) : steps;
  return { running, coming, present: running ?? (coming[0] === undefined ? undefined : coming[0] - 1) };
}

/** The first release of the span that is `release` or later. */
export function firstFrom({ running, coming }: Span, release: number): number | undefined {
  return [running ?? 0, ...coming].find((each) => each >= release);
}

/** Whether an upgrade of the span passes from before `release` to it, or beyond. */
export function reaches({ running, coming }: Span, release: number): boolean {
  return (running ?? coming[0] ?? Infinity) < release && coming.some((each) => each >= release);
}
