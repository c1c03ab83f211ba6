// What `patch` makes of one file, on its own.
import { plannedText } from '../../change/plan';
import { attempt, PatcherError } from '../../errors';
import type { Location } from '../../errors';
import { findingFrom } from '../../finding';
import { limits } from '../../formats/limits';
import { documentRanges, lineNumber, parseDocument } from '../../formats/source';
import type { Source } from '../../formats/source';
import { applySplices, decode } from '../../formats/text';
import type { Range } from '../../formats/text';
import { blanked, splicesFrom } from '../../formats/yaml/blanked-stream';
import { formatOf } from '../../model/input/embedded';
import { isStaticPodText } from '../../model/input/relevance';
import { readInput } from '../../model/input/snapshot';
import type { InputContext } from '../../model/input/snapshot';
import { isReachedByPatches, patchesBetween } from '../../model/kubeadm/emitted-patches';
import type { KubernetesVersion } from '../../model/version';
import type { Rule } from '../../rules/rule';
import { leftOver, planFixes } from '../fix';
import type { ReportedChange, ReportedFinding } from '../report';
import { reported, reportedChanges } from '../reporting';
import { readBytes, STANDARD_INPUT } from './inputs';
import type { Input } from './inputs';
import { minorFindingsOn } from './minor-findings';

// Above this size, a file that concerns no rule is passed on unread.
const LONGEST_PROOFREAD = 1024 * 1024;
// A stream with more static pods than this describes many nodes, which have nothing to adopt from each other.
const MOST_PODS_TOGETHER = 16;

export interface PatchJob extends InputContext {
  rules: readonly Rule[];
  /** Completes the remedy of what is fixed, as in "This run moves it to /opt". */
  fixer: string;
  emitsPatches: boolean;
  isKustomizePatch: (path: string) => boolean;
}

/** Plain data, so that what was parsed for one file is free before the next is read. */
export interface PatchedFile {
  name: string;
  isYaml: boolean;
  /** It was found by walking, and neither is YAML by its name nor has been changed. */
  isBystander?: boolean;
  before: string;
  after: string;
  fixed: ReportedFinding[];
  findings: ReportedFinding[];
  changes: ReportedChange[];
  /** The same fix as kubeadm patches, by file name, if the job asks for them. */
  patches: [string, string][];
  version?: KubernetesVersion | undefined;
  /** What it settles on, by the rule that wants files to agree. */
  values?: Record<string, string | undefined>;
}

/** A file that was only found, and concerns no rule, need not be UTF-8. */
export function patchInput(input: Input, job: PatchJob): PatchedFile {
  const bytes = readBytes(input);
  const text = attempt(() => decode(bytes, input.path));
  if (!(text instanceof PatcherError)) return patchFile(input, text, job);
  if (!input.isFound || job.relevance.concerns(bytes.toString().replaceAll('\0', ''))) throw text;
  const findings = [reported({ ...findingFrom('input', text, 'warning'), detail: 'It was skipped.' })];
  return { ...patchFile(input, '', job), isBystander: true, findings };
}

export function patchFile({ path, isFound }: Input, text: string, job: PatchJob): PatchedFile {
  const source: Source = { name: path, text, format: formatOf(path, text), home: { kind: 'file', path } };
  const isConcerned = job.relevance.concerns(text);
  if (!isConcerned && !isFound) proofread(source);
  const file = isConcerned || job.relevance.mayHide(text) ? patchRelevant(source, job) : untouched(source);
  file.isBystander = isFound && file.after === text && !/\.ya?ml$/.test(path);
  return file;
}

function patchRelevant(source: Source, common: PatchJob): PatchedFile {
  const job = common.isKustomizePatch(source.name) ? { ...common, isFragment: true } : common;
  const ranges = documentRanges(source);
  const file =
    ranges.length > MOST_PODS_TOGETHER ? patchStream(source, ranges, job) : patchTogether(source, job);
  const isJudged = file.findings.every(({ severity }) => severity === 'warning');
  if (isJudged) file.findings.push(...minorFindingsOn(source, file.after, job));
  return file;
}

function untouched({ name, text, format }: Source): PatchedFile {
  return {
    name,
    isYaml: format.name === 'YAML',
    before: text,
    after: text,
    fixed: [],
    findings: [],
    changes: [],
    patches: [],
  };
}

function patchTogether(source: Source, job: PatchJob): PatchedFile {
  const home = { kind: 'file', path: source.name } as const;
  const fixResult = planFixes(
    (plan) => readInput({ ...source, text: plannedText(plan, home) ?? source.text }, job),
    job.rules,
    'edits',
  );
  const { plan, before, after } = fixResult;
  const unreached = fixResult.fixed.filter(
    (finding) =>
      job.emitsPatches &&
      !isReachedByPatches(
        finding,
        before,
        job.rules.find(({ name }) => name === finding.rule)?.files?.kubeletOption,
      ),
  );
  const fixed = fixResult.fixed.filter((finding) => !unreached.includes(finding));
  const remedy = 'No kubeadm patch can fix this. Patch the file itself, without --emit-patches.';
  const left = [
    ...leftOver(fixResult, false),
    ...unreached.map((finding) => ({ ...finding, severity: 'unknown', remedy }) as const),
  ];
  return {
    ...untouched(source),
    after: plannedText(plan, home) ?? source.text,
    fixed: fixed.map((finding) => reported(finding, job.fixer)),
    findings: left.map((finding) => reported(finding)),
    changes: reportedChanges(plan.changes.values()),
    patches: job.emitsPatches
      ? patchesBetween(
          before,
          after,
          job.rules.flatMap(({ files }) => files?.kubeletOption ?? []),
        )
      : [],
    version: after.version,
    values: Object.fromEntries(
      job.rules.flatMap(({ name, files }) =>
        files?.agreement
          ? [
              [
                name,
                files.agreement.valueIn(
                  after,
                  fixed.some(({ rule }) => rule === name),
                ),
              ],
            ]
          : [],
      ),
    ),
  };
}

/** A long stream. Its relevant documents are fixed without the others in memory, and a crowd of pods one by one. */
function patchStream(source: Source, ranges: readonly Range[], job: PatchJob): PatchedFile {
  const { text } = source;
  const where = (test: (text: string) => boolean): Range[] =>
    ranges.filter(({ start, end }) => test(text.slice(start, end)));
  const pods = where(isStaticPodText);
  if (pods.length > limits.staticPods) {
    const message = `more than ${limits.staticPods} static pods in the file need judging`;
    throw new PatcherError('limit', message, 'Split it into several files.', { file: source.name });
  }
  const apart = new Set(pods.length > MOST_PODS_TOGETHER ? pods : []);
  const blanks = new Set([
    ...apart,
    ...where((each) => !job.relevance.concerns(each) && !job.relevance.mayHide(each)),
  ]);

  const file = patchTogether({ ...source, text: blanked(text, [...blanks]) }, job);
  const edited = { text: file.after, ranges: documentRanges({ ...source, text: file.after }) };
  const splices = file.after === file.before ? [] : splicesFrom(edited, { text, ranges }, blanks);
  for (const [document, range] of ranges.entries()) {
    if (!apart.has(range)) continue;
    const pod = patchPart(source, range, job);
    file.fixed.push(...pod.fixed);
    file.findings.push(...pod.findings);
    file.changes.push(...pod.changes.map((change) => ({ ...change, document })));
    file.patches.push(...pod.patches);
    // One wide character doubles the memory of a text and of all that is cut from it, but not of a fresh copy.
    if (pod.after !== pod.before) splices.push({ ...range, text: Buffer.from(pod.after).toString() });
  }
  return { ...file, before: text, after: applySplices(text, splices) };
}

/** One document, as if it were a file, but with the stream's line numbers. */
function patchPart(source: Source, { start, end }: Range, job: PatchJob): PatchedFile {
  const linesAbove = lineNumber(source, start) - 1;
  const inStream = (location: Location): Location =>
    location.line === undefined ? location : { ...location, line: location.line + linesAbove };
  const placed = (finding: ReportedFinding): ReportedFinding => ({
    ...finding,
    location: finding.location && inStream(finding.location),
  });
  const text = source.text.slice(start, end);
  const part = attempt(() => patchTogether({ ...source, text }, job));
  if (part instanceof PatcherError)
    throw new PatcherError(part.code, part.message, part.remedy, part.location && inStream(part.location));
  return { ...part, fixed: part.fixed.map(placed), findings: part.findings.map(placed) };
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
