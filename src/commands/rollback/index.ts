import type { Inspection } from '../../change/inspection';
import { readJournal, saveEntry } from '../../change/journal';
import type { Entry, Step } from '../../change/journal';
import { withLock } from '../../change/lock';
import { updateRecords } from '../../change/record';
import { isOutOfReach, planStoredUndo, planUndo, sweepAfter } from '../../change/undo';
import type { Undoing, UndoPolicy } from '../../change/undo';
import { ApiError, caught } from '../../cluster/api';
import { PatcherError } from '../../errors';
import { findingFrom } from '../../finding';
import { textOf } from '../../formats/field';
import type { Host } from '../../host/host';
import { openHost } from '../../host/open';
import type { HostOptions } from '../../host/open';
import { RESTART_ANNOTATION } from '../../kubeadm/paths';
import { refuseWhileKubeadmRuns } from '../../node/running-kubeadm';
import type { Snapshot } from '../../node/snapshot';
import type { Report } from '../report';
import { reported, reportOf } from '../reporting';
import { consequences } from './consequences';
import { inspectFor, passUndo } from './gate';
import type { RollbackOptions } from './gate';
import { notesOnHolders } from './peers';

const FILES_STAY =
  'A rollback does not bring back a file that a flag names. To go back to an old one, restore it, and run `kubeadm-patcher apply --restart`.';

const UNADOPTED =
  'The settings that this had stored are hand edits again, and the next upgrade will erase them. `kubeadm-patcher preflight` lists them.';

export interface TransactionSummary {
  id: string;
  state: Entry['state'] | 'damaged';
  time?: string;
  command?: string;
  targets: string[];
}

/** Oldest first. */
export function listTransactions(options: HostOptions = {}): TransactionSummary[] {
  return readJournal(openHost(options)).map((entry) => {
    if (entry.state === 'damaged') return { id: entry.id, state: entry.state, targets: [] };
    const { id, state, time, command, steps } = entry;
    return { id, state, time, command, targets: [...new Set(steps.flatMap(targetOf))] };
  });
}

function targetOf(step: Step): string[] {
  if (step.kind === 'configmap') return [`configmap/${step.name}`];
  if (step.kind === 'host-file' || step.kind === 'file') return [step.path];
  return step.kind === 'move' ? [step.from] : step.kind === 'copy-tree' ? [step.to] : [];
}

/** Undoes a transaction. If any part of it must not be undone, nothing is. */
export async function rollback(options: RollbackOptions = {}): Promise<Report> {
  const host = openHost(options);
  refuseWhileKubeadmRuns(options);
  // Also before the lock, so that a host with nothing to undo is not written to.
  chosenEntry(host, options.id);
  return withLock(host, options, () => undo(host, chosenEntry(host, options.id), options));
}

async function undo(host: Host, entry: Entry, options: RollbackOptions): Promise<Report> {
  const policy = options.force ? 'forced' : 'asked';
  const local = planUndo(host, entry.steps, policy);
  const inspection = await inspectFor(host, entry, options);
  const stored = await storedUndoings(inspection, entry, policy).catch(caught);
  const { before, after, forced } = await passUndo(
    inspection,
    entry,
    [...(stored instanceof ApiError ? [] : stored), ...local],
    options,
  );
  sweepAfter(host, entry.steps);

  const done: Undoing[] = [];
  const waysBack: WayBack[] = [];
  const runAll = async (undoings: readonly Undoing[]): Promise<undefined> => {
    for (const undoing of undoings) {
      waysBack.push(undoing.checkpoint());
      await undoing.run();
      if (!undoing.wasVoid?.()) done.push(undoing);
    }
    return undefined;
  };
  // The cluster first, while the API server is sure not to be restarting.
  const isRecorded = inspection.cluster?.record !== undefined;
  if (isRecorded) await updateRecords(inspection, before);
  const obstacle = stored instanceof ApiError ? stored : await runAll(stored).catch(caught);
  const undone = { before, wasAdoption: entry.command === 'adopt' };
  const unrecorded = isRecorded && !obstacle ? await updateRecords(inspection, after, undone) : [];
  try {
    await runAll(local);
    if (!obstacle) {
      waysBack.push(() => {
        saveEntry(host, entry);
      });
      saveEntry(host, { ...entry, state: 'undone' });
    }
  } catch (error) {
    if (!(error instanceof PatcherError)) throw error;
    // That file is now someone else's, and must stay as they wrote it.
    if (error.code === 'changed-meanwhile') waysBack.pop();
    throw await retreat(waysBack, error, entry.id);
  }

  const unfinished = obstacle && {
    ...findingFrom('cluster', obstacle),
    detail: `The files are restored, but not the ConfigMaps: \`rollback ${entry.id}\` finishes that.`,
  };
  return reportOf({
    findings: [...(unfinished ? [unfinished] : []), ...unrecorded, ...(await consequences(host, entry))].map(
      (each) => reported(each),
    ),
    changes: done.map(({ kind, target }) => ({ kind, target })),
    notes: [
      ...forced,
      ...(isRestartUndone(before, after) ? [FILES_STAY] : []),
      ...new Set(entry.steps.flatMap((step) => notesOn(host, step))),
      ...(undone.wasAdoption ? [UNADOPTED] : []),
      ...(obstacle ? [] : notesOnHolders(before, after, undone.wasAdoption)),
    ],
    transaction: entry.id,
  });
}

function isRestartUndone(before: Snapshot, after: Snapshot): boolean {
  const [old, fresh] = [before, after].map(({ pods }) =>
    pods.flatMap(({ field }) => textOf(field, 'metadata', 'annotations', RESTART_ANNOTATION) ?? []).join(),
  );
  return old !== fresh;
}

type WayBack = ReturnType<Undoing['checkpoint']>;

/** Puts back what a failed rollback had undone, and gives the failure to report. */
async function retreat(waysBack: readonly WayBack[], cause: PatcherError, id: string): Promise<PatcherError> {
  let outcome = 'Nothing was undone.';
  try {
    for (const putBack of waysBack.toReversed()) await putBack();
  } catch (error) {
    if (!(error instanceof PatcherError)) throw error;
    outcome = `The transaction may be partly undone; \`kubeadm-patcher rollback ${id}\` finishes that.`;
  }
  return new PatcherError(cause.code, cause.message, `${outcome} ${cause.remedy}`, cause.location);
}

function notesOn(host: Host, step: Step): string[] {
  if (step.kind === 'copy-tree') return [`The copy in ${step.to} is kept.`];
  return step.kind === 'file' && isOutOfReach(host, step)
    ? [`${step.path} is left as it is: it lay outside --root ${step.root}.`]
    : [];
}

function chosenEntry(host: Host, id: string | undefined): Entry {
  const journal = readJournal(host);
  const entry = journal.findLast((each) =>
    id === undefined ? each.state !== 'undone' : Number(each.id) === Number(id),
  );
  const remedy = '`kubeadm-patcher rollback --list` shows the transactions.';
  if (!entry)
    throw new PatcherError(
      'usage',
      id === undefined ? 'there is nothing to undo' : `there is no transaction ${id}`,
      remedy,
    );
  if (entry.state === 'damaged') throw entry.error;
  if (entry.state === 'undone')
    throw new PatcherError('usage', `transaction ${entry.id} has already been undone`, remedy);
  return entry;
}

async function storedUndoings(
  { cluster, notChecked }: Inspection,
  { steps }: Entry,
  policy: UndoPolicy,
): Promise<Undoing[]> {
  if (!steps.some(({ kind }) => kind === 'configmap')) return [];
  if (cluster?.api) return planStoredUndo(cluster.api, steps, policy);
  throw (
    cluster?.failures[0] ??
    new ApiError(undefined, `${notChecked[0] ?? 'the cluster'} is out of reach`, 'Give it a --kubeconfig.')
  );
}
