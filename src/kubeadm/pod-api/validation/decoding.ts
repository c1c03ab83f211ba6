// What Go's decoding of a pod would fail on, and what it would drop.
import { isObject } from '../../../data';
import type { Json, Key } from '../../../data';
import type { Field } from '../../../formats/document';
import { child, entriesOf } from '../../../formats/field';
import { nearest } from '../../../words';
import { canonicalQuantity } from '../quantity';
import { POD_SHAPE, shapeIn } from '../schema';
import type { Shape } from '../schema';
import { labelOf, quoted } from './error';
import type { ValidationError } from './error';

const HEADER = [
  ['apiVersion', 'v1'],
  ['kind', 'Pod'],
] as const;

export function decodingErrors(root: Field): ValidationError[] {
  const errors: ValidationError[] = [];
  const path: Key[] = [];

  function visitMember(parent: Shape, key: Key, value: Json): void {
    const shape = shapeIn(parent, key);
    path.push(key);
    if (shape === undefined) errors.push(unknownField(child(root, ...path), parent));
    else visit(value, shape);
    path.pop();
  }

  function visit(value: Json, shape: Shape): void {
    if (value === null || shape === 'any') return;
    if (!fits(value, shape)) errors.push(wrongType(child(root, ...path), shape));
    else if (Array.isArray(value))
      for (const [index, item] of value.entries()) visitMember(shape, index, item);
    else if (isObject(value))
      for (const key of Object.keys(value)) visitMember(shape, key, value[key] ?? null);
  }

  visit(root.value ?? null, POD_SHAPE);
  return errors.some(({ kind }) => kind === 'undecodable') ? errors : [...headerErrors(root), ...errors];
}

function headerErrors(root: Field): ValidationError[] {
  return HEADER.flatMap(([key, value]): ValidationError[] => {
    // Only these two keys are looked up without regard to case.
    const spellings = entriesOf(root).filter(([other]) => other.toLowerCase() === key.toLowerCase());
    if (spellings.some(([, field]) => field.value === value)) return [];
    const [message, remedy] = [`${key} is not ${value}`, `Write "${key}: ${value}".`];
    return [{ kind: 'undecodable', field: child(root, key), message, remedy }];
  });
}

function fits(value: Json, shape: Shape): boolean {
  if (typeof shape === 'object') return 'list' in shape ? Array.isArray(value) : isObject(value);
  if (shape === 'quantity') return canonicalQuantity(value) !== undefined;
  if (shape === 'integer') return Number.isInteger(value);
  if (shape === 'int-or-string') return typeof value === 'string' || Number.isInteger(value);
  return typeof value === shape;
}

function wrongType(field: Field, shape: Exclude<Shape, 'any'>): ValidationError {
  const [expected, remedy] = expectation(field.value, shape);
  const found = Array.isArray(field.value) ? 'list' : isObject(field.value) ? 'map' : typeof field.value;
  const message = `${labelOf(field)} is ${shape === 'quantity' ? '' : `a ${found}, `}not ${expected}`;
  return { kind: 'undecodable', field, message, remedy };
}

function expectation(value: Json | undefined, shape: Exclude<Shape, 'any'>): [string, string] {
  switch (shape) {
    case 'string':
      if (Array.isArray(value)) return ['a string', 'Write a single value, in quotes if it starts with "[".'];
      return isObject(value)
        ? ['a string', 'YAML reads "a: b" as a map. Write a flag as --name=value, or put the text in quotes.']
        : ['a string', 'Put the value in quotes.'];
    case 'integer':
      return ['a whole number', 'Write a whole number, without quotes or a unit.'];
    case 'boolean':
      return ['a boolean', 'Write true or false, without quotes.'];
    case 'quantity':
      return ['a quantity', 'Write a number with an optional suffix, such as 250m, 2 or 512Mi.'];
    case 'int-or-string':
      return ['a whole number or a name', "Write the port's number or its name."];
    default:
      return 'list' in shape
        ? ['a list', 'Start each item on its own line with "- ".']
        : ['a map', 'Write "key: value" lines, and check their indentation.'];
  }
}

function unknownField(field: Field, parent: Shape): ValidationError {
  const key = String(field.key);
  const known = typeof parent === 'object' && 'fields' in parent ? Object.keys(parent.fields) : [];
  const suggestion = nearest(key, known);
  // A misplaced argument or variable can end up as a key, with its secret.
  const name = /^[a-z][\w-]{0,63}$/i.test(key) ? `the field ${quoted(key)}` : 'a field';
  return {
    kind: 'unknown-field',
    field,
    message: `${name} is unknown in ${labelOf(field.parent ?? field)}`,
    remedy: suggestion ? `Rename it to ${suggestion}.` : 'Check its spelling and indentation, or remove it.',
  };
}
