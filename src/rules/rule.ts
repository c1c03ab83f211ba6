import type { Fault } from '../finding';
import type { Snapshot } from '../model/snapshot';
import type { Wanted } from '../model/wanted';

/** A rule reads a snapshot and describes faults with their fixes. It writes nothing. */
export interface Rule {
  name: string;
  /** What holds when the rule finds nothing. */
  summary: string;
  why: string;
  mending: string;
  /** The wanted values that it sets. */
  options: (keyof Wanted)[];
  check(snapshot: Snapshot): Fault[];
}
