// One repair, as one transaction.
import { errorOf, judge } from '../../change/gate';
import { emptyPlan } from '../../change/plan';
import type { Plan } from '../../change/plan';
import type { Snapshot } from '../../node/snapshot';
import { carryOut } from '../../change/carry-out';
import type { Run } from '../../change/carry-out';
import type { RestartPolicy } from '../../change/carry-out/stages';
import { lenient } from '../../rules/check';
import { planFixes } from '../fix';
import type { FixResult, Scope } from '../fix';
import { inspect } from '../../change/inspection';
import type { Inspection } from '../../change/inspection';
import { selectedRules } from '../../change/options';
import type { ChangeOptions } from '../../change/options';
import type { Report } from '../report';
import { repairReport } from './report';

const BY_HAND = 'If you have prepared for that, make this change by hand.';

export type RepairOptions = ChangeOptions;

export interface RepairContext extends Omit<Run, 'restartPolicy'> {
  scope: Scope;
  /** It goes with a `kubeadm upgrade` that we run. */
  isUpgrade?: boolean;
}

/** A fix that the gate refuses is left out, so that it holds up no other. */
export function planRepair(
  inspection: Inspection,
  options: RepairOptions,
  scope: Scope,
  isUpgrade = false,
): FixResult {
  const rules = scope === 'all' || isUpgrade ? selectedRules(options) : selectedRules(options).map(lenient);
  const read = (plan: Plan): Snapshot => inspection.snapshot(plan);
  const whole = planFixes(read, rules, scope);
  const fixResult =
    judge(whole.before, whole.after).length === 0
      ? whole
      : planFixes(read, rules, scope, (plan) => {
          for (const refusal of judge(whole.before, read(plan))) throw errorOf(refusal, BY_HAND);
        });
  // A desired value is set everywhere or nowhere.
  for (const [finding, refusal] of fixResult.refusals)
    if (finding.isRequested && refusal.code !== 'unsupported') throw refusal;
  return fixResult;
}

/** Throws if an option cannot work on this host. It is for failing at once, when the repair itself comes later. */
export async function tryOptions(options: RepairOptions): Promise<void> {
  planRepair(await inspect(options, { isLocalOnly: true }), options, 'blocking');
}

/** It cannot wait for the API, which may be down for the very fault, so the ConfigMaps are part of its plan. */
export async function repairOnce(options: RepairOptions, context: RepairContext): Promise<Report> {
  const run = { ...context, restartPolicy: restartPolicyOf(options, context) };
  return repairReport(
    await carryOut(options, run, (inspection) => ({
      ...planRepair(inspection, options, context.scope, context.isUpgrade),
      inspection,
      stored: emptyPlan,
      wayPast: BY_HAND,
      isRecovery: true,
    })),
  );
}

function restartPolicyOf({ restart, wait }: RepairOptions, { scope, command }: RepairContext): RestartPolicy {
  // While kubeadm runs, nothing is restarted or undone.
  if (scope === 'blocking') return { restarts: 'none', waits: false };
  // An operator's own repair wakes the hook, which must not then restart what they chose not to.
  return { restarts: !restart ? 'none' : command === 'hook' ? 'own' : 'all', waits: wait !== false };
}
