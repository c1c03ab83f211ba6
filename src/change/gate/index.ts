// Whether a plan costs the cluster anything. The gate sees the cluster before and after, and not the command.
import { PatcherError } from '../../errors';
import type { ComponentName } from '../../kubeadm/components';
import type { Snapshot } from '../../node/snapshot';
import { lossRefusals } from './losses';
import { outageRefusals } from './outages';
import { publicationRefusals } from './publication';
import type { Refusal } from './refusal';
import type { KeyUses } from './unused-keys';

/** What the operator has allowed by name. */
export interface Consent {
  /** These may lose something. */
  forced?: readonly ComponentName[];
  /** What may be a secret can be shared. */
  isClusterWide?: boolean;
}

export function judge(before: Snapshot, after: Snapshot, keyUses: KeyUses = new Map()): Refusal[] {
  if (before === after) return [];
  return [
    ...lossRefusals(before, after, keyUses),
    ...outageRefusals(before, after),
    ...publicationRefusals(before, after),
  ];
}

export function isAllowed({ kind, component }: Refusal, { forced = [], isClusterWide }: Consent): boolean {
  return kind === 'loss' ? forced.includes(component) : isClusterWide === true;
}

export function refusalAbout(
  refusals: readonly Refusal[],
  component: ComponentName,
  setting: string,
): Refusal | undefined {
  return refusals.find((each) => each.component === component && each.settings.includes(setting));
}

/** `wayPast` tells how to do it regardless, with COMPONENT for the component's name. */
export function errorOf({ kind, component, message, steps }: Refusal, wayPast: string): PatcherError {
  const past =
    kind === 'loss' ? wayPast.replace('COMPONENT', component) : '--cluster-wide shares it regardless.';
  return new PatcherError('unsafe-edit', message, [steps, past].filter(Boolean).join(' '));
}
