// The documents of one named file that concern a rule, and those inside them.
import { attempt, PatcherError } from '../../../errors';
import type { Field, Source } from '../../../formats/document';
import { itemsOf, rootOf, textOf } from '../../../formats/field';
import { limits, mebibytes } from '../../../formats/limits';
import { countValues, documentRanges, locate, parseDocument } from '../../../formats/source';
import { holdsPlaceholder } from '../../../formats/template';
import { templateError } from '../../../formats/yaml';
import { embeddedSources, isOtherText } from './embedded';
import type { Relevance } from './relevance';

const DEEPEST_EMBEDDING = 4;

/** The first three bound what stays in memory while a file is fixed, and the last bounds the time. */
const ALLOWANCES = {
  values: [limits.relevantValues, `${limits.relevantValues} values`],
  documents: [limits.relevantDocuments, `${limits.relevantDocuments} documents`],
  text: [limits.documentLength, `${mebibytes(limits.documentLength)} of text`],
  decodedBytes: [limits.decodedBytes, `${mebibytes(limits.decodedBytes)} of encoded files`],
} as const;

export interface InputDocuments {
  /** The file's own, then those of each file that it carries. A List gives its items. */
  files: Field[][];
  /** Templates and scripts, which cannot be judged until they have run. */
  failures: PatcherError[];
}

interface Reading extends InputDocuments {
  relevance: Relevance;
  spend(allowance: keyof typeof ALLOWANCES, amount: number): void;
}

export function readDocuments(input: Source, relevance: Relevance): InputDocuments {
  const spent = { values: 0, documents: 0, text: 0, decodedBytes: 0 };
  const spend: Reading['spend'] = (allowance, amount) => {
    const [most, inWords] = ALLOWANCES[allowance];
    if ((spent[allowance] += amount) <= most) return;
    const message = `more than ${inWords} in the file need judging`;
    throw new PatcherError('limit', message, 'Split it into several files.', { file: input.name });
  };
  const reading: Reading = { files: [], failures: [], relevance, spend };
  visit(input, 0, reading);
  return reading;
}

function visit(source: Source, depth: number, reading: Reading): void {
  const { relevance } = reading;
  if (isOtherText(source)) {
    const offset = relevance.unfixedConfigIn(source.text);
    if (offset !== undefined) reading.failures.push(configInScript(source, offset));
    return;
  }
  const roots: Field[] = [];
  const carried: Source[] = [];
  for (const [index, range] of documentRanges(source).entries()) {
    const text = source.text.slice(range.start, range.end);
    const isConcerned = relevance.concerns(text);
    if (!isConcerned && !relevance.mayHide(text)) continue;
    const document = attempt(() => parseDocument(source, range, index));
    if (document instanceof PatcherError) {
      if (!isConcerned) continue;
      const isTemplate =
        document.code === 'syntax' && source.format.name === 'TOML' && holdsPlaceholder(text);
      if (document.code !== 'template' && !isTemplate) throw document;
      const { code, message, remedy } = templateError(0);
      reading.failures.push(new PatcherError(code, message, remedy, document.location));
      return;
    }
    const items = withoutLists(rootOf(document));
    const inner = depth < DEEPEST_EMBEDDING ? items.flatMap((item) => relevantFilesIn(item, reading)) : [];
    if (!isConcerned && inner.length === 0 && !relevance.mayMatter(text)) continue;
    reading.spend('documents', Math.max(1, items.length));
    if (depth === 0) reading.spend('text', text.length);
    reading.spend('values', countValues(document.syntax.data));
    roots.push(...items);
    for (const each of inner) carried.push(each);
  }
  reading.files.push(roots);
  for (const inner of carried) visit(inner, depth + 1, reading);
}

function relevantFilesIn(root: Field, reading: Reading): Source[] {
  const files: Source[] = [];
  const onDecoded = (bytes: number): void => {
    reading.spend('decodedBytes', bytes);
  };
  for (const file of embeddedSources(root, onDecoded)) {
    if (!reading.relevance.concerns(file.text) && !reading.relevance.mayHide(file.text)) continue;
    if (file.isConfidential) reading.spend('text', file.text.length);
    files.push(file);
  }
  return files;
}

function withoutLists(root: Field): Field[] {
  return textOf(root, 'kind')?.endsWith('List') ? itemsOf(root, 'items').flatMap(withoutLists) : [root];
}

function configInScript(script: Source, offset: number): PatcherError {
  return new PatcherError(
    'template',
    'this kubeadm config names no FlexVolume directory, and lies in text that cannot be edited safely',
    'Fix it by hand, or move it into a file of its own and patch that.',
    locate(script, offset),
  );
}
