// The stored values that this node's patches override.
import { unlessFailed } from '../../errors';
import { unpatched } from '../../kubeadm/inputs';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import type { ComponentName } from '../../kubeadm/components';
import { generate } from '../../node/generate';
import { settingsOf } from '../read';
import { compare, isSame } from '../setting';
import type { Difference, Settings } from '../setting';
import { withoutConfig } from './compare';

/** `generated` is the stored value, and `actual` the patch's. */
export interface HiddenSetting extends Difference {
  /** The file that wins. */
  patch: string;
}

export function hiddenSettings(name: ComponentName, inputs: KubeadmInputs): HiddenSetting[] {
  const { patches } = inputs;
  if (patches.length === 0) return [];
  const settingsFor = (each: KubeadmInputs): Settings => settingsOf(generate(name, each));
  const defaults = settingsFor(withoutConfig(name, inputs));
  return compare(settingsFor(unpatched(inputs)), settingsFor(inputs))
    .filter((each) => each.generated && !isSame(each.generated, defaults.get(each.name)))
    .map((each) => {
      const winner = patches.findLast((_, length) => {
        const earlier = unlessFailed(() => settingsFor({ ...inputs, patches: patches.slice(0, length) }));
        return !isSame(earlier?.get(each.name), each.actual);
      });
      return { ...each, patch: winner?.field.document.source.name ?? '' };
    });
}
