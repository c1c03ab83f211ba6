// The other nodes that have taken a stored setting which a rollback takes back.
import { unlessFailed } from '../../errors';
import { COMPONENTS, KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import { unpatched } from '../../kubeadm/inputs';
import { generate } from '../../node/generate';
import { peersOf } from '../../node/peers';
import { containerAmong } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { differencesBetween, settingsOf } from '../../settings/read';
import { isSame } from '../../settings/setting';
import type { Difference } from '../../settings/setting';
import { inWords } from '../../words';

const MOST_NAMED = 5;

/** After an adoption is undone, the nodes have their own edits again, and there is nothing to apply. */
export function notesOnHolders(before: Snapshot, after: Snapshot, wasAdoption: boolean): string[] {
  const peers = peersOf(before) ?? [];
  return COMPONENTS.flatMap((name) => {
    const undone = unlessFailed(() => undoneIn(name, before, after)) ?? [];
    const command = `\`kubeadm-patcher apply ${name}${name === KUBELET ? ' --restart' : ''}\``;
    const remedy = wasAdoption
      ? ''
      : ` Run ${command} there${peers.length > 1 ? ', on one node at a time' : ''}.`;
    if (undone.length === 0 || peers.length === 0) return [];
    // No API shows another kubelet's file.
    if (typeof peers === 'string' || name === KUBELET) {
      const nodes = typeof peers === 'string' ? 'Other nodes' : some(peers.map((peer) => peer.name));
      return wasAdoption
        ? []
        : [`${nodes} may have the undone change to ${subjectOf(name, undone)}.${remedy}`];
    }
    const holders = peers.flatMap(({ name: node, pods }) => {
      const container = containerAmong(pods, name);
      const held = undone.filter(
        (each) => container && isSame(settingsOf(container).get(each.name), each.actual),
      );
      return held.length > 0 ? [{ node, held }] : [];
    });
    if (holders.length === 0) return [];
    const subject = subjectOf(name, [...new Set(holders.flatMap(({ held }) => held))]);
    const verb = holders.length === 1 ? 'has' : 'have';
    return [`${some(holders.map(({ node }) => node))} still ${verb} the change to ${subject}.${remedy}`];
  });
}

function undoneIn(name: ComponentName, before: Snapshot, after: Snapshot): Difference[] {
  const [old, restored] = [before, after].map(({ cluster }) => {
    const inputs = cluster?.config?.inputs;
    return inputs && generate(name, unpatched(inputs));
  });
  return old && restored ? differencesBetween(restored, old) : [];
}

function subjectOf(component: ComponentName, settings: readonly Difference[]): string {
  return `${component} (${some(settings.map(({ name }) => name))})`;
}

function some(names: readonly string[]): string {
  const rest = names.length - MOST_NAMED;
  return inWords([...names.slice(0, MOST_NAMED), ...(rest > 0 ? [`${rest} more`] : [])]);
}
