// What the configuration lacks of a node's settings, and the patches that make up for it.
import { KUBELET } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import { KNOWN_RELEASES } from '../../kubeadm/defaults';
import { generateFlags } from '../../kubeadm/generate';
import { byRelease } from '../../kubeadm/inputs';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import { documentOf } from '../../node/component';
import { generate } from '../../node/generate';
import type { Snapshot } from '../../node/snapshot';
import { inputsIn } from '../drift';
import type { Drift } from '../drift';
import { driftedSettings, withProbes } from '../drift/compare';
import { excludes, replacedBy } from '../exclusions';
import { differencesBetween, settingsOf } from '../read';
import type { Difference, Settings } from '../setting';
import { copiedFrom, edited } from '../write';
import { isOwnPatch } from '../write/own-patches';
import { flagListOf, kubeletPatches, podPatches } from '../write/patches';
import type { PatchSet } from '../write/patches';

// Before it, kubeadm would take the list of flags to delete for the whole command.
const FIRST_DELETING_BY_VALUE = 29;

export interface Remainder {
  differences: Difference[];
  patches: PatchSet;
}

/** What kubeadm now generates for the node, with `edits`, against `snapshot`'s configuration and the operator's patches. */
export function remainderOf(
  { name, actual, inputs }: Drift,
  edits: readonly Difference[],
  snapshot: Snapshot,
): Remainder {
  const stored = generate(name, inputs);
  const desired = edited(
    stored,
    copiedFrom(actual, stored, withProbes(name, edits, differencesBetween(stored, actual))),
  );
  const others = withoutOwnPatches({ ...inputsIn(snapshot, inputs), patches: inputs.patches });
  const base = generate(name, others);
  const all = differencesBetween(base, desired);
  if (name === KUBELET) return { differences: all, patches: kubeletPatches(documentOf(desired).value, all) };
  // The probes follow a flag in the configuration, but not one in a patch.
  const differences = withProbes(name, driftedSettings(name, desired, others).settings, all);
  const style = {
    flagList: flagListOf(base),
    deletesByValue: inputs.kubeadm.releases.first >= FIRST_DELETING_BY_VALUE,
    laterDefaults: laterDefaults(name, settingsOf(base), differences, others),
  };
  return { differences, patches: podPatches(base, desired, differences, style) };
}

export function withoutOwnPatches(inputs: KubeadmInputs): KubeadmInputs {
  return { ...inputs, patches: inputs.patches.filter((patch) => !isOwnPatch(patch)) };
}

/** What a later kubeadm writes in place of the flags that differ. It would undo a removal, and clash with a value. */
function laterDefaults(
  name: ControlPlaneName,
  settings: Settings,
  differences: readonly Difference[],
  inputs: KubeadmInputs,
): string[] {
  const flags = differences
    .flatMap(({ kind, key }) => (kind === 'flag' ? [String(key[0])] : []))
    .filter((flag) => replacedBy(name, flag).length > 0);
  return (flags.length > 0 ? generateFlags(name, byRelease(inputs, KNOWN_RELEASES.last)) : [])
    .filter((later) => later.isBuiltIn && !settings.has(`--${later.name}`))
    .filter((later) => flags.some((flag) => excludes(name, flag, later)))
    .map((later) => `--${later.name}=${later.value}`);
}
