// What `patch` makes of one file, on its own.
import { plannedText } from '../change/plan';
import { attempt, PatcherError } from '../errors';
import { documentRanges, parseDocument } from '../formats/source';
import type { Source } from '../formats/source';
import { decode } from '../formats/text';
import { reading, readRegularFile } from '../host/disk';
import { formatOf } from '../model/embedded';
import { readInput } from '../model/input-snapshot';
import type { InputContext } from '../model/input-snapshot';
import type { Rule } from '../rules/rule';
import { readStandardInput, STANDARD_INPUT } from './inputs';
import type { Input } from './inputs';
import { mend } from './mend';
import type { Mending } from './mend';
import { readOwnFile } from './options';

// Above this size, a file that concerns no rule is passed on unread.
const LONGEST_PROOFREAD = 1024 * 1024;

export interface PatchedFile {
  source: Source;
  text: string;
  /** Nothing if the file concerns no rule. */
  mending?: Mending;
}

/** Nothing for a file that was found by walking, is not text, and is none of our business. */
export function readText({ path, isFound }: Input, { relevance }: InputContext): string | undefined {
  if (path === STANDARD_INPUT) return decode(readStandardInput(), path);
  if (!isFound) return readOwnFile(path);
  const bytes = reading(path, () => readRegularFile(path, path));
  const text = attempt(() => decode(bytes, path));
  if (!(text instanceof PatcherError)) return text;
  if (relevance.concerns(bytes.toString('latin1').replaceAll('\0', ''))) throw text;
  return undefined;
}

export function patchFile(
  { path, isFound }: Input,
  text: string,
  context: InputContext,
  rules: readonly Rule[],
): PatchedFile {
  const home = { kind: 'file', path } as const;
  const source: Source = { name: path, text, format: formatOf(path, text), home };
  if (!context.relevance.concerns(text)) {
    if (!isFound) proofread(source);
    if (!context.relevance.mayHide(text)) return { source, text };
  }
  const mending = mend(
    (plan) => readInput({ ...source, text: plannedText(plan, home) ?? text }, context),
    rules,
    'edits',
  );
  return { source, text: plannedText(mending.plan, home) ?? text, mending };
}

/** Whoever names a broken file should hear of it, since the break may be why nothing in it was recognised. */
function proofread(source: Source): void {
  const isDocument = source.name === STANDARD_INPUT || /\.(ya?ml|json|toml|bu)$/.test(source.name);
  if (!isDocument || source.text.length > LONGEST_PROOFREAD) return;
  for (const [index, range] of documentRanges(source).entries()) {
    const result = attempt(() => parseDocument(source, range, index));
    if (result instanceof PatcherError && result.code !== 'template') throw result;
  }
}
