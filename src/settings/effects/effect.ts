// What a component's settings do to a cluster's data, by whichever flag, variable, file or mount they do it.
import type { ControlPlaneName } from '../../kubeadm/components';
import type { Inquiry } from './inquiry';

/** Each item stands for a key, a place or a name. Items are compared, and never shown. */
export interface Footprint {
  /** What it can get at. To lose an item is to lose what lies behind it. */
  reads?: readonly string[];
  /** What every other control plane has to be able to read. */
  writes?: readonly string[];
  /** What does harm once it is there. */
  hazards?: readonly string[];
  /** The harm comes with every start, so any change to its pod brings it about. */
  isLostAtStart?: boolean;
  /** Why the items only stand in for the real ones. */
  doubt?: string | undefined;
}

export interface Effect {
  component: ControlPlaneName;
  /** What its loss costs, as a sentence. */
  consequence: string;
  /** Follows the name of a component that has lost it. */
  symptom: string;
  /** How to change it on several control planes, if there is a safe way. */
  steps?: string;
  /** `other` is the container that this one is compared with. */
  footprint(container: Inquiry, other: Inquiry): Footprint;
}
