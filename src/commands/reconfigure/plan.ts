// What `set`, `unset` and `apply` come to: changes to the node's files, and changes to what is stored.
import type { Planned } from '../../change/carry-out/planned';
import type { Inspection } from '../../change/inspection';
import { emptyPlan, extend } from '../../change/plan';
import type { Plan } from '../../change/plan';
import { actionsOf } from '../../finding';
import type { Finding } from '../../finding';
import { commandLineIn } from '../../node/component';
import type { Component } from '../../node/component';
import type { Snapshot } from '../../node/snapshot';
import { configDrift } from '../../rules/config-drift';
import { describe } from '../../settings/describe';
import type { Drift } from '../../settings/drift';
import { withProbes } from '../../settings/drift/compare';
import { differencesBetween } from '../../settings/read';
import type { Difference } from '../../settings/setting';
import { copiedFrom, restartOf, write } from '../../settings/write';
import { insideScript } from '../../settings/write/flags';
import type { AdoptedSetting } from '../adopt/options';
import type { AppliedSetting } from './options';

export interface Reconfiguration extends Planned {
  /** `plan` and `stored` together. */
  whole: Plan;
  /** It only has programs read their changed files, so there is nothing for a rollback to bring back. */
  onlyRestarts?: boolean;
  applied: AppliedSetting[];
  adopted?: AdoptedSetting[];
  warnings: Finding[];
  notes: string[];
  notChecked: string[];
}

/** The node's component is to have these settings as `source` has them. */
export interface Update {
  drift: Drift;
  source: Component;
  names: ReadonlySet<string>;
}

export function planWrites(
  inspection: Inspection,
  before: Snapshot,
  updates: readonly Update[],
  stored: Plan,
  /** With fixes of their own, for other components. */
  others: readonly Finding[] = [],
): Pick<
  Reconfiguration,
  'inspection' | 'before' | 'after' | 'fixed' | 'plan' | 'stored' | 'whole' | 'onlyRestarts' | 'applied'
> {
  const due = updates.map((update) => ({ ...update, differences: differencesFor(update) }));
  const applied = due.flatMap(({ drift, differences }) =>
    differences.map(({ name, generated: old, actual: fresh }) => ({
      component: drift.name,
      name,
      before: describe(old) ?? null,
      after: describe(fresh) ?? null,
    })),
  );
  const written = due.flatMap(({ drift, source, differences }): Finding[] => {
    const edits = write(drift.actual, copiedFrom(source, drift.actual, differences));
    const remedy = { does: 'changes it', actions: [...edits, ...restartOf(drift.actual)] };
    const message = `${drift.name} does not run with its stored configuration`;
    return edits.length > 0 ? [{ rule: configDrift.name, severity: 'warning', message, remedy }] : [];
  });
  const fixed = [...written, ...others];
  const actions = fixed.flatMap(actionsOf);
  const whole = extend(stored, before.host, actions);
  const after = whole === emptyPlan ? before : inspection.snapshot(whole);
  const plan = extend(emptyPlan, before.host, actions);
  const onlyRestarts = others.length > 0 && written.length === 0 && stored === emptyPlan;
  return { inspection, before, after, fixed, plan, stored, whole, onlyRestarts, applied };
}

/** From the node to `source`. The probes go with their flags, unless the node has edited them. */
function differencesFor({ drift: { name, actual, settings }, source, names }: Update): Difference[] {
  const all = differencesBetween(actual, source);
  const edits = new Set(settings.map((each) => each.name));
  const differences = withProbes(
    name,
    all.filter((each) => names.has(each.name)),
    all.filter((each) => !edits.has(each.name)),
  );
  const script = commandLineIn(actual)?.script;
  if (script && differences.some(({ kind }) => kind === 'flag')) throw insideScript(script);
  return differences;
}
