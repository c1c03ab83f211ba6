// A text, the documents in it, and a place in one of those. A text may itself be a value of another document.
import type { Json, Key } from '../data';
import type { Format, Syntax } from './format';
import type { Range } from './text';

/** Where a text is kept. A host file is addressed inside the root; any other file by the caller's own path. */
export type Home =
  | { kind: 'host-file' | 'file'; path: string }
  | { kind: 'configmap'; name: string; key: string; resourceVersion: string; uid?: string | undefined };

export interface Source {
  /** For messages. */
  name: string;
  text: string;
  format: Format;
  home: Home | { kind: 'embedded'; parent: Field };
  /** Any of its values may be a secret, so no line of it is ever shown. */
  isConfidential?: boolean;
}

export interface Document extends Range {
  source: Source;
  /** Its position in the stream. A document that an edit would append has none yet. */
  index: number | undefined;
  syntax: Syntax;
}

export interface Field {
  document: Document;
  /** The map or list that holds it, and its key there. A root has neither. */
  parent: Field | undefined;
  key: Key | undefined;
  value: Json | undefined;
}
