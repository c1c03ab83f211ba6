// The rehearsal of the pods that an upgrade will write.
import type { Finding } from '../../finding';
import type { ControlPlaneName } from '../../kubeadm/components';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import type { Snapshot } from '../../node/snapshot';
import { nextPods } from './candidates';
import type { Rehearsals } from './index';

export interface Upgrade {
  inputs: KubeadmInputs;
  pods: readonly ControlPlaneName[];
  /** Fetches the images. Without it, a pod whose image is missing is not rehearsed. */
  pull?: (() => Promise<void>) | undefined;
}

export async function rehearseUpgrade(
  rehearsals: Rehearsals,
  now: Snapshot,
  { inputs, pods, pull }: Upgrade,
): Promise<Finding[]> {
  if (rehearsals.isOff) return [];
  const find = async (): Promise<ReturnType<typeof nextPods>> =>
    nextPods(now, inputs, await rehearsals.images(now)).filter(({ name }) => pods.includes(name));
  const candidates = await find();
  if (!pull || !candidates.some(({ isImageMissing }) => isImageMissing))
    return rehearsals.refusals(candidates, now);
  await pull();
  return rehearsals.refusals(await find(), now);
}
