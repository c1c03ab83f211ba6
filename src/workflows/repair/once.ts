// One transaction: read, plan, lock, carry out, and plan again if someone else wrote in between.
import { readAwaitedRestarts, saveAwaitedRestarts } from '../../change/awaited-restarts';
import type { WaitPolicy } from '../../change/health-check';
import { latestEntry } from '../../change/journal';
import { withLock } from '../../change/lock';
import { Transaction } from '../../change/transaction';
import { attempt, PatcherError, unlessFailed } from '../../errors';
import type { Finding } from '../../finding';
import type { Host } from '../../host/host';
import { hasSystemd } from '../../host/services';
import { lenient } from '../check';
import { inspect } from '../inspection';
import type { InspectionContext, Inspection } from '../inspection';
import { planFixes } from '../fix';
import type { FixResult, Scope } from '../fix';
import { selectedRules } from '../options';
import type { PreflightOptions, WaitOptions } from '../options';
import { refuseForeignCluster } from '../own-cluster';
import type { Report } from '../report';
import { isFixedBy, repairReport } from './report';
import type { Planned } from './report';
import { schedule } from './stages';
import type { RestartPolicy } from './stages';

const DEFAULT_TIMEOUT = 4 * 60_000;
const MOST_ATTEMPTS = 8;

export interface RepairOptions extends PreflightOptions, WaitOptions {
  dryRun?: boolean | undefined;
  /** Restart the services whose configuration changed. */
  restart?: boolean | undefined;
}

export interface RepairContext extends InspectionContext {
  /** For the journal. */
  command: string;
  scope: Scope;
  /** It goes with a `kubeadm upgrade` that we run. */
  isUpgrade?: boolean;
  continues?: string | undefined;
}

export function waitPolicyOf({
  timeout = DEFAULT_TIMEOUT,
  onProgress = () => undefined,
}: WaitOptions): WaitPolicy {
  return { timeout, onProgress };
}

export function checkRestartOption({ restart, root }: RepairOptions): void {
  if (!restart || (root === undefined && hasSystemd())) return;
  const cause = root === undefined ? 'systemd is not running' : 'nothing runs under --root';
  throw new PatcherError('usage', `--restart cannot work: ${cause}`, 'Leave --restart out.');
}

export function planRepair(
  inspection: Inspection,
  options: RepairOptions,
  scope: Scope,
  isUpgrade = false,
): FixResult {
  const rules = scope === 'all' || isUpgrade ? selectedRules(options) : selectedRules(options).map(lenient);
  const fixResult = planFixes((plan) => inspection.snapshot(plan), rules, scope);
  // A desired value is set everywhere or nowhere.
  for (const [finding, refusal] of fixResult.refusals)
    if (finding.isRequested && refusal.code !== 'unsupported') throw refusal;
  return fixResult;
}

/** Throws if an option cannot work on this host. It is for failing at once, when the repair itself comes later. */
export async function tryOptions(options: RepairOptions): Promise<void> {
  planRepair(await inspect(options, { isHurried: true }), options, 'blocking');
}

export async function repairOnce(options: RepairOptions, context: RepairContext): Promise<Report> {
  const plan = async (): Promise<Planned> => {
    const inspection = await inspect(options, context);
    const fixResult = planRepair(inspection, options, context.scope, context.isUpgrade);
    if (options.kubeconfig !== undefined) await refuseForeignCluster(inspection, fixResult.before);
    return { inspection, fixResult, ...schedule(fixResult, restartPolicyOf(options, context)) };
  };
  // A healthy node is not written to at all, not even for a lock.
  const first = await plan();
  const { host } = first.inspection;
  if (first.stages.length === 0 && !wasInterrupted(host)) return repairReport(first);

  const waitPolicy = waitPolicyOf(options);
  return withLock(host, waitPolicy.onProgress, async () => {
    const transaction = new Transaction({
      host,
      waitPolicy,
      command: context.command,
      continues: context.continues,
    });
    const awaited = host.kind === 'live' ? readAwaitedRestarts() : undefined;
    try {
      return repairReport(await carryOut(transaction, plan), transaction);
    } catch (error) {
      if (!(error instanceof PatcherError)) throw error;
      const failure = await transaction.abort(error);
      attempt(() => {
        if (awaited) saveAwaitedRestarts(awaited);
      });
      throw failure;
    }
  });
}

function restartPolicyOf({ restart, wait }: RepairOptions, { scope, command }: RepairContext): RestartPolicy {
  // While kubeadm runs, nothing is restarted or undone.
  if (scope === 'blocking') return { restarts: 'none', waits: false };
  // An operator's own repair wakes the hook, which must not then restart what they chose not to.
  return { restarts: !restart ? 'none' : command === 'hook' ? 'own' : 'all', waits: wait !== false };
}

function wasInterrupted(host: Host): boolean {
  return unlessFailed(() => latestEntry(host))?.state === 'started';
}

/** Gives the plan that went through, with what the attempts before it had fixed. */
async function carryOut(transaction: Transaction, plan: () => Promise<Planned>): Promise<Planned> {
  let earlier: Finding[] = [];
  for (let attempts = 1; ; attempts++) {
    const planned = await plan();
    const { inspection, fixResult, stages, needed } = planned;
    try {
      if (inspection.host.kind === 'live')
        saveAwaitedRestarts(needed.filter(({ invocation }) => invocation !== ''));
      const affected = fixResult.plan.restarts.map(({ unit }) => unit);
      await transaction.carryOut(stages, affected, inspection.cluster?.api);
      transaction.commit();
      return { ...planned, fixResult: { ...fixResult, fixed: [...earlier, ...fixResult.fixed] } };
    } catch (error) {
      const isStale = error instanceof PatcherError && error.code === 'changed-meanwhile';
      if (!isStale || attempts === MOST_ATTEMPTS) throw error;
      earlier = [...earlier, ...fixResult.fixed.filter((finding) => isFixedBy(finding, transaction.made))];
    }
  }
}
