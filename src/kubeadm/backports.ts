// The defaults that kubeadm gained within a minor release.
import type { KubeadmInputs } from './inputs';

/** With the first patch release of each minor release that may have it. */
type Backport<T> = readonly [name: string, value: T, patches: Record<number, number | undefined>];

export const BACKPORTED_ETCD_FLAGS: Backport<string>[] = [
  ['experimental-initial-corrupt-check', 'true', { 22: 10, 23: 7 }],
];
export const BACKPORTED_SPEC: Backport<number>[] = [['priority', 2000001000, { 25: 12, 26: 7 }]];

/** An older kubeadm may have installed a later patch release, so only those count that the node shows. */
export function backported<T>(
  rows: readonly Backport<T>[],
  { kubeadm, facts }: KubeadmInputs,
): Record<string, T> {
  const [, minor = 0, patch = 0] = (/^v?1\.(\d+)\.(\d+)/.exec(kubeadm.version ?? '') ?? []).map(Number);
  const present = rows.filter(
    ([name, , patches]) => patch >= (patches[minor] ?? Infinity) && facts.shown?.includes(name),
  );
  return Object.fromEntries(present.map(([name, value]) => [name, value]));
}
