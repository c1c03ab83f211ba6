import type { Json } from '../data';
import { PatcherError } from '../errors';
import type { Field } from './document';
import { child, entriesOf, itemsOf } from './field';
import { locationOf } from './source';
import { templateError } from './yaml';

const PLACEHOLDER = /\{\{.*\}\}|\{%|%\{|\$\{\w/;

/** A template may well parse. What it will hold is still unknown, so it is neither judged nor edited. */
export function refuseTemplate(field: Field): void {
  if (!holdsPlaceholder(field.value)) return;
  const inner = [...itemsOf(field), ...entriesOf(field).map(([key]) => child(field, key))];
  inner.forEach(refuseTemplate);
  const { code, message, remedy } = templateError(0);
  throw new PatcherError(code, message, remedy, locationOf(field));
}

const STATEMENT_LINE =
  /^[ \t]*(?:(?:\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|%\{.*?\}|<%.*?%>|\$\{[^}\n]*\})[ \t]*)+(?=\r?$)/gm;
const STATEMENT = /\{%.*?%\}|\{#.*?#\}|%\{.*?\}/g;
const EXPRESSION = /\{\{.*?\}\}|<%.*?%>|\$\{[^}\n]*\}/g;

/** A template without its statements, and with a word for each expression. Every line keeps its number. */
export function literalParts(template: string, word: string): string {
  return template.replace(STATEMENT_LINE, '').replace(STATEMENT, '').replace(EXPRESSION, word);
}

export function holdsPlaceholder(value: Json | undefined): boolean {
  if (typeof value === 'string') return PLACEHOLDER.test(value);
  return typeof value === 'object' && value !== null && Object.values(value).some(holdsPlaceholder);
}
