// Checks of single values. As in Go, an empty string is the same as none.
import { valueIn } from '../../../data';
import type { Field } from '../../../formats/document';
import { child, textOf } from '../../../formats/field';
import { labelOf, quoted } from './error';
import type { Reject } from './error';

export interface NameFormat {
  pattern: RegExp;
  remedy: string;
}

const WORD = '[a-z0-9](?:[a-z0-9-]*[a-z0-9])?';
const DOMAIN = `${WORD}(?:\\.${WORD})*`;
const LABEL_WORD = '[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?';

export const DNS_LABEL: NameFormat = {
  pattern: new RegExp(`^(?=.{1,63}$)${WORD}$`),
  remedy: 'Use up to 63 lower-case letters, digits and "-", with a letter or digit at each end.',
};
export const DNS_SUBDOMAIN: NameFormat = {
  pattern: new RegExp(`^(?=.{1,253}$)${DOMAIN}$`),
  remedy: 'Use up to 253 lower-case letters, digits, "-" and ".", with a letter or digit at each end.',
};
export const LABEL_KEY: NameFormat = {
  pattern: new RegExp(`^(?:(?=[^/]{1,253}/)${DOMAIN}/)?${LABEL_WORD}$`),
  remedy: 'Use up to 63 letters, digits, "-", "_" and ".", after an optional prefix such as example.com/.',
};
export const LABEL_VALUE: NameFormat = {
  pattern: new RegExp(`^(?:${LABEL_WORD})?$`),
  remedy: 'Use up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end.',
};
export const PORT_NAME: NameFormat = {
  pattern: /^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*$/,
  remedy: 'Use up to 15 lower-case letters, digits and single "-". Write a port number without quotes.',
};

export const LARGEST_INT32 = 2 ** 31 - 1;

export function isSet(parent: Field, key: string): boolean {
  return (valueIn(parent.value, key) ?? null) !== null;
}

export function numberOf(parent: Field, key: string): number | undefined {
  const value = valueIn(parent.value, key);
  return typeof value === 'number' ? value : undefined;
}

/** Returns the text, if there is any. */
export function requireText(parent: Field, key: string, reject: Reject): string | undefined {
  const text = textOf(parent, key);
  if (text) return text;
  reject(child(parent, key), `${labelOf(parent)} has no ${key}`, `Set ${key}, or check its indentation.`);
  return undefined;
}

export function checkName(field: Field, what: string, format: NameFormat, reject: Reject): void {
  const name = textOf(field);
  if (!name || format.pattern.test(name)) return;
  reject(field, `${quoted(name)} is not a valid ${what}`, format.remedy);
}

export function checkUnique(field: Field, what: string, seen: Set<string>, reject: Reject): void {
  const text = textOf(field);
  if (!text) return;
  if (seen.has(text)) reject(field, `the ${what} ${quoted(text)} is used twice`, 'Change or remove one.');
  seen.add(text);
}

export function checkEnum(parent: Field, key: string, allowed: readonly string[], reject: Reject): void {
  const text = textOf(parent, key);
  if (!text || allowed.includes(text)) return;
  reject(child(parent, key), `${key} cannot be ${quoted(text)}`, `Use one of: ${allowed.join(', ')}.`);
}

export function checkRange(parent: Field, key: string, least: number, most: number, reject: Reject): void {
  const value = numberOf(parent, key);
  if (value === undefined || (value >= least && value <= most)) return;
  reject(child(parent, key), `${key} cannot be ${value}`, `Use a number from ${least} to ${most}.`);
}

export function checkPortNumber(parent: Field, key: string, reject: Reject): void {
  if (isSet(parent, key)) checkRange(parent, key, 1, 65535, reject);
  else
    reject(child(parent, key), `${labelOf(parent)} has no ${key}`, `Set ${key}, or check its indentation.`);
}

export function checkOneOf(parent: Field, what: string, keys: readonly string[], reject: Reject): void {
  const present = keys.filter((key) => isSet(parent, key));
  const [first, second] = present;
  if (first === undefined) {
    reject(parent, `${labelOf(parent)} has no ${what}`, `Add one of: ${keys.join(', ')}.`);
  } else if (second !== undefined) {
    const message = `${labelOf(parent)} has more than one ${what}: ${present.join(', ')}`;
    reject(child(parent, second), message, 'Keep only one.');
  }
}
