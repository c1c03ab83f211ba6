// An add-on's edits go into a patch, and its removal into the stored configuration.
import { isEmpty } from '../../data';
import type { JsonObject } from '../../data';
import { unlessFailed } from '../../errors';
import type { Action } from '../../finding';
import { child, set } from '../../formats/field';
import { detached } from '../../formats/source';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import type { Snapshot } from '../../node/snapshot';
import { withoutOwnPatches } from '../persist/remainder';
import { writePatches } from '../write/own-patches';
import { workloadFrom } from '.';
import type { AddOnDrift } from '.';
import { differencesOf, isSameValue, patchOf, valueAtPath } from './objects';
import type { AddOnSetting } from './setting';

/** Nothing if the stored configuration can say that. */
export function whyNotDisabled({ addOn, inputs }: AddOnDrift): string | undefined {
  return inputs.cluster.api.name === 'v1beta4'
    ? undefined
    : `\`${addOn.section}.disabled\` arrives with 1.31. Up to that release, kubeadm leaves it out if ${addOn.configMap} is deleted too`;
}

export function disable({ addOn, inputs }: AddOnDrift): Action[] {
  return [set(child(inputs.cluster.field, addOn.section, 'disabled'), true)];
}

/** Rewrites our patch with those of `edits` that it brings about, in this release and the next. */
export function patchAddOn(
  snapshot: Snapshot,
  drift: AddOnDrift,
  edits: readonly AddOnSetting[],
): { actions: Action[]; kept: readonly AddOnSetting[] } {
  const { addOn, inputs, releases } = drift;
  if (edits.length === 0) return { actions: [], kept: [] };
  const plus = (base: KubeadmInputs, patch: JsonObject): KubeadmInputs => ({
    ...base,
    patches: [
      ...base.patches,
      { target: addOn.target, type: 'strategic', field: detached(patch, base.cluster.field) },
    ],
  });
  const others = withoutOwnPatches(inputs);
  const desired = plus(
    inputs,
    patchOf(
      edits.flatMap(({ difference }) => difference ?? []),
      addOn.name,
    ),
  );
  const [from, to] = [others, desired].map((each) => workloadFrom(addOn, each, releases[0]));
  const patch = patchOf(differencesOf(from, to), addOn.name);
  const results = releases.map((release) =>
    unlessFailed(() => workloadFrom(addOn, plus(others, patch), release)),
  );
  const kept = edits.filter(
    ({ difference }) =>
      difference &&
      results.every((result) => result && isSameValue(valueAtPath(result, difference.path), difference.to)),
  );
  return kept.length < edits.length
    ? patchAddOn(snapshot, drift, kept)
    : { actions: writePatches(snapshot, addOn.target, isEmpty(patch) ? {} : { strategic: patch }), kept };
}
