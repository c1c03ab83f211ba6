import { child, insert, itemsOf, remove, set, textOf } from '../formats/field';
import type { Field } from '../formats/field';
import type { ControlPlaneName, Flag } from './component';
import type { Patch } from '../kubeadm/patches';
import { flagsAmong } from './pods/flag-words';
import type { Flags } from '../formats/located';

/** The flags that a patch gives a component. Only those of our own patches, one to an operation, can be edited. */
export function patchedFlags(
  { type, field }: Patch,
  component: ControlPlaneName,
): { args: Flag[]; flags: Flags } {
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
  const args = flagsAmong(words, component);
  const all = (name: string): Flag[] => args.filter((flag) => flag.name === name);
  const operationsOf = (name: string): Field[] => all(name).flatMap((flag) => flag.field.parent ?? []);
  return {
    args,
    flags: {
      all,
      set: (name, value) => {
        const uses = all(name).map((flag) => set(flag.field, `--${name}=${value}`));
        const path = textOf(args[0]?.field.parent ?? field, 'path') ?? '';
        return uses.length > 0 ? uses : [insert(field, { op: 'add', path, value: `--${name}=${value}` })];
      },
      remove: (name) => operationsOf(name).map(remove),
    },
  };
}
