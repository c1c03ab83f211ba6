// Whether a program can read a value. `set`, `adopt` and `preflight` all ask here.
import { isObject } from '../../data';
import type { Json } from '../../data';
import type { Field } from '../../formats/document';
import { entriesOf, pathOf } from '../../formats/field';
import { holdsPlaceholder } from '../../formats/template';
import { KUBELET } from '../components';
import type { ComponentName } from '../components';
import { factsOf, itemsIn } from '../flags';
import { entryOf } from '.';
import type { Kind, ValueType } from '.';
import { booleanIn, expectedForm, itemParts } from './judge';

/** The kubelet puts a variable in its place. */
function isExpanded(value: string): boolean {
  return /\$\([\w.-]+\)/.test(value);
}

/** The form that a flag's value should have had. Nothing if it has it, or is filled in later. */
export function expectedFlagForm(component: ComponentName, flag: string, value: string): string | undefined {
  if (isExpanded(value) || holdsPlaceholder(value)) return undefined;
  return expectedForm(entryOf('flag', component, flag)?.type, value);
}

/** The first item that is not among the flag's choices. */
export function unknownChoice(component: ComponentName, flag: string, value: string): string | undefined {
  const facts = factsOf(component, flag);
  if (isExpanded(value) || holdsPlaceholder(value)) return undefined;
  return itemsIn(facts, [value]).find((item) => facts.choices?.includes(item) === false);
}

export interface Name {
  kind: Kind;
  name: string;
  /** Whether it is turned on. */
  state?: boolean | undefined;
}

/** The gates, admission plugins or API versions in a flag's value. */
export function namesIn(component: ComponentName, flag: string, value: string): Name[] {
  const items = isExpanded(value) ? [] : itemsIn(factsOf(component, flag), [value]);
  return items.flatMap((item) => nameIn(component, flag, item) ?? []);
}

/** Nothing for an item that names none, such as `api/all=true`. */
export function nameIn(component: ComponentName, flag: string, item: string): Name | undefined {
  const kind = factsOf(component, flag).items;
  const [name = '', state = ''] = itemParts(item);
  if (!kind || name === '') return undefined;
  if (kind !== 'apiVersion')
    return { kind, name, state: kind === 'gate' ? booleanIn(state) : flag.startsWith('enable') };
  // A resource may follow the version.
  const version = /^(?!api\/)[^/]+\/[^/]+/.exec(name)?.[0];
  return version === undefined ? undefined : { kind, name: version, state: booleanIn(state) ?? true };
}

export interface MalformedField {
  /** Its path, with dots. */
  name: string;
  field: Field;
  form: string;
}

/** The parts of a KubeletConfiguration that Go fails to decode. */
export function malformedFields(field: Field): MalformedField[] {
  const { value = null } = field;
  const name = pathOf(field).join('.');
  const type = entryOf('kubeletField', KUBELET, name)?.type;
  if (!type) return entriesOf(field).flatMap(([, member]) => malformedFields(member));
  const malformed = (part: Field, as: ValueType): MalformedField[] => {
    const form = expectedData(as, part.value ?? null);
    return form === undefined ? [] : [{ name: pathOf(part).join('.'), field: part, form }];
  };
  // The first may be a number of nanoseconds, and each value of the second is a list.
  if (name === 'logging.flushFrequency' && Number.isInteger(value)) return [];
  if (!isObject(value) || (type !== 'map' && type !== 'boolMap')) return malformed(field, type);
  const inner = name === 'staticPodURLHeader' ? 'list' : type === 'map' ? 'string' : 'bool';
  return entriesOf(field).flatMap(([, member]) => malformed(member, inner));
}

function expectedData(type: ValueType, value: Json): string | undefined {
  if (value === null || holdsPlaceholder(value)) return undefined;
  const unless = (fits: boolean, form: string): string | undefined => (fits ? undefined : form);
  switch (type) {
    case 'bool':
      return unless(typeof value === 'boolean', 'true or false, without quotes');
    case 'int':
      return unless(Number.isInteger(value), 'a whole number, without quotes');
    case 'uint':
      return unless(
        Number.isInteger(value) && Number(value) >= 0,
        'a whole number, without a sign or quotes',
      );
    case 'float':
      return unless(typeof value === 'number', 'a number, without quotes');
    case 'quantity':
      return typeof value === 'number'
        ? undefined
        : expectedForm(type, typeof value === 'string' ? value : '');
    case 'duration':
    case 'ip':
      return expectedForm(type, typeof value === 'string' ? value : '');
    case 'string':
      return unless(typeof value === 'string', 'a string, in quotes if it looks like a number');
    case 'list':
      return unless(Array.isArray(value) && !value.some(isObject), 'a list of words');
    case 'objects':
      return unless(Array.isArray(value) && value.every(isObject), 'a list of maps');
    case 'map':
    case 'boolMap':
      return unless(isObject(value), 'a map');
  }
}
