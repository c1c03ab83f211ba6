// What `adopt` stores of CoreDNS and kube-proxy.
import { extend } from '../../change/plan';
import type { Plan } from '../../change/plan';
import type { Action } from '../../finding';
import type { Snapshot } from '../../node/snapshot';
import { addOnDrifts } from '../../settings/add-ons';
import type { AddOnDrift } from '../../settings/add-ons';
import { disable, patchAddOn, whyNotDisabled } from '../../settings/add-ons/persist';
import { patchesDirectoryOf } from '../../settings/write/own-patches';
import type { Policy } from './job';
import type { AdoptedSetting, AdoptOptions } from './options';

const IN_PATCH = 'the last control plane to be upgraded needs this patch, so adopt on each';

interface Stored {
  actions: Action[];
  adopted: AdoptedSetting[];
}

/** `snapshot` is the node as `plan` leaves it. A backup has no add-ons. */
export function adoptAddOns(
  plan: Plan,
  snapshot: Snapshot,
  { components = [], fromBackup }: AdoptOptions,
  policy: Policy,
): { plan: Plan; adopted: AdoptedSetting[] } {
  const results = (fromBackup ? [] : addOnDrifts(snapshot).drifts)
    .filter(({ addOn }) => components.length === 0 || components.includes(addOn.name))
    .map((drift) =>
      drift.returnsIn === undefined ? storeEdits(snapshot, drift, policy) : storeRemoval(drift, policy),
    );
  return {
    plan: extend(
      plan,
      snapshot.host,
      results.flatMap(({ actions }) => actions),
    ),
    adopted: results.flatMap(({ adopted }) => adopted),
  };
}

function storeRemoval(drift: AddOnDrift, { whyLocal, restoresAddOns }: Policy): Stored {
  const { addOn, inputs } = drift;
  if (restoresAddOns) return { actions: [], adopted: [] };
  const obstacle = whyNotDisabled(drift) ?? whyLocal;
  const storedIn = obstacle === undefined ? inputs.cluster.field.document.source.name : null;
  const reason =
    obstacle ?? `${addOn.workload} was deleted; take this out again if you want kubeadm to upgrade it`;
  return {
    actions: obstacle === undefined ? disable(drift) : [],
    adopted: [{ component: addOn.name, name: `${addOn.section}.disabled`, value: 'true', storedIn, reason }],
  };
}

function storeEdits(snapshot: Snapshot, drift: AddOnDrift, { yieldsInConflict }: Policy): Stored {
  const edits = drift.settings
    .filter(({ kind }) => kind !== 'pending')
    .map((edit) => {
      const yields = yieldsInConflict && edit.isOperators;
      return { edit, obstacle: edit.whyLost ?? (yields ? 'your patch wins' : undefined) };
    });
  const { actions, kept } = patchAddOn(
    snapshot,
    drift,
    edits.flatMap(({ edit, obstacle }) => (obstacle ? [] : [edit])),
  );
  const adopted = edits.map(({ edit, obstacle = 'no patch would keep it as it is' }) => ({
    component: drift.addOn.name,
    name: edit.name,
    value: edit.now ?? null,
    ...(kept.includes(edit)
      ? { storedIn: patchesDirectoryOf(snapshot), reason: IN_PATCH }
      : { storedIn: null, reason: obstacle }),
  }));
  return { actions, adopted };
}
