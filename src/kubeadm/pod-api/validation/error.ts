import type { Field } from '../../../formats/document';

export interface ValidationError {
  kind: 'undecodable' | 'invalid' | 'unknown-field';
  field: Field;
  message: string;
  remedy: string;
}

export type Reject = (field: Field, message: string, remedy: string) => void;

/** Escaped, so that a message stays on one line. */
export function quoted(text: string): string {
  return JSON.stringify(text);
}

/** A field as a message names it: `image`, or `command[2]`. */
export function labelOf({ parent, key }: Field): string {
  return typeof key === 'number' && parent ? `${labelOf(parent)}[${key}]` : String(key ?? 'the document');
}
