import type { Json, Path } from '../data';
import type { ErrorCode } from '../errors';
import type { Range, Splice } from './text';

/** An RFC 6902 operation whose pointer is still a list of keys. */
export type Operation = { op: 'add' | 'replace'; path: Path; value: Json } | { op: 'remove'; path: Path };

/** One parsed document. */
export interface Syntax {
  data: Json;
  /** Where the value at `path` starts, or else its nearest ancestor. */
  offsetOf(path: Path): number;
  /** The smallest change to the text that has the operation's effect. */
  splice(operation: Operation): Splice[];
  /** The first key that a map has twice. `data` has only its last value. */
  repeatedKey?(): { key?: string; start: number } | undefined;
}

export interface Format {
  name: 'YAML' | 'TOML' | 'environment file' | 'unit file';
  parse(text: string): Syntax;
  /** It is given a byte order mark too, since its program does not simply pass over one. */
  readsMark?: true;
  /** For a format whose files hold several documents. */
  stream?: {
    split(text: string): Range[];
    /** The text that adds a document to the end of `text`. */
    append(text: string, data: Json): string;
  };
}

/** Raised by a format, which knows offsets only. The document adds the file, line and excerpt. */
export class FormatError extends Error {
  constructor(
    readonly code: ErrorCode,
    readonly offset: number,
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}

export function cannotEdit(offset: number, reason: string): FormatError {
  return new FormatError(
    'unsafe-edit',
    offset,
    `cannot edit this safely: ${reason}`,
    'Make the change by hand.',
  );
}
