import type { Json, Path } from '../../src/data';
import { attempt, PatcherError } from '../../src/errors';
import { child, insert, remove, rootOf, set } from '../../src/formats/field';
import type { Field } from '../../src/formats/document';
import type { Edit } from '../../src/formats/field';
import type { Format } from '../../src/formats/format';
import { rewrite } from '../../src/formats/rewrite';
import { parseDocuments } from '../../src/formats/source';
import type { Source } from '../../src/formats/document';

export type Change = (root: Field) => Edit;

const pathOf = (dotted: string | Path): Path =>
  typeof dotted === 'string'
    ? dotted.split('.').map((key) => (/^\d+$/.test(key) ? Number(key) : key))
    : dotted;

export const setting =
  (path: string | Path, value: Json): Change =>
  (root) =>
    set(child(root, ...pathOf(path)), value);
export const inserting =
  (path: string | Path, value: Json, index?: number): Change =>
  (root) =>
    insert(child(root, ...pathOf(path)), value, index);
export const removing =
  (path: string | Path): Change =>
  (root) =>
    remove(child(root, ...pathOf(path)));

export function sourceOf(format: Format, text: string): Source {
  return { name: 'input', text, format, home: { kind: 'file', path: 'input' } };
}

export function rootIn(source: Source, index = 0): Field {
  const document = parseDocuments(source)[index];
  if (!document) throw new Error(`there is no document ${index}`);
  return rootOf(document);
}

export function embedded(format: Format, parent: Field): Source {
  return { name: 'inner', text: String(parent.value), format, home: { kind: 'embedded', parent } };
}

export function edited(format: Format, text: string, ...changes: Change[]): string {
  const root = rootIn(sourceOf(format, text));
  return rewrite(changes.map((change) => change(root)))[0]?.text ?? text;
}

export function failureOf(action: () => unknown): PatcherError | undefined {
  const result = attempt(action);
  return result instanceof PatcherError ? result : undefined;
}
