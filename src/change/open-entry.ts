import { attempt, PatcherError } from '../errors';
import { reading } from '../host/disk';
import type { Host } from '../host/host';
import { contentAt, realPathAt } from './file-changes';
import { isUnitStep, latestEntry, newEntry, prune, saveEntry } from './journal';
import type { Entry, Step, StepOf } from './journal';
import { digestOf } from './kept-text';
import { endTreeCopy } from './tree-copy';
import { planUndo, sweepAfter } from './undo';

/** The journal entry that a transaction is writing: a new one, or that of a run which it carries on. */
export class OpenEntry {
  private entry: Entry;
  /** As this run found it. */
  private readonly inherited: Entry;

  constructor(
    private readonly host: Host,
    command: string,
    continues: string | undefined,
  ) {
    const latest = latestEntry(host);
    this.entry = newEntry(latest, command);
    if (latest && latest.state !== 'damaged') {
      sweepAfter(host, latest.steps);
      if (latest.state === 'started' || (latest.state === 'applied' && latest.id === continues)) {
        const fresh = this.entry;
        this.entry = latest;
        // If its files have changed since, its steps would keep this run's from ever being undone.
        if (attempt(() => planUndo(host, latest.steps, 'own')) instanceof PatcherError) {
          this.close();
          this.entry = fresh;
        }
      }
    }
    this.inherited = this.entry;
  }

  get id(): string {
    return this.entry.id;
  }

  get isEmpty(): boolean {
    return this.entry.steps.length === 0;
  }

  /** The steps of this run. */
  get own(): Step[] {
    return this.entry.steps.slice(this.inherited.steps.length);
  }

  add(steps: readonly Step[]): void {
    this.save('started', [...this.entry.steps, ...steps]);
  }

  /** For steps that are known not to have been made. */
  forget(steps: readonly Step[]): void {
    const kept = this.entry.steps.filter((step) => !steps.includes(step));
    this.save(kept.length > 0 ? 'started' : 'undone', kept);
  }

  /** A copy is complete once the units are in place, since they make the kubelet use it. */
  endTreeCopies(): void {
    const { host } = this;
    const { steps } = this.entry;
    const isOpen = (step: Step): step is StepOf<'copy-tree'> =>
      step.kind === 'copy-tree' && step.changed === undefined;
    const units = [...new Map(steps.filter(isUnitStep).map((step) => [step.path, step])).values()];
    const isInPlace = (unit: StepOf<'host-file'>): boolean =>
      digestOf(reading(unit.path, () => contentAt(realPathAt(host, unit))) ?? '') === unit.after;
    if (!steps.some(isOpen) || units.length === 0 || !units.every(isInPlace)) return;
    this.save(
      'started',
      steps.map((step) => (isOpen(step) ? endTreeCopy(host, step) : step)),
    );
  }

  close(): void {
    if (this.isEmpty) return;
    this.endTreeCopies();
    this.save('applied', this.entry.steps);
    // The change stands whether or not old entries can be dropped.
    attempt(() => {
      prune(this.host);
    });
  }

  /** After this run's steps have been undone. If the disk refuses even this, a later run finds them unmade. */
  abandon(): void {
    const { state, steps } = this.inherited;
    attempt(() => {
      if (steps.length > 0) this.save(state, steps);
      else this.save('undone', this.entry.steps);
      prune(this.host);
    });
  }

  private save(state: Entry['state'], steps: Step[]): void {
    const entry = { ...this.entry, state, steps };
    saveEntry(this.host, entry);
    this.entry = entry;
  }
}
