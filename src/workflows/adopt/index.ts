import { withLock } from '../../change/lock';
import { Transaction } from '../../change/transaction';
import { PatcherError } from '../../errors';
import { patchesDirectoryOf } from '../../model/adoption/own-patches';
import { KUBELET } from '../../model/component';
import { referenceOf } from '../../model/drift';
import { describe } from '../../model/drift/describe';
import { ownerLines } from '../../model/kubeadm/owners';
import type { Snapshot } from '../../model/snapshot';
import { inspect } from '../inspection';
import type { Inspection, InspectionContext } from '../inspection';
import { diagnose } from '../preflight';
import { waitPolicyOf } from '../repair/once';
import { diffOf, reported, reportedChanges, withFindings } from '../reporting';
import { refuseWhileKubeadmRuns } from '../running-kubeadm';
import { componentsNamed, prepare } from './job';
import type { Policy, Preparation } from './job';
import type { AdoptedSetting, AdoptOptions, AdoptReport } from './options';
import { planAdoption } from './plan';
import type { Adoption, Outcome } from './plan';

const MOST_ATTEMPTS = 5;
const AFTER_BACKUP =
  "The node's own files are unchanged. `kubeadm-patcher apply` brings the stored settings back into them.";

export interface AdoptContext extends InspectionContext, Policy {
  /** For the journal. */
  command: string;
  continues?: string | undefined;
}

type Planned = Adoption & Preparation & { inspection: Inspection };

/** Stores this node's hand edits, so that kubeadm writes them again. Changes no manifest, and restarts nothing. */
export async function adopt(options: AdoptOptions = {}): Promise<AdoptReport> {
  componentsNamed(options);
  refuseWhileKubeadmRuns(options);
  return adoptOnce(options, { command: 'adopt' });
}

export async function adoptOnce(options: AdoptOptions, context: AdoptContext): Promise<AdoptReport> {
  const plan = async (): Promise<Planned> => {
    const inspection = await inspect(options, context);
    const preparation = await prepare(inspection, options, context);
    return { inspection, ...preparation, ...(await planAdoption(preparation.job)) };
  };
  let planned = await plan();
  if (options.dryRun || planned.plan.changes.size === 0) return reportOn(planned, options);

  const { host } = planned.inspection;
  const waitPolicy = waitPolicyOf(options);
  return withLock(host, waitPolicy.onProgress, async () => {
    for (let attempts = 1; ; attempts++) {
      const transaction = new Transaction({
        host,
        waitPolicy,
        command: context.command,
        continues: context.continues,
      });
      const failure = await carryOut(transaction, planned);
      if (!failure)
        return {
          ...(await reportOn(planned, options)),
          ...(transaction.id && { transaction: transaction.id }),
        };
      if (failure.code !== 'changed-meanwhile' || attempts === MOST_ATTEMPTS) throw failure;
      planned = await plan();
    }
  });
}

async function carryOut(
  transaction: Transaction,
  { plan, inspection }: Planned,
): Promise<PatcherError | undefined> {
  try {
    await transaction.store([...plan.changes.values()], inspection.cluster?.api);
    transaction.commit();
    return undefined;
  } catch (error) {
    if (error instanceof PatcherError) return transaction.abort(error);
    throw error;
  }
}

/** With the findings that `preflight` has once the plan is carried out. */
async function reportOn(
  { inspection, plan, outcomes, findings, notChecked, notes }: Planned,
  options: AdoptOptions,
): Promise<AdoptReport> {
  const after = inspection.snapshot(plan);
  const state = await diagnose(inspection, options, plan);
  const stored = outcomes.filter(({ to }) => to !== 'nowhere');
  const owner = after.cluster?.owner;
  return {
    ...withFindings(state, [...findings.map((finding) => reported(finding)), ...state.findings]),
    adopted: outcomes.map((outcome) => adoptedSetting(after, outcome)),
    changes: reportedChanges(plan.changes.values()),
    diff: diffOf(plan.changes.values()),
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
  { component, difference, to, reason }: Outcome,
): AdoptedSetting {
  const reference = referenceOf(snapshot);
  const shared =
    typeof reference === 'string' ? undefined : component === KUBELET ? reference.kubelet : reference.field;
  const storedIn = {
    config: shared?.document.source.name ?? null,
    patch: patchesDirectoryOf(snapshot),
    nowhere: null,
  }[to];
  return { component, name: difference.name, value: describe(difference.actual) ?? null, storedIn, reason };
}
