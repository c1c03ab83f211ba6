import type { Json } from '../../data';
import type { ChangingSetting } from '../../finding';
import { HIDDEN, shownValue } from '../../formats/conceal';
import type { AddOn } from '../../kubeadm/add-ons';
import type { ObjectDifference, Step } from './objects';

const LONGEST = 200;
const HARMLESS =
  /(^|\.)(resources|labels|nodeSelector|tolerations|affinity|topologySpreadConstraints|image|securityContext|\w*[sS]trategy|priorityClassName|dnsPolicy|ports|selector|trafficDistribution)\b/;

/** Something that the next upgrade changes in an add-on. */
export interface AddOnSetting {
  name: string;
  kind: ChangingSetting['kind'];
  /** For a report. Nothing if it is not set. */
  now: string | undefined;
  after: string | undefined;
  /** Its loss changes nothing that runs, or kubeadm may write it again by itself. */
  isMinor?: boolean;
  /** One of the operator's own patches sets it. */
  isOperators?: boolean;
  /** In the workload, from what kubeadm writes to what is there. */
  difference?: ObjectDifference;
  /** Why nothing that kubeadm reads can hold it. */
  whyLost?: string | undefined;
}

/** As in `resources.limits.memory`. Another object than the workload comes first. */
export function nameOf({ name, workload }: AddOn, object: string, path: readonly Step[]): string {
  const steps = path.map((step) =>
    typeof step === 'string' ? `.${step}` : `[${JSON.stringify(step.id).replaceAll('"', '')}]`,
  );
  const dotted = steps.join('').slice(1);
  return object === workload
    ? dotted.replace(/^spec\.template\.spec\./, '').replace(`containers[${name}].`, '')
    : `${object} ${dotted}`;
}

/** A variable, an argument or an annotation may hold a credential. */
export function shown(name: string, value: Json | undefined): string | undefined {
  if (value === undefined) return undefined;
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const safe = /(^|\.)env\b/.test(name)
    ? HIDDEN
    : shownValue(name, text, () => HARMLESS.test(name) && !/annotations| data\./.test(name));
  if (safe === HIDDEN) return '(hidden)';
  return safe.length > LONGEST ? `${safe.slice(0, LONGEST)}...` : safe;
}

/** A label or an annotation of the object itself, and not of its pods. */
export function isAboutObject({ path }: ObjectDifference): boolean {
  return path[0] === 'metadata';
}
