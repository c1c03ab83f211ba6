// Flags as a kubeadm config holds them: a map up to v1beta3, and a list of names and values since.
import { isObject } from '../../data';
import { PatcherError } from '../../errors';
import type { Action } from '../../finding';
import { child, entriesOf, insert, itemsOf, remove, set, textOf } from '../../formats/field';
import type { Field } from '../../formats/field';
import { locationOf } from '../../formats/source';
import type { Flags } from '../setting';
import { refuseTemplate } from '../template';
import type { Section } from './api';

interface Argument {
  name: string;
  entry: Field;
  value: Field;
}

/** `caveats` go with every edit. */
export function extraArgs(field: Field, api: Section['api'], caveats: readonly Action[]): Flags {
  const args = argumentsIn(field, api);
  const named = (name: string): Argument[] => args.filter((each) => each.name.replaceAll('_', '-') === name);
  // kubeadm adds the dashes itself, so such an entry never did what its author meant.
  const misspelt = (name: string): Argument[] => args.filter((each) => each.name === `--${name}`);
  return {
    all: (name) => named(name).map(({ value }) => ({ value: textValue(value), field: value })),
    set: (name, value) => {
      const kept = args.findLast((each) => each.name === name);
      const surplus = [...named(name), ...misspelt(name)].filter((each) => each !== kept);
      const addition = api.args === 'list' ? insert(field, { name, value }) : set(child(field, name), value);
      return [
        kept ? set(kept.value, value) : addition,
        ...surplus.map(({ entry }) => remove(entry)),
        ...caveats,
      ];
    },
    remove: (name) => [...named(name).map(({ entry }) => remove(entry)), ...caveats],
  };
}

function argumentsIn(field: Field, api: Section['api']): Argument[] {
  const isRightShape = api.args === 'list' ? Array.isArray(field.value) : isObject(field.value);
  if (!isRightShape && field.value !== undefined && field.value !== null) {
    const shape = api.args === 'list' ? 'a list of `name` and `value`' : 'a map';
    const message = `kubeadm rejects this: in ${api.name}, ${String(field.key)} is ${shape}`;
    throw new PatcherError('syntax', message, `Rewrite it as ${shape}.`, locationOf(field));
  }
  return api.args === 'list'
    ? itemsOf(field).map((entry) => ({
        name: textOf(entry, 'name') ?? '',
        entry,
        value: child(entry, 'value'),
      }))
    : entriesOf(field).map(([name, entry]) => ({ name, entry, value: entry }));
}

function textValue(field: Field): string {
  refuseTemplate(field);
  const value = field.value ?? '';
  if (typeof value === 'string') return value;
  throw new PatcherError(
    'syntax',
    'kubeadm rejects this: the value is not a string',
    'Quote it.',
    locationOf(field),
  );
}
