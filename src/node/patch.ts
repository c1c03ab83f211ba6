import type { Field } from '../formats/document';
import { child, itemsOf, textOf } from '../formats/field';
import { isControlPlaneName, KUBELET } from '../kubeadm/components';
import type { ControlPlaneName, Flag } from '../kubeadm/components';
import type { Patch } from '../kubeadm/inputs';
import { KUBELET_TARGET } from '../kubeadm/patches';
import { componentWith } from './component';
import type { Component } from './component';
import { kubeletIn } from './kubelet';
import { flagsAmong } from './pods/flag-words';

/** As far as one patch describes it: a container's flags, or a kubelet's fields. Nothing for an add-on. */
export function componentInPatch(patch: Patch): Component | undefined {
  const { target, field } = patch;
  const name = target === KUBELET_TARGET ? KUBELET : target;
  const common = { name, subject: `the ${name} that kubeadm will patch`, isGenerated: true, field };
  if (name === KUBELET) return { ...kubeletIn(field), ...common };
  return isControlPlaneName(name)
    ? componentWith(flagsIn(patch, name), { ...common, origin: { kind: 'patch' } })
    : undefined;
}

function flagsIn({ type, field }: Patch, component: ControlPlaneName): Flag[] {
  const values =
    type === 'json'
      ? itemsOf(field)
          .filter((operation) => /^(add|replace)$/.test(textOf(operation, 'op') ?? ''))
          .filter((operation) =>
            /^\/spec\/containers\/0\/(command|args)(\/|$)/.test(textOf(operation, 'path') ?? ''),
          )
          .map((operation) => child(operation, 'value'))
      : itemsOf(field, 'spec', 'containers')
          .filter((container) => textOf(container, 'name') === component)
          .flatMap((container) => [child(container, 'command'), child(container, 'args')]);
  const words = values
    .flatMap((value): Field[] => [value, ...itemsOf(value)])
    .flatMap((word) => (typeof word.value === 'string' ? [{ value: word.value, field: word }] : []));
  return flagsAmong(words, component);
}
