import type { RuleFinding } from '../finding';
import type { Snapshot } from '../model/snapshot';
import type { Desired } from '../model/desired';

/** A rule reads a snapshot and describes findings with their fixes. It writes nothing. */
export interface Rule {
  name: string;
  /** What holds when the rule finds nothing. */
  summary: string;
  why: string;
  fix: string;
  /** The desired values that it sets. */
  options: (keyof Desired)[];
  check(snapshot: Snapshot): RuleFinding[];
}
