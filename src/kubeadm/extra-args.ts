// Flags as a kubeadm config holds them: a map up to v1beta3, and a list of names and values since.
import { isObject } from '../data';
import { PatcherError } from '../errors';
import type { Field } from '../formats/document';
import { child, entriesOf, itemsOf, textOf } from '../formats/field';
import { locationOf } from '../formats/source';
import { refuseTemplate } from '../formats/template';
import type { Section } from './api';
import type { Flag } from './components';
import { KEEPS_ARG_ORDER } from './defaults';
import type { Kubeadm } from './inputs';

export interface ExtraArg extends Flag {
  entry: Field;
}

/** As they are written. */
export function extraArgsOf(field: Field, api: Section['api']): ExtraArg[] {
  const isRightShape = api.args === 'list' ? Array.isArray(field.value) : isObject(field.value);
  if (!isRightShape && field.value !== undefined && field.value !== null) {
    const shape = api.args === 'list' ? 'a list of `name` and `value`' : 'a map';
    const message = `kubeadm rejects this: in ${api.name}, ${String(field.key)} is ${shape}`;
    throw new PatcherError('syntax', message, `Rewrite it as ${shape}.`, locationOf(field));
  }
  const argument = (name: string, entry: Field, value: Field): ExtraArg => ({
    name,
    value: textOf(value) ?? '',
    field: value,
    entry,
  });
  return api.args === 'list'
    ? itemsOf(field).map((entry) => argument(textOf(entry, 'name') ?? '', entry, child(entry, 'value')))
    : entriesOf(field).map(([name, entry]) => argument(name, entry, entry));
}

/** Older releases sort the uses of one flag by their values, so the last entry need not win. */
export function inKubeadmOrder<F extends Flag>(
  defaults: F[],
  extra: F[],
  { releases, version }: Kubeadm,
): F[] {
  const sorted = (flags: F[]): F[] =>
    flags.toSorted((a, b) => ((a.name === b.name ? a.value < b.value : a.name < b.name) ? -1 : 1));
  const [, minor, patch] = (/^v?1\.(\d+)\.(\d+)/.exec(version ?? '') ?? []).map(Number);
  const first = KEEPS_ARG_ORDER[Math.min(releases.first, 36)] ?? Infinity;
  const keepsOrder = (minor === releases.first ? (patch ?? 0) : 0) >= first;
  if (!keepsOrder) return sorted([...defaults, ...extra]);
  // A map has no order of its own.
  return [
    ...sorted(defaults),
    ...(extra.every(({ field }) => field.key === 'value') ? extra : sorted(extra)),
  ];
}

export function checkText(flag: Flag): Flag {
  if (flag.isBuiltIn) return flag;
  refuseTemplate(flag.field);
  if (typeof (flag.field.value ?? '') === 'string') return flag;
  const message = 'kubeadm rejects this: the value is not a string';
  throw new PatcherError('syntax', message, 'Quote it.', locationOf(flag.field));
}
