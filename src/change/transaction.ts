import { ApiError } from '../cluster/api';
import type { Api } from '../cluster/api';
import { writeStored } from '../cluster/config-maps';
import { PatcherError } from '../errors';
import type { Host } from '../host/host';
import { hasSystemd, restart, systemctl } from '../host/services';
import { changedMeanwhile, makeChange, writeFile } from './file-changes';
import { waitFor } from './health-check';
import type { Baseline, HealthCheck, WaitPolicy } from './health-check';
import type { Step } from './journal';
import { OpenEntry } from './open-entry';
import type { Change, Write } from './plan';
import { stepsFor } from './steps';
import { beginTreeCopy, copyTree } from './tree-copy';
import { planStoredUndo, planUndo } from './undo';

// After these, a ConfigMap counts as one that cannot be written, so that it does not hold up the local fix.
const MOST_CONFLICTS = 5;

/** Changes that are made together, and the proof that they did no harm. */
export interface Stage {
  changes: Change[];
  /** A unit to restart after them. */
  restart?: string;
  check?: HealthCheck | undefined;
}

export interface TransactionContext {
  host: Host;
  /** For the journal. */
  command: string;
  waitPolicy: WaitPolicy;
  /** The id of a transaction of this same run, which is continued so that one rollback undoes both. */
  continues?: string | undefined;
}

/** One journal entry, from its first write to its end. The caller holds the lock. */
export class Transaction {
  readonly made: Change[] = [];
  readonly restarted: string[] = [];
  /** What has run with its change, and was healthy. */
  readonly proved: string[] = [];
  /** What has taken requests with its change, and never became healthy. */
  readonly served: string[] = [];
  /** ConfigMaps that could not be written. That stops nothing: the API may be down because of the very problem. */
  readonly unstored = new Map<Write, ApiError>();
  /** What was unhealthy before, and still is. */
  readonly stillUnhealthy: { subject: string; reason: string }[] = [];

  private readonly host: Host;
  private readonly entry: OpenEntry;
  private api: Api | undefined;
  private conflicts = 0;
  private failing: { subject: string; baseline: Baseline } | undefined;

  constructor(private readonly context: TransactionContext) {
    const { host, command, continues } = context;
    this.host = host;
    this.entry = new OpenEntry(host, command, continues);
  }

  get id(): string | undefined {
    return this.entry.isEmpty ? undefined : this.entry.id;
  }

  /**
   * `affected` are the units that read what is changed. Throws `changed-meanwhile` if the stages rest on a stale
   * reading, and can then be called with fresh ones.
   */
  async carryOut(stages: readonly Stage[], affected: readonly string[], api: Api | undefined): Promise<void> {
    this.api = api;
    const changes = stages.flatMap((stage) => stage.changes);
    const pending = stepsFor(this.host, changes);
    const restarts = [...new Set(affected)].map((unit): Step => ({ kind: 'restart', unit }));
    if (changes.length > 0) this.entry.add([...[...pending.values()].flat(), ...restarts]);
    try {
      for (const change of changes) if (change.kind === 'copy-tree') beginTreeCopy(this.host, change);
      const atFirst = await Promise.all(stages.map(async ({ check }) => check?.observe()));
      for (const [index, stage] of stages.entries()) {
        await this.letRecover(stage.check, atFirst[index]);
        await this.runStage(stage, pending);
      }
    } catch (error) {
      // Someone else's write is there now, and must not be taken for ours.
      if (error instanceof PatcherError && error.code === 'changed-meanwhile')
        this.entry.forget([...pending.values()].flat());
      throw error;
    }
  }

  /** All or nothing, for changes that count on each other. No other node sees what has to be undone for a file's sake. */
  async store(changes: readonly Change[], api: Api | undefined): Promise<void> {
    const isShared = (change: Change): boolean => change.kind === 'write' && change.home.kind === 'configmap';
    await this.carryOut(
      [{ changes: changes.toSorted((a, b) => Number(isShared(a)) - Number(isShared(b))) }],
      [],
      api,
    );
    for (const error of this.unstored.values()) throw error;
  }

  commit(): void {
    this.entry.close();
  }

  /** Undoes this run's steps, and gives the failure to report. */
  async abort(cause: PatcherError): Promise<PatcherError> {
    const { own } = this.entry;
    if (own.length === 0) return cause;
    const failure = (outcome: string): PatcherError =>
      new PatcherError(cause.code, cause.message, `${outcome} ${cause.remedy}`, cause.location);
    try {
      const unrestored = await this.undo(own);
      this.entry.abandon();
      return failure(
        unrestored === undefined ? 'Every change was undone.' : `Every change was undone, but ${unrestored}.`,
      );
    } catch (error) {
      if (!(error instanceof PatcherError)) throw error;
      const place = error.location ? `${error.location.file}: ` : '';
      return failure(
        `Undoing the change failed too (${place}${error.message}); \`kubeadm-patcher rollback ${this.entry.id}\` finishes that.`,
      );
    }
  }

  /** One component's restart upsets the next for a moment. Taken for broken, that one's change would never be undone. */
  private async letRecover(check: HealthCheck | undefined, atFirst: Baseline | undefined): Promise<void> {
    if (!check || !atFirst?.wasHealthy || (await check.observe()).wasHealthy) return;
    const cause = await waitFor(check.subject, () => atFirst.whyNotRestored(), this.context.waitPolicy);
    if (cause !== undefined) throw this.tooSlow(check.subject, cause);
  }

  private async runStage(
    { changes, restart: unit, check }: Stage,
    pending: Map<Change, Step[]>,
  ): Promise<void> {
    const baseline = await check?.observe();
    for (const change of changes) {
      await this.make(change, pending.get(change) ?? []);
      pending.delete(change);
    }
    if (changes.some(isUnitChange)) {
      this.reloadUnits();
      this.entry.endTreeCopies();
    }
    this.failing = check && baseline && { subject: check.subject, baseline };
    if (unit !== undefined) {
      this.context.waitPolicy.onProgress({ message: `restarting ${unit}` });
      this.restarted.push(unit);
      restart(unit);
    }
    if (check && baseline) await this.prove(check.subject, baseline);
    this.failing = undefined;
  }

  private async make(change: Change, steps: Step[]): Promise<void> {
    if (change.kind === 'copy-tree') copyTree(this.host, change);
    else if (change.kind !== 'write') makeChange(this.host, change);
    else if (change.home.kind !== 'configmap') writeFile(this.host, change.home, change);
    else if (this.api) {
      try {
        await writeStored(this.api, { ...change.home, text: change.after });
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (error.status === 409 && ++this.conflicts <= MOST_CONFLICTS) throw changedMeanwhile(change.name);
        // Without a refusal, the write may have been made after all, and the journal must know of it.
        if (error.status !== undefined && error.status < 500) this.entry.forget(steps);
        this.unstored.set(change, error);
        return;
      }
    }
    this.made.push(change);
  }

  private async prove(subject: string, baseline: Baseline): Promise<void> {
    const isHopeless = (): boolean => baseline.whyHopeless() !== undefined;
    const cause = await waitFor(
      subject,
      () => baseline.whyNotReplaced(),
      this.context.waitPolicy,
      isHopeless,
    );
    if (cause === undefined) {
      this.proved.push(subject);
      return;
    }
    if (baseline.hasServed()) this.served.push(subject);
    const fatal = baseline.whyHopeless();
    const reason = fatal ?? [cause, baseline.evidence()].filter(Boolean).join('; its log says: ');
    if (!baseline.wasHealthy) this.stillUnhealthy.push({ subject, reason });
    else if (fatal === undefined) throw this.tooSlow(subject, reason);
    else
      throw new PatcherError(
        'unhealthy',
        `${subject} does not run with the change: ${fatal}`,
        'Correct what it names.',
      );
  }

  private tooSlow(subject: string, reason: string): PatcherError {
    const message = `${subject} was healthy, and did not come back within ${this.context.waitPolicy.timeout / 1000} s: ${reason}`;
    return new PatcherError('unhealthy', message, 'If it only needs more time, raise --timeout.');
  }

  /** The local steps come first, since one of them may be what keeps the API server down. */
  private async undo(steps: readonly Step[]): Promise<string | undefined> {
    const { host, api, failing } = this;
    const { waitPolicy } = this.context;
    waitPolicy.onProgress({ message: 'undoing the change' });
    if (steps.some(({ kind }) => kind === 'copy-tree') && this.restarted.length > 0) {
      // The kubelet may have written to the new place, so going back is for the operator to decide.
      throw new PatcherError('journal', 'the kubelet has already run on the moved data', '');
    }
    // The copy stays. Marked as unfinished again, it is not taken for someone else's data.
    for (const change of this.made) if (change.kind === 'copy-tree') beginTreeCopy(host, change);
    for (const undoing of planUndo(host, steps, 'own')) await undoing.run();
    if (this.made.some(isUnitChange)) this.reloadUnits();
    for (const unit of this.restarted) restart(unit);
    const atLeastAMinute = { ...waitPolicy, timeout: Math.max(waitPolicy.timeout, 60_000) };
    const cause = failing?.baseline.wasHealthy
      ? await waitFor(failing.subject, () => failing.baseline.whyNotRestored(), atLeastAMinute)
      : undefined;
    for (const undoing of api ? await planStoredUndo(api, steps, 'own') : []) await undoing.run();
    return cause;
  }

  /** This restarts nothing. Without it, a kubelet that is started by hand would not see its new units. */
  private reloadUnits(): void {
    if (this.host.kind === 'live' && hasSystemd()) systemctl('daemon-reload');
  }
}

export function isUnitChange(change: Change): boolean {
  return change.kind === 'write' && change.home.kind === 'host-file' && change.name.includes('/systemd/');
}
