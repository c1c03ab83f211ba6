import { KNOWN_RELEASES } from '../../kubeadm/defaults';
import type { Snapshot } from '../../node/snapshot';
import type { Drift, Reference, Uncompared } from './drift';
import { kubeletDrift } from './kubelet';
import { podDrifts } from './pods';

/** An upgrade reads the stored configuration, so that comes first. */
export function configIn({ cluster, configs }: Snapshot): Reference | undefined {
  return [cluster?.config, ...configs].find((each): each is Reference => each?.generation !== undefined);
}

/** What the node is compared with; or why there is nothing. */
export function referenceOf(snapshot: Snapshot): Reference | string {
  const reference = configIn(snapshot);
  if (!reference) return 'no stored configuration or --config';
  return reference.releases.last < KNOWN_RELEASES.first ? "this kubeadm's defaults are not known" : reference;
}

export function driftOf(snapshot: Snapshot, reference: Reference): (Drift | Uncompared)[] {
  return [...podDrifts(snapshot, reference), ...kubeletDrift(snapshot, reference)];
}
