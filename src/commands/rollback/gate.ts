// An undo is a plan like any other.
import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { forcedNotes, refuseByRehearsal, refuseFaultyFiles, refuseLosses } from '../../change/carry-out/gate';
import type { ProgressOptions } from '../../change/progress';
import { refuseForeignCluster } from '../../change/carry-out/own-cluster';
import type { Proposal } from '../../change/carry-out/planned';
import { checkQuorum } from '../../change/carry-out/quorum';
import { errorOf } from '../../change/gate';
import { inspect } from '../../change/inspection';
import type { Inspection } from '../../change/inspection';
import type { Entry } from '../../change/journal';
import type { ClusterOptions, QuorumOptions } from '../../change/options';
import { emptyPlan, planOf } from '../../change/plan';
import { isOutOfReach } from '../../change/undo';
import type { Undoing } from '../../change/undo';
import type { Host } from '../../host/host';
import type { HostOptions } from '../../host/open';
import { CONTROL_PLANE, KUBELET } from '../../kubeadm/components';
import { filesReadAnew } from '../../node/files/in-use';
import { isOwnPatchFile } from '../../settings/write/own-patches';

const LATER_CHANGE =
  'It would go with a later change, which --force discards. Undo that change first, or use `set` or `unset`.';

/** The node as the transaction's own command saw it, with the same --config and --patches. */
export async function inspectFor(
  host: Host,
  { steps }: Entry,
  options: RollbackOptions,
): Promise<Inspection> {
  const pathsOf = (kind: 'file' | 'host-file'): string[] =>
    steps.flatMap((step) => (step.kind === kind && !isOutOfReach(host, step) ? [step.path] : []));
  const patch = pathsOf('host-file').find(isOwnPatchFile);
  const inspection = await inspect({
    ...options,
    config: pathsOf('file').find(existsSync),
    patches: patch && posix.dirname(patch),
  });
  await refuseForeignCluster(inspection, options);
  return inspection;
}

/** Throws if the undoings are refused. `forced` is what --force has allowed, in words. */
export async function passUndo(
  inspection: Inspection,
  { id }: Entry,
  undoings: readonly Undoing[],
  options: RollbackOptions,
): Promise<Pick<Proposal, 'before' | 'after'> & { forced: string[] }> {
  // --force alone might be meant for a file that has changed, so the transaction has to be named too.
  const isForced = options.force === true && options.id !== undefined;
  const discards = undoings.some(({ discardsLaterChange }) => discardsLaterChange);
  const proposal = {
    before: inspection.snapshot(emptyPlan),
    after: inspection.snapshot(planOf(undoings.flatMap(({ changes }) => changes))),
    consent: { forced: isForced ? ([...CONTROL_PLANE, KUBELET] as const) : [], isClusterWide: isForced },
    wayPast: `If you have prepared for that, run \`kubeadm-patcher rollback ${id} --force\`.`,
  };
  const overruled = await refuseLosses(proposal);
  // Naming one transaction is no consent to what another has done.
  for (const refusal of overruled)
    if (discards && refusal.settings.length > 0) throw errorOf(refusal, LATER_CHANGE);
  // The pod that comes back has run before, but not with these files.
  if (!isForced && filesReadAnew(proposal.before, proposal.after).length > 0) {
    refuseFaultyFiles(proposal, {});
    await refuseByRehearsal(proposal, inspection.rehearsals);
  }
  await checkQuorum(proposal, options);
  return { ...proposal, forced: forcedNotes(overruled) };
}

export interface RollbackOptions extends HostOptions, ClusterOptions, QuorumOptions, ProgressOptions {
  /** The latest that has not been undone, by default. */
  id?: string | undefined;
  /** Restore a file even though it has changed since; with an `id`, even though that destroys something. */
  force?: boolean | undefined;
}
