import type { Snapshot } from '../../node/snapshot';
import { judge, refusalAbout } from '.';
import { kubeletRefusals } from './kubelet-handshake';
import type { Refusal } from './refusal';
import { usesOfDroppedKeys } from './unused-keys';

/** The gate's verdict, with what only a running cluster can tell: which keys etcd needs, and what the kubelets serve. */
export async function judgeLive(before: Snapshot, after: Snapshot): Promise<Refusal[]> {
  if (before === after) return [];
  const refusals = judge(before, after, await usesOfDroppedKeys(before, after));
  const others = (await kubeletRefusals(before, after)).filter(
    ({ component, settings: [name = ''] }) => !refusalAbout(refusals, component, name),
  );
  return [...refusals, ...others];
}
