import { KNOWN_RELEASES } from '../kubeadm/defaults';
import type { Snapshot } from '../snapshot';
import type { Drift, Reference, Uncompared } from './drift';
import { kubeletDrift } from './kubelet';
import { podDrifts } from './pods';

/** What the node is compared with; or why there is nothing. An upgrade reads the stored one, so that comes first. */
export function referenceOf({ cluster, configs }: Snapshot): Reference | string {
  const reference = [cluster?.config, ...configs].find(
    (each): each is Reference => each?.generation !== undefined,
  );
  if (!reference) return 'no stored configuration or --config';
  return reference.releases.last < KNOWN_RELEASES.first ? "this kubeadm's defaults are not known" : reference;
}

export function driftOf(snapshot: Snapshot, reference: Reference): (Drift | Uncompared)[] {
  return [...podDrifts(snapshot, reference), ...kubeletDrift(snapshot, reference)];
}
