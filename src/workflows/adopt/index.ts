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
import { runningKubeadm } from '../running-kubeadm';
import { componentsNamed, prepare } from './job';
import type { Preparation } from './job';
import type { AdoptedSetting, AdoptOptions, AdoptReport } from './options';
import { planAdoption } from './plan';
import type { Adoption, Outcome } from './plan';

const MOST_ATTEMPTS = 5;
const AFTER_BACKUP =
  "The node's own files are unchanged. `kubeadm-patcher post-init -- kubeadm upgrade node` writes them from what is stored now.";

export interface AdoptContext extends InspectionContext {
  /** For the journal. */
  command: string;
  yieldsInConflict?: boolean;
  continues?: string | undefined;
}

type Planned = Adoption & Preparation & { inspection: Inspection };

/** Stores this node's hand edits, so that kubeadm writes them again. Changes no manifest, and restarts nothing. */
export async function adopt(options: AdoptOptions = {}): Promise<AdoptReport> {
  componentsNamed(options);
  if (options.root === undefined && runningKubeadm())
    throw new PatcherError(
      'locked',
      'kubeadm is running, and may be rewriting the files',
      'Run the command again when it has finished.',
    );
  return adoptOnce(options, { command: 'adopt' });
}

export async function adoptOnce(options: AdoptOptions, context: AdoptContext): Promise<AdoptReport> {
  const plan = async (): Promise<Planned> => {
    const inspection = await inspect(options, context);
    const preparation = await prepare(inspection, options, context.yieldsInConflict ?? false);
    return { inspection, ...preparation, ...(await planAdoption(preparation.job)) };
  };
  let planned = await plan();
  if (options.dryRun || planned.plan.changes.size === 0) return reportOn(planned, options);

  const { host } = planned.inspection;
  const waitPolicy = waitPolicyOf(options);
  const onWait = (pid: string): void => {
    waitPolicy.onProgress({ message: `waiting for process ${pid}, which is changing this node`, seconds: 0 });
  };
  return withLock(host, onWait, async () => {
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

/** All or nothing, since the patches and the configuration count on each other. */
async function carryOut(
  transaction: Transaction,
  { plan, inspection }: Planned,
): Promise<PatcherError | undefined> {
  // The ConfigMaps come last: no other node then sees what has to be undone for a file's sake.
  const changes = [...plan.changes.values()];
  const stored = changes.filter((change) => change.kind === 'write' && change.home.kind === 'configmap');
  try {
    await transaction.carryOut(
      [{ changes: [...changes.filter((each) => !stored.includes(each)), ...stored] }],
      [],
      inspection.cluster?.api,
    );
    for (const error of transaction.unstored.values()) throw error;
    transaction.commit();
    return undefined;
  } catch (error) {
    if (error instanceof PatcherError) return transaction.abort(error);
    throw error;
  }
}

/** With the findings that `preflight` has once the plan is carried out. */
async function reportOn(
  { inspection, plan, outcomes, findings, notChecked }: Planned,
  options: AdoptOptions,
): Promise<AdoptReport> {
  const after = inspection.snapshot(plan);
  const state = await diagnose(
    { ...inspection, snapshot: (_, workloads) => (workloads ? inspection.snapshot(plan, workloads) : after) },
    options,
  );
  const stored = outcomes.filter(({ to }) => to !== 'nowhere');
  const owner = after.cluster?.owner;
  return {
    ...withFindings(state, [...findings.map((finding) => reported(finding)), ...state.findings]),
    adopted: outcomes.map((outcome) => adoptedSetting(after, outcome)),
    changes: reportedChanges(plan.changes.values()),
    diff: diffOf(plan.changes.values()),
    notChecked: [...state.notChecked, ...notChecked],
    notes: [
      ...(owner && stored.length > 0 ? [ownerLines(owner, stored)] : []),
      ...(options.fromBackup && stored.length > 0 ? [AFTER_BACKUP] : []),
    ],
  };
}

function adoptedSetting(snapshot: Snapshot, { component, difference, to, reason }: Outcome): AdoptedSetting {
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
