// Prove first, then share: the node's files change, its components come back, and only then is anything stored.
import { readAwaitedRestarts, saveAwaitedRestarts } from '../../change/awaited-restarts';
import { waitFor } from '../../change/health-check';
import { withLock } from '../../change/lock';
import { Transaction } from '../../change/transaction';
import type { Stage } from '../../change/transaction';
import { caught } from '../../cluster/api';
import { readStored } from '../../cluster/config-maps';
import { attempt, PatcherError } from '../../errors';
import { ETCD, KUBELET } from '../../model/component';
import { KUBELET_UNIT } from '../../model/paths';
import { inspect } from '../inspection';
import { diagnose } from '../preflight';
import { isKubeletRunning, serviceCheck, whyPodUnhealthy } from '../repair/health-checks';
import { checkRestartOption, waitPolicyOf } from '../repair/once';
import { unhealthyFinding } from '../repair/report';
import { schedule } from '../repair/stages';
import type { Schedule } from '../repair/stages';
import type { Report } from '../report';
import { diffOf, reported, reportedChanges, restartsOf, withFindings } from '../reporting';
import { refuseWhileKubeadmRuns } from '../running-kubeadm';
import type { ReconfigureOptions, SetReport } from './options';
import type { Reconfiguration } from './plan';
import { checkQuorum } from './quorum';

const MOST_ROUNDS = 8;

/** `isRepeat`: the same request has been planned before. */
export type Planner = (isRepeat: boolean) => Promise<Reconfiguration>;

export async function reconfigure(
  command: string,
  options: ReconfigureOptions,
  plan: Planner,
): Promise<SetReport> {
  checkRestartOption(options);
  refuseWhileKubeadmRuns(options);
  const first = await plan(false);
  const { inspection, whole } = first;
  const { stages } = scheduleOf(first, options);
  if (options.dryRun || (whole.changes.size === 0 && stages.length === 0)) {
    const restarts = restartsOf(stages.flatMap(({ restart }) => restart ?? []));
    return reportOn(first, await diagnose(inspection, options, whole), {
      changes: [...reportedChanges(whole.changes.values()), ...restarts],
      diff: diffOf(whole.changes.values()),
    });
  }
  const waitPolicy = waitPolicyOf(options);
  for (const { message } of first.findings) waitPolicy.onProgress({ message: `warning: ${message}` });
  const { transaction, last } = await withLock(inspection.host, waitPolicy.onProgress, async () => {
    const open = new Transaction({ host: inspection.host, waitPolicy, command });
    return { transaction: open, last: await commitOrUndo(open, first, plan, options) };
  });
  const { made, restarted, stillUnhealthy, id } = transaction;
  const isStored = stillUnhealthy.length === 0 && !last.awaitsCluster;
  const findings = [...stillUnhealthy.map(unhealthyFinding), ...first.findings];
  const unstored = isStored || (last.stored.changes.size === 0 && !last.awaitsCluster) ? [] : [NOT_STORED];
  const isProved = inspection.host.kind !== 'live' || isKubeletRunning();
  const notChecked = [...first.notChecked, ...(isProved ? [] : ['that the change works (no kubelet runs)'])];
  return reportOn(
    { ...last, findings, notChecked, ...(!isStored && { adopted: [], notes: unstored }) },
    await diagnose(await inspect(options), options),
    {
      changes: [...reportedChanges(made), ...restartsOf(restarted)],
      diff: diffOf(made),
      ...(id !== undefined && { transaction: id }),
    },
  );
}

const NOT_STORED =
  "The change is in this node's file, but is not stored. Run the same command again once the control plane is healthy.";

function reportOn(
  { findings, notes, notChecked, adopted = [] }: Reconfiguration,
  state: Report,
  done: Partial<Report>,
): SetReport {
  return {
    ...withFindings(state, [...findings.map((finding) => reported(finding)), ...state.findings]),
    ...done,
    adopted,
    notes,
    notChecked: [...state.notChecked, ...notChecked],
  };
}

function scheduleOf({ node }: Reconfiguration, { restart }: ReconfigureOptions): Schedule {
  const result = schedule(node, { restarts: restart ? 'all' : 'none', waits: true });
  for (const obstacle of result.obstacles.values())
    throw new PatcherError('usage', obstacle.replace(/\.$/, ''), "Finish the kubelet's upgrade first.");
  return result;
}

/** Gives the last plan. Each round reads afresh, since a restart takes long enough for others to write. */
async function commitOrUndo(
  transaction: Transaction,
  first: Reconfiguration,
  plan: Planner,
  options: ReconfigureOptions,
): Promise<Reconfiguration> {
  const awaited = first.inspection.host.kind === 'live' ? readAwaitedRestarts() : undefined;
  // Another command may have held the lock, and changed both the node and what is stored.
  let planned = await plan(true);
  try {
    for (let round = 1; ; round++) {
      try {
        const steps = scheduleOf(planned, options);
        if (steps.stages.length === 0) {
          await store(transaction, planned, options);
          break;
        }
        await changeNode(transaction, planned, steps, options);
        if (transaction.stillUnhealthy.length > 0) break;
        if (transaction.proved.length > 0) await awaitCluster(planned, options);
        if (planned.stored.changes.size === 0 && !planned.awaitsCluster) break;
      } catch (error) {
        if (!(error instanceof PatcherError) || error.code !== 'changed-meanwhile' || round >= MOST_ROUNDS)
          throw error;
      }
      if (round > MOST_ROUNDS)
        throw new PatcherError(
          'changed-meanwhile',
          "the node's files keep changing",
          'Find out what writes them.',
        );
      planned = await plan(true);
    }
    transaction.commit();
  } catch (error) {
    if (!(error instanceof PatcherError)) throw error;
    if (first.irreversible.some((name) => transaction.proved.includes(name))) {
      transaction.commit();
      const remedy = `The change stays on this node, because undoing it could destroy data, but it may not be stored. ${error.remedy}`;
      throw new PatcherError(error.code, error.message, remedy, error.location);
    }
    const { code, message, remedy, location } = await transaction.abort(error);
    attempt(() => {
      if (awaited) saveAwaitedRestarts(awaited);
    });
    const warnings =
      code === 'unhealthy' ? first.findings.map((each) => `\n${each.message}. ${reported(each).remedy}`) : [];
    throw new PatcherError(code, message, remedy + warnings.join(''), location);
  }
  return planned;
}

async function changeNode(
  transaction: Transaction,
  { inspection, node, irreversible }: Reconfiguration,
  { stages, needed }: Schedule,
  { ignoreQuorum }: ReconfigureOptions,
): Promise<void> {
  if (!ignoreQuorum && stages.some(({ check }) => check?.subject === ETCD)) await checkQuorum(node.before);
  if (inspection.host.kind === 'live')
    saveAwaitedRestarts(needed.filter(({ invocation }) => invocation !== ''));
  const affected = node.plan.restarts.map(({ unit }) => unit);
  // What cannot be undone comes last, so that no later failure asks for that.
  const isLast = ({ check }: Stage): number => Number(irreversible.includes(check?.subject ?? ''));
  await transaction.carryOut(
    stages.toSorted((a, b) => isLast(a) - isLast(b)),
    affected,
    inspection.cluster?.api,
  );
}

/** A component can pass its probes and still have shut everyone out. */
async function awaitCluster(
  { inspection: { cluster } }: Reconfiguration,
  options: ReconfigureOptions,
): Promise<void> {
  const { api, kubeadm } = cluster ?? {};
  if (!api || !kubeadm) return;
  const whyNot = (): Promise<string | undefined> =>
    readStored(api, kubeadm.name, [kubeadm.key]).then(
      () => undefined,
      (error: unknown) => caught(error).message,
    );
  const objection = (await whyNot()) && (await waitFor('the cluster', whyNot, waitPolicyOf(options)));
  if (objection)
    throw new PatcherError(
      'unhealthy',
      `the cluster does not answer with the change: ${objection}`,
      'If it only needs more time, raise --timeout.',
    );
}

async function store(
  transaction: Transaction,
  { inspection, node: { before }, stored, proofs = [] }: Reconfiguration,
  options: ReconfigureOptions,
): Promise<void> {
  const changes = [...stored.changes.values()];
  // The node may have had the setting before this run, and be down because of it.
  const isWatched = changes.length > 0 && inspection.host.kind === 'live' && isKubeletRunning();
  for (const pod of before.pods.filter(({ name }) => isWatched && proofs.includes(name))) {
    const whyNot = (): Promise<string | undefined> => whyPodUnhealthy(pod, before.node?.kubelet);
    const objection = (await whyNot()) && (await waitFor(pod.name, whyNot, waitPolicyOf(options)));
    if (objection)
      throw new PatcherError(
        'unhealthy',
        `${pod.name} is not healthy, so the setting is not stored: ${objection}`,
        '`kubeadm-patcher preflight` may say why.',
      );
  }
  if (
    isWatched &&
    options.restart &&
    proofs.includes(KUBELET) &&
    !transaction.restarted.includes(KUBELET_UNIT)
  ) {
    const check = serviceCheck(KUBELET_UNIT, before.node?.kubelet, []);
    await transaction.carryOut([{ changes: [], restart: KUBELET_UNIT, check }], [], undefined);
  }
  if (transaction.stillUnhealthy.length === 0) await transaction.store(changes, inspection.cluster?.api);
}
