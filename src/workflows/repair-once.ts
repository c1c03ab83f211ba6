// One transaction: read, plan, lock, carry out, and plan again if someone else wrote in between.
import { saveAwaitedRestarts } from '../change/awaited-restarts';
import type { Patience } from '../change/health-check';
import { readJournal } from '../change/journal';
import { withLock } from '../change/lock';
import { keyOf } from '../change/plan';
import { Transaction } from '../change/transaction';
import { attempt, PatcherError } from '../errors';
import { actionsOf, findingFrom } from '../finding';
import type { Finding } from '../finding';
import type { Host } from '../host/host';
import { invocationOf } from '../host/services';
import { inspect } from './inspection';
import type { Aside, Inspection } from './inspection';
import { leftOver, mend } from './mend';
import type { Mending, Scope } from './mend';
import { selectedRules } from './options';
import type { PreflightOptions, WaitOptions } from './options';
import { awaitingRestart } from './preflight';
import type { Report } from './report';
import { diffOf, reported, reportedChanges, reportOf, versionPart } from './reporting';
import { schedule } from './stages';
import type { Schedule } from './stages';

const DEFAULT_TIMEOUT = 4 * 60_000;
const MOST_ATTEMPTS = 8;

export interface RepairOptions extends PreflightOptions, WaitOptions {
  dryRun?: boolean | undefined;
  /** Restart the services whose configuration changed. */
  restart?: boolean | undefined;
}

export interface Errand extends Aside {
  /** For the journal. */
  command: string;
  scope: Scope;
  continues?: string | undefined;
}

interface Planned extends Schedule {
  inspection: Inspection;
  mending: Mending;
}

export function patienceOf({
  timeout = DEFAULT_TIMEOUT,
  onProgress = () => undefined,
}: WaitOptions): Patience {
  return { timeout, onProgress };
}

export function planRepair(inspection: Inspection, options: RepairOptions, scope: Scope): Mending {
  const mending = mend((plan) => inspection.snapshot(plan), selectedRules(options), scope);
  // A wanted value is set everywhere or nowhere.
  for (const [finding, refusal] of mending.refusals)
    if (finding.isRequested && refusal.code !== 'unsupported') throw refusal;
  return mending;
}

export async function repairOnce(options: RepairOptions, errand: Errand): Promise<Report> {
  const patience = patienceOf(options);
  // While kubeadm runs, nothing is restarted or undone.
  const isAlone = errand.scope !== 'blocking';
  const conduct = { restarts: isAlone && options.restart === true, waits: isAlone && options.wait !== false };
  const plan = async (): Promise<Planned> => {
    const inspection = await inspect(options, errand);
    const mending = planRepair(inspection, options, errand.scope);
    return { inspection, mending, ...schedule(mending, conduct) };
  };

  // A healthy node is not written to at all, not even for a lock.
  const first = await plan();
  const { host } = first.inspection;
  if (first.stages.length === 0 && !wasInterrupted(host)) return outcome(first);

  const onWait = (pid: string): void => {
    patience.onProgress({ message: `waiting for process ${pid}, which is changing this node`, seconds: 0 });
  };
  return withLock(host, onWait, async () => {
    const transaction = new Transaction({
      host,
      patience,
      command: errand.command,
      continues: errand.continues,
    });
    let mended: Finding[] = [];
    try {
      for (let attempts = 1; ; attempts++) {
        const planned = await plan();
        try {
          if (host.kind === 'live')
            saveAwaitedRestarts(planned.needed.filter(({ invocation }) => invocation !== ''));
          const affected = planned.mending.plan.restarts.map(({ unit }) => unit);
          await transaction.carryOut(planned.stages, affected, planned.inspection.cluster?.api);
          transaction.commit();
          return outcome(
            { ...planned, mending: { ...planned.mending, mended: [...mended, ...planned.mending.mended] } },
            transaction,
          );
        } catch (error) {
          if (
            !(error instanceof PatcherError) ||
            error.code !== 'changed-meanwhile' ||
            attempts === MOST_ATTEMPTS
          )
            throw error;
          mended = [
            ...mended,
            ...planned.mending.mended.filter((finding) => edits(finding, transaction.made)),
          ];
        }
      }
    } catch (error) {
      if (!(error instanceof PatcherError)) throw error;
      const failure = await transaction.abort(error);
      const fresh = first.mending.mended.map(({ rule }) => rule);
      if (host.kind === 'live')
        attempt(() => {
          saveAwaitedRestarts(first.needed.filter(({ rule }) => !fresh.includes(rule)));
        });
      throw failure;
    }
  });
}

function wasInterrupted(host: Host): boolean {
  const journal = attempt(() => readJournal(host));
  return !(journal instanceof PatcherError) && journal.at(-1)?.state === 'started';
}

function edits(finding: Finding, changes: Iterable<Transaction['made'][number]>): boolean {
  const keys = [...changes].flatMap((change) => (change.kind === 'write' ? [keyOf(change.home)] : []));
  return actionsOf(finding).some((action) => {
    const home = action.kind === 'edit' ? action.field.document.source.home : undefined;
    return home !== undefined && home.kind !== 'embedded' && keys.includes(keyOf(home));
  });
}

function outcome({ inspection, mending, needed, obstacles }: Planned, transaction?: Transaction): Report {
  const {
    made = [],
    restarted = [],
    stillUnhealthy = [],
    unstored = new Map<never, never>(),
    id,
  } = transaction ?? {};
  const awaited = needed.filter(({ unit, invocation }) => invocationOf(unit) === invocation);
  const stopped = new Set(
    needed.filter(({ unit }) => invocationOf(unit) === undefined).map(({ unit }) => unit),
  );
  const journal = attempt(() => readJournal(inspection.host));
  const findings: Finding[] = [
    ...stillUnhealthy.map(({ subject, reason }): Finding => ({
      rule: 'health',
      severity: 'error',
      message: `${subject} is still not healthy`,
      detail: `${reason}.`,
      remedy: 'It was not healthy before either, so the change stays. Read `journalctl -u kubelet`.',
    })),
    ...leftOver(mending, true),
    ...awaited.map((each) => awaitingRestart(each, obstacles.get(each.unit))),
    ...inspection.findings,
    ...[...unstored].map(([{ name }, error]) => ({
      ...findingFrom('cluster', error),
      detail: 'It is not mended yet.',
      location: { file: name },
    })),
    ...(journal instanceof PatcherError ? [] : journal).flatMap((entry) =>
      entry.state === 'damaged' ? [findingFrom('journal', entry.error, 'warning')] : [],
    ),
  ];
  return reportOf({
    findings: findings.map((finding) => reported(finding)),
    mended: mending.mended
      .filter((finding) => !edits(finding, unstored.keys()))
      .map((finding) => reported(finding, 'This run')),
    changes: [...reportedChanges(made), ...restarted.map((target) => ({ kind: 'restart', target }) as const)],
    diff: diffOf(made),
    notChecked: inspection.notChecked,
    notes: [...stopped].map((unit) => `${unit} is not running. The change takes effect when it starts.`),
    ...versionPart(mending.after.version),
    ...(id !== undefined && made.length > 0 && { transaction: id }),
  });
}
