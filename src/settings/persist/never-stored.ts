import type { ComponentName } from '../../node/component';
import type { Difference } from '../setting';
import { factsOfSetting } from '../../kubeadm/flags';

const BY_ITS_NAME = 'an upgrade waits for the pod by its name, so change it back';
const REASONS = new Map([
  ['command', "a patch would replace the whole command, and with it the next release's flags"],
  ['image', 'a patch would hold the component at this version; set imageRepository instead'],
  ['name', "patches find the container by kubeadm's name for it, so change it back"],
  ['metadata.name', BY_ITS_NAME],
  ['metadata.namespace', BY_ITS_NAME],
]);

export function whyNeverStored(component: ComponentName, difference: Difference): string | undefined {
  const isForOneStart = difference.actual && factsOfSetting(component, difference).scope === 'one-start';
  return isForOneStart
    ? 'it is for a single start, so take it out of the manifest'
    : REASONS.get(difference.name);
}
