// What `patch` makes of one file, on its own.
import { attempt, PatcherError } from '../../errors';
import { findingFrom } from '../../finding';
import type { Source } from '../../formats/document';
import { documentRanges, parseDocument } from '../../formats/source';
import { decode, isUtf16 } from '../../formats/text';
import { reported } from '../reporting';
import { patchDocuments } from './documents';
import { readBytes, STANDARD_INPUT } from './inputs';
import type { Input } from './inputs';
import { untouched } from './job';
import type { PatchedFile, PatchJob } from './job';
import { commandFindingsOn, minorFindingsOn } from './minor-findings';
import { formatOf } from './read/embedded';
import { withTemplatesJudged } from './templates';

// Above this size, a file that concerns no rule is passed on unread.
const LONGEST_PROOFREAD = 1024 * 1024;

/** What was only found, and shows no sign of concerning a rule, stops nothing if it cannot be read. */
export function patchInput(input: Input, job: PatchJob): PatchedFile {
  let bytes: Buffer | undefined;
  const file = attempt(() => patchFile(input, decode((bytes = readBytes(input)), input.path), job));
  if (!(file instanceof PatcherError)) return file;
  const isSkippable = ['unreadable', 'encoding', 'limit'].includes(file.code);
  // UTF-16 would show no such sign even if it were a broken manifest.
  const mayConcern = bytes !== undefined && (isUtf16(bytes) || job.relevance.concerns(bytes.toString()));
  if (!input.isFound || !isSkippable || mayConcern) throw file;
  const findings = [reported({ ...findingFrom('input', file, 'warning'), detail: 'It was skipped.' })];
  return { ...patchFile(input, '', job), isBystander: true, isSkipped: true, findings };
}

export function patchFile({ path, isFound }: Input, text: string, job: PatchJob): PatchedFile {
  const source: Source = { name: path, text, format: formatOf(path, text), home: { kind: 'file', path } };
  const isConcerned = job.relevance.concerns(text);
  if (!isConcerned && !isFound) proofread(source);
  const file = isConcerned || job.relevance.mayHide(text) ? patchRelevant(source, job) : untouched(source);
  return {
    ...file,
    isBystander: isFound && file.after === text && !/\.ya?ml$/.test(path),
    commandFindings: commandFindingsOn(source, job),
    namesThisProgram: /kubeadm-patcher(\.path| +(hook|post-init))/.test(text),
  };
}

function patchRelevant(source: Source, common: PatchJob): PatchedFile {
  const { name, text } = source;
  const siblings = name === STANDARD_INPUT ? [] : common.siblingsOf(name, text);
  const job = {
    ...common,
    isFragment: common.isKustomizePatch(name),
    kindsElsewhere: siblings.flatMap(({ kinds }) => kinds),
  };
  const file = patchDocuments(source, job);
  const findings = withTemplatesJudged(source, file, job);
  const isJudged = findings.every(({ severity }) => severity === 'warning');
  return {
    ...file,
    siblings,
    findings: isJudged ? [...findings, ...minorFindingsOn(source, file.after, job)] : findings,
  };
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
