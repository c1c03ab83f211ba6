// The documents of one named file that concern a rule, and those inside them.
import { attempt, PatcherError } from '../errors';
import { itemsOf, rootOf, textOf } from '../formats/field';
import type { Field } from '../formats/field';
import { limits, mebibytes } from '../formats/limits';
import { countValues, documentRanges, locate, parseDocument } from '../formats/source';
import type { Document, Source } from '../formats/source';
import { embeddedSources } from './embedded';
import type { Relevance } from './relevance';

const DEEPEST_EMBEDDING = 4;

export interface InputDocuments {
  /** The file's own, then those of each file that it carries. A List gives its items. */
  files: Field[][];
  /** Of the files that could not be parsed until they are rendered. */
  templates: PatcherError[];
}

/** `leftOut` holds the positions of documents that are judged elsewhere. */
export function readDocuments(
  input: Source,
  relevance: Relevance,
  leftOut?: ReadonlySet<number>,
): InputDocuments {
  const found: InputDocuments = { files: [], templates: [] };
  const charge = budgetFor(input);

  const visit = (source: Source, depth: number): void => {
    const roots: Field[] = [];
    const carried: Source[] = [];
    for (const [index, range] of documentRanges(source).entries()) {
      if (depth === 0 && leftOut?.has(index)) continue;
      const text = source.text.slice(range.start, range.end);
      const isConcerned = relevance.concerns(text);
      if (!isConcerned && !relevance.mayHide(text)) continue;
      const document = attempt(() => parseDocument(source, range, index));
      if (document instanceof PatcherError) {
        if (!isConcerned) continue;
        if (document.code !== 'template') throw document;
        found.templates.push(document);
        return;
      }
      const before = roots.length + carried.length;
      for (const root of withoutLists(rootOf(document))) {
        if (isConcerned) roots.push(root);
        for (const inner of depth < DEEPEST_EMBEDDING ? embeddedSources(root) : []) {
          if (!relevance.concerns(inner.text) && !relevance.mayHide(inner.text)) continue;
          charge({ length: inner.isConfidential ? inner.text.length : 0 });
          carried.push(inner);
        }
      }
      if (roots.length + carried.length > before) charge({ document });
    }
    found.files.push(roots);
    for (const inner of carried) visit(inner, depth + 1);
  };
  visit(input, 0);
  return found;
}

/** Counts what stays in memory while the file is mended: parsed documents, and the text of decoded files. */
function budgetFor(input: Source): (kept: { document?: Document; length?: number }) => void {
  let [values, decoded, documents] = [0, 0, 0];
  return ({ document, length = 0 }) => {
    decoded += length;
    if (document) [values, documents] = [values + countValues(document.syntax.data), documents + 1];
    const excess =
      values > limits.relevantValues
        ? `${limits.relevantValues} values`
        : documents > limits.relevantDocuments
          ? `${limits.relevantDocuments} documents`
          : decoded > limits.documentLength && `${mebibytes(limits.documentLength)} of encoded files`;
    if (!excess) return;
    const place = document ? locate(document.source, document.start) : { file: input.name };
    throw new PatcherError(
      'limit',
      `more than ${excess} in the file need judging`,
      'Split it into several files.',
      place,
    );
  };
}

function withoutLists(root: Field): Field[] {
  return textOf(root, 'kind')?.endsWith('List') ? itemsOf(root, 'items').flatMap(withoutLists) : [root];
}
