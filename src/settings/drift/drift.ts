// How a node's file differs from what kubeadm would write there, and so what the next upgrade changes.
import type { Field } from '../../formats/field';
import type { ComponentName } from '../../node/component';
import type { KubeadmConfig } from '../../node/config';
import type { Generation } from '../../kubeadm/generate';
import { isSame } from '../setting';
import type { Difference, NamedSetting, Settings } from '../setting';

/**
 * `edit`: the stored configuration and the patches say nothing of it. `pending`: they set a value, and the node
 * still has kubeadm's default. `conflict`: they and the node each have a value of their own.
 */
export type DriftKind = 'edit' | 'pending' | 'conflict';

export interface DriftedSetting extends Difference {
  drift: DriftKind;
  /** What the next kubeadm writes. */
  after: NamedSetting | undefined;
}

export interface Drift {
  component: ComponentName;
  /** The node's file. */
  actual: Field;
  settings: DriftedSetting[];
  /** What the node has from the patches, and loses in an upgrade that is not given them. */
  patched: DriftedSetting[];
}

/** Why a component could not be compared. */
export interface Uncompared {
  component: ComponentName;
  reason: string;
}

/** A config that kubeadm generates a control plane from. */
export type Reference = KubeadmConfig & { generation: Generation };

/** `defaults` is what kubeadm writes from an empty configuration. */
export function driftKindOf({ name, generated, actual }: Difference, defaults: Settings): DriftKind {
  if (isSame(generated, defaults.get(name))) return 'edit';
  return isSame(actual, defaults.get(name)) ? 'pending' : 'conflict';
}
