// What a command hands over. How it is carried out depends on this alone.
import type { Consent } from '../gate';
import type { Plan } from '../plan';
import type { Finding } from '../../finding';
import type { Snapshot } from '../../node/snapshot';
import type { Inspection } from '../inspection';

/** What the gate judges. */
export interface Proposal {
  before: Snapshot;
  after: Snapshot;
  consent?: Consent;
  /** Tells the operator how to make a destructive change regardless. */
  wayPast: string;
  /** It mends or undoes something, and may uncover or bring back a component that cannot start. */
  isRecovery?: boolean;
}

export interface Planned extends Proposal {
  inspection: Inspection;
  /** Carried out first. Each pod or service that it changes has to come back. */
  plan: Plan;
  /** The findings that `plan` fixes, for the restarts that they need. */
  fixed: Finding[];
  /** To the patches and the configuration. It is carried out as a whole, once the node has proved `plan`. */
  stored: Plan;
  /** The components that have to be healthy before anything is stored. */
  proofs?: string[];
  /** The cluster did not answer, perhaps for the very fault that is being corrected. Then the rest is planned later. */
  awaitsCluster?: boolean;
  /** Shown before anything changes, and again if a component does not come back. */
  warnings?: Finding[];
}
