import { uniqBy } from 'es-toolkit';
import { carryOut } from '../../change/carry-out';
import type { Result, Run } from '../../change/carry-out';
import type { Planned } from '../../change/carry-out/planned';
import { judge } from '../../change/gate';
import type { Refusal } from '../../change/gate/refusal';
import { emptyPlan } from '../../change/plan';
import { updateRecords } from '../../change/record';
import type { Finding } from '../../finding';
import { KUBELET } from '../../kubeadm/components';
import { refuseWhileKubeadmRuns } from '../../node/running-kubeadm';
import type { Snapshot } from '../../node/snapshot';
import { describe } from '../../settings/describe';
import { comparedConfig } from '../../settings/drift';
import { ownerLines } from '../../settings/persist/owners';
import { patchesDirectoryOf } from '../../settings/write/own-patches';
import { diagnose } from '../preflight';
import { diffOf, reported, reportedChanges, withFindings } from '../reporting';
import { unusedConfig } from '../unused-config';
import { adoptAddOns } from './add-ons';
import { ADD_ON_NAMES, componentsNamed, prepare } from './job';
import type { Policy, Preparation } from './job';
import type { AdoptedSetting, AdoptOptions, AdoptReport } from './options';
import { planAdoption } from './plan';
import type { Adoption, Outcome } from './plan';

const AFTER_BACKUP =
  "The node's own files are unchanged. `kubeadm-patcher apply` brings the stored settings back into them.";

export type AdoptContext = Omit<Run, 'restartPolicy'> & Policy;

type PlannedAdoption = Planned & Preparation & Pick<Adoption, 'outcomes'> & { addOns: AdoptedSetting[] };

/** Stores this node's hand edits, so that kubeadm writes them again. Changes no manifest, and restarts nothing. */
export async function adopt(options: AdoptOptions = {}): Promise<AdoptReport> {
  componentsNamed(options, ADD_ON_NAMES);
  refuseWhileKubeadmRuns(options);
  return adoptOnce(options, { command: 'adopt' });
}

export async function adoptOnce(options: AdoptOptions, context: AdoptContext): Promise<AdoptReport> {
  const run = { ...context, restartPolicy: { restarts: 'none', waits: false } } as const;
  const outcome = await carryOut(options, run, async (inspection): Promise<PlannedAdoption> => {
    const preparation = prepare(inspection, options, context);
    const { job, asEdited } = preparation;
    const before = asEdited(job.read(job.base));
    const planWithout = async (
      refusals: readonly Refusal[],
    ): Promise<Pick<PlannedAdoption, 'stored' | 'outcomes' | 'addOns' | 'after'>> => {
      const { plan, outcomes } = await planAdoption(job, refusals);
      const base = plan === emptyPlan ? job.base : plan;
      const { plan: whole, adopted: addOns } = adoptAddOns(base, job.read(base), options, context);
      const stored = whole === base ? plan : whole;
      return { stored, outcomes, addOns, after: stored === emptyPlan ? before : asEdited(job.read(stored)) };
    };
    const everything = await planWithout([]);
    const losses = judge(before, everything.after).filter(({ kind }) => kind === 'loss');
    return {
      ...preparation,
      ...(losses.length > 0 ? await planWithout(losses) : everything),
      inspection,
      before,
      plan: emptyPlan,
      fixed: [],
      consent: { isClusterWide: job.sharing.isClusterWide },
      wayPast:
        'If you have prepared for that, make the change with `kubeadm-patcher set` or `unset`, and --force.',
    };
  });
  // The wrapper has other uses for its --config.
  const unused = context.command === 'adopt' ? unusedConfig(outcome.first.before, options.config) : [];
  return reportOn(outcome, options, unused);
}

/** With the findings that `preflight` has once the plan is carried out. */
async function reportOn(
  { rounds, last, transaction }: Result<PlannedAdoption>,
  options: AdoptOptions,
  warnings: readonly Finding[],
): Promise<AdoptReport> {
  const { inspection, after, stored: plan, findings, notChecked, notes } = last;
  const state = await diagnose(inspection, options, plan);
  const unrecorded = options.dryRun ? [] : await updateRecords(inspection, inspection.snapshot(plan));
  // A round that met a stale ConfigMap had written its patches already.
  const done = [...rounds.slice(0, -1).filter(({ made }) => made.length > 0), last];
  const keyOf = ({ component, difference }: Outcome): string => `${component} ${difference.name}`;
  const outcomes = [
    ...new Map(done.flatMap((round) => round.outcomes).map((each) => [keyOf(each), each])).values(),
  ];
  const addOns = uniqBy(
    done.toReversed().flatMap((round) => round.addOns),
    ({ component, name }) => `${component} ${name}`,
  );
  const changes = transaction?.made ?? [...plan.changes.values()];
  const stored = outcomes.filter(({ to }) => to !== 'nowhere');
  const owner = after.cluster?.owner;
  return {
    ...withFindings(state, [
      ...[...findings, ...warnings, ...unrecorded].map((finding) => reported(finding)),
      ...state.findings,
    ]),
    adopted: [...outcomes.map((outcome) => adoptedSetting(after, outcome)), ...addOns],
    changes: reportedChanges(changes),
    diff: diffOf(changes),
    ...(transaction?.id && { transaction: transaction.id }),
    notChecked: [...state.notChecked, ...notChecked],
    notes: [
      ...notes,
      ...(owner && stored.length > 0 ? [ownerLines(owner, stored)] : []),
      ...(options.fromBackup && stored.length > 0 ? [AFTER_BACKUP] : []),
    ],
  };
}

export function adoptedSetting(
  snapshot: Snapshot,
  { component, difference, to, reason, needs = [] }: Outcome,
): AdoptedSetting {
  const config = comparedConfig(snapshot);
  const shared =
    typeof config === 'string' ? undefined : component === KUBELET ? config.kubelet : config.field;
  const storedIn = {
    config: shared?.document.source.name ?? null,
    patch: patchesDirectoryOf(snapshot),
    nowhere: null,
  }[to];
  return {
    component,
    name: difference.name,
    value: describe(difference.actual) ?? null,
    storedIn,
    reason,
    ...(needs.length > 0 && { needs }),
  };
}
