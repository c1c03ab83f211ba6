// The flags that exclude or require each other.
import type { RuleFinding } from '../../finding';
import { flagName } from '../../formats/command-line';
import { whereIs } from '../../formats/located';
import { isControlPlaneName } from '../../kubeadm/components';
import { factsOf } from '../../kubeadm/flags';
import { flagOf } from '../../node/component';
import { componentsOf, isFullyKnown } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { exclusionsIn, mayExclude } from '../../settings/exclusions';
import { settingsOf } from '../../settings/read';
import { stopping } from '../rule';

export function exclusionFindings(snapshot: Snapshot): RuleFinding[] {
  return componentsOf(snapshot).flatMap((component) => {
    const { name, subject, isGenerated, args, patched = component } = component;
    if (!isControlPlaneName(name) || !mayExclude(name, patched.args)) return [];
    return exclusionsIn(name, settingsOf(patched)).map(([one, other]): RuleFinding => ({
      ...stopping(component),
      component: name,
      message: `${subject} ${isGenerated ? 'will' : 'does'} not start with both ${one.name} and ${other.name}`,
      location: whereIs(isGenerated ? (args.find((flag) => flag.name === one.key[0]) ?? component) : one),
      remedy: isGenerated
        ? 'Take one of them out of the configuration or the patches. `kubeadm-patcher adopt` then stores what the node has in a form that works.'
        : 'Remove one of them.',
    }));
  });
}

export function needFindings(snapshot: Snapshot): RuleFinding[] {
  return componentsOf(snapshot).flatMap((component) => {
    const { name, subject, isGenerated, patched = component } = component;
    if (!isControlPlaneName(name)) return [];
    const lacks = (flag: string): boolean => !flagOf(patched, flag)?.value;
    return patched.args.flatMap((flag) => {
      const { itemsNeed = {} } = factsOf(name, flagName(flag.name));
      return Object.entries(itemsNeed)
        .filter(([item, needed]) => flag.value.split(',').includes(item) && lacks(needed))
        .filter(() => isFullyKnown(snapshot, component))
        .map(([item, needed]): RuleFinding => ({
          ...stopping(component),
          component: name,
          message: `${subject} ${isGenerated ? 'will' : 'does'} not start with ${item} and no --${needed}`,
          location: whereIs(component.args.includes(flag) ? flag : component),
          remedy: `Give it --${needed}, or take ${item} out of --${flag.name}.`,
        }));
    });
  });
}
