import { diffChars } from 'diff';
import type { Field } from '../../../formats/field';

export interface PodProblem {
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

/** The candidate that a slip of the fingers could have turned into `word`. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let maxEditLength = word.length < 8 ? 2 : 3;
  for (const candidate of candidates) {
    const changes = diffChars(word.toLowerCase(), candidate.toLowerCase(), { maxEditLength });
    if (!changes) continue;
    const distance = changes.reduce((sum, part) => sum + (part.added || part.removed ? part.count : 0), 0);
    if (distance === 0) return candidate;
    if (distance <= maxEditLength) [best, maxEditLength] = [candidate, distance - 1];
  }
  return best;
}
