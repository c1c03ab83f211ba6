// How every new change is made: plan, pass the gate, lock, plan again, carry out, and undo on failure.
import { attempt, PatcherError, unlessFailed } from '../../errors';
import { remedyOf } from '../../finding';
import { filesReadAnew } from '../../node/files/in-use';
import { lossesBetween, unreadableBy } from '../../settings/effects';
import { controlPlanesOf } from '../../settings/effects/control-planes';
import { readAwaitedRestarts, saveAwaitedRestarts } from '../awaited-restarts';
import type { Refusal } from '../gate/refusal';
import { inspect, rehearsalsFor } from '../inspection';
import type { Inspection, InspectionContext } from '../inspection';
import { latestEntry } from '../journal';
import { withLock } from '../lock';
import { waitPolicyOf } from '../options';
import type { ChangeOptions } from '../options';
import type { Change } from '../plan';
import { Transaction } from '../transaction';
import { passGate } from './gate';
import { refuseForeignCluster } from './own-cluster';
import type { Planned } from './planned';
import { awaitCluster, store } from './proof';
import { checkQuorum } from './quorum';
import { schedule } from './stages';
import type { RestartPolicy, Schedule } from './stages';

const MOST_ROUNDS = 8;

export interface Run extends InspectionContext {
  /** For the journal. */
  command: string;
  /** A transaction of this same run, so that one rollback undoes both. */
  continues?: string | undefined;
  restartPolicy: RestartPolicy;
}

/** One reading of the node, with its plan and what became of that. */
export type Round<P> = P & Schedule & { overruled: Refusal[]; made: Change[] };

export interface Result<P> {
  /** From before the lock. */
  first: Round<P>;
  /** Those under the lock. The last one ended the transaction. */
  rounds: Round<P>[];
  last: Round<P>;
  /** Nothing in a dry run, or if there was nothing to do. */
  transaction?: Transaction;
}

/** `isRepeat`: the same request has been planned before. */
export type Planner<P> = (inspection: Inspection, isRepeat: boolean) => P | Promise<P>;

export async function carryOut<P extends Planned>(
  options: ChangeOptions,
  run: Run,
  planner: Planner<P>,
): Promise<Result<P>> {
  const { rehearsals = rehearsalsFor(options, run) } = run;
  const plan = async (isRepeat: boolean): Promise<Round<P>> => {
    const inspection = await inspect(options, { ...run, rehearsals });
    await refuseForeignCluster(inspection, options);
    const planned = await planner(inspection, isRepeat);
    const overruled = await passGate(planned, options, rehearsals);
    return { ...planned, ...schedule(planned, run.restartPolicy), overruled, made: [] };
  };
  const first = await plan(false);
  const { host } = first.inspection;
  const isResumed = first.isRecovery && unlessFailed(() => latestEntry(host))?.state === 'started';
  // A node that needs nothing is not even locked.
  if (options.dryRun || (first.stages.length === 0 && first.stored.changes.size === 0 && !isResumed))
    return { first, rounds: [], last: first };

  const waitPolicy = waitPolicyOf(options);
  for (const { message } of first.warnings ?? []) waitPolicy.onProgress({ message: `warning: ${message}` });
  return withLock(host, waitPolicy, async () => {
    const transaction = new Transaction({ host, waitPolicy, command: run.command, continues: run.continues });
    const awaited = host.kind === 'live' ? readAwaitedRestarts() : undefined;
    const rounds: Round<P>[] = [];
    try {
      // Each round reads afresh: others may write while we wait for the lock, or for a restart.
      while (rounds.length < MOST_ROUNDS) {
        const round = await plan(true);
        rounds.push(round);
        if (!(await isFinishedBy(round, transaction, options, rounds.length === MOST_ROUNDS))) continue;
        transaction.commit();
        return { first, rounds, last: round, transaction };
      }
      throw new PatcherError(
        'changed-meanwhile',
        "the node's files keep changing",
        'Find out what writes them.',
      );
    } catch (error) {
      if (!(error instanceof PatcherError)) throw error;
      if (rounds.some((round) => mustStay(round, transaction))) throw kept(transaction, error);
      const failure = await transaction.abort(error);
      attempt(() => {
        if (awaited) saveAwaitedRestarts(awaited);
      });
      throw withWarnings(failure, first);
    }
  });
}

/** False if there is more to do, or if someone else wrote in between. */
async function isFinishedBy(
  round: Round<Planned>,
  transaction: Transaction,
  options: ChangeOptions,
  isLastChance: boolean,
): Promise<boolean> {
  const { stages, stored, awaitsCluster, isRecovery } = round;
  const { length } = transaction.made;
  try {
    if (stages.length === 0) {
      await store(transaction, round, options);
      return true;
    }
    await changeNode(transaction, round, options);
    if (transaction.stillUnhealthy.length > 0) return true;
    // The API may be down for a cause that a recovery does not reach.
    if (!isRecovery && transaction.proved.length > 0) await awaitCluster(round, options);
    return stored.changes.size === 0 && !awaitsCluster;
  } catch (error) {
    if (error instanceof PatcherError && error.code === 'changed-meanwhile' && !isLastChance) return false;
    throw error;
  } finally {
    round.made = transaction.made.slice(length);
  }
}

async function changeNode(
  transaction: Transaction,
  round: Round<Planned>,
  options: ChangeOptions,
): Promise<void> {
  const { inspection, plan, stages, needed } = round;
  await checkQuorum(round, options);
  if (inspection.host.kind === 'live')
    saveAwaitedRestarts(needed.filter(({ invocation }) => invocation !== ''));
  // What cannot be undone comes last, so that no later failure asks for that.
  const irreversible = irreversibleIn(round);
  const rank = (subject = ''): number => Number(irreversible.includes(subject));
  await transaction.carryOut(
    stages.toSorted((a, b) => rank(a.check?.subject) - rank(b.check?.subject)),
    plan.restarts.map(({ unit }) => unit),
    inspection.cluster?.api,
  );
}

/** The components whose change, once they have run with it, cannot be undone without a loss. */
function irreversibleIn({ before, after }: Planned): string[] {
  return lossesBetween(controlPlanesOf(after).running, controlPlanesOf(before).running).map(
    ({ component }) => component,
  );
}

/** An API server that is not ready still takes writes, and encrypts them with its new key. */
function mustStay(planned: Planned, { proved, served }: Transaction): boolean {
  const { before, after } = planned;
  const written = unreadableBy(controlPlanesOf(before).running, controlPlanesOf(after).running);
  return (
    irreversibleIn(planned).some((name) => proved.includes(name)) ||
    written.some(({ component }) => served.includes(component))
  );
}

function kept(transaction: Transaction, { code, message, remedy, location }: PatcherError): PatcherError {
  transaction.commit();
  const outcome =
    'The change stays on this node, because undoing it could destroy data. It may not be stored: `kubeadm-patcher preflight` shows what is left to do.';
  return new PatcherError(code, message, `${outcome} ${remedy}`, location);
}

function withWarnings(failure: PatcherError, { before, after, warnings = [] }: Planned): PatcherError {
  const { code, message, remedy, location } = failure;
  if (code !== 'unhealthy') return failure;
  const lines = [
    ...warnings.map((each) => `${each.message}. ${remedyOf(each)}`),
    ...filesReadAnew(before, after).map(
      ({ reader, source }) =>
        `${source} has changed since ${reader} last started, and the undo leaves it as it is. If it is the cause, restore it.`,
    ),
  ];
  return new PatcherError(code, message, [remedy, ...new Set(lines)].join('\n'), location);
}
