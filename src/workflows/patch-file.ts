// What `patch` makes of one file, on its own.
import { plannedText } from '../change/plan';
import { attempt, PatcherError } from '../errors';
import type { Location } from '../errors';
import { documentRanges, lineNumber, parseDocument } from '../formats/source';
import type { Source } from '../formats/source';
import { applySplices } from '../formats/text';
import { formatOf } from '../model/embedded';
import { isReachedByPatches, patchesBetween } from '../model/emitted-patches';
import { readInput } from '../model/input-snapshot';
import type { InputContext } from '../model/input-snapshot';
import { isStaticPodText } from '../model/relevance';
import type { KubernetesVersion } from '../model/version';
import type { Rule } from '../rules/rule';
import { STANDARD_INPUT } from './inputs';
import type { Input } from './inputs';
import { leftOver, mend } from './mend';
import type { ReportedChange, ReportedFinding } from './report';
import { reported, reportedChanges } from './reporting';

// Above this size, a file that concerns no rule is passed on unread.
const LONGEST_PROOFREAD = 1024 * 1024;
// A stream with more static pods than this describes many nodes, which have nothing to adopt from each other.
const MOST_PODS_TOGETHER = 16;

export interface PatchJob extends InputContext {
  rules: readonly Rule[];
  /** Completes the remedy of what is mended, as in "This run moves it to /opt". */
  mender: string;
  emitsPatches: boolean;
}

/** Plain data, so that what was parsed for one file is free before the next is read. */
export interface PatchedFile {
  name: string;
  isYaml: boolean;
  before: string;
  after: string;
  mended: ReportedFinding[];
  findings: ReportedFinding[];
  changes: ReportedChange[];
  /** The same fix as kubeadm patches, by file name, if the job asks for them. */
  patches: [string, string][];
  version?: KubernetesVersion | undefined;
}

export function patchFile({ path, isFound }: Input, text: string, job: PatchJob): PatchedFile {
  const source: Source = { name: path, text, format: formatOf(path, text), home: { kind: 'file', path } };
  if (!job.relevance.concerns(text)) {
    if (!isFound) proofread(source);
    if (!job.relevance.mayHide(text)) return untouched(source);
  }
  const ranges = documentRanges(source);
  const pods = ranges.flatMap(({ start, end }, index) =>
    ranges.length > MOST_PODS_TOGETHER && isStaticPodText(text.slice(start, end)) ? [index] : [],
  );
  return pods.length > MOST_PODS_TOGETHER
    ? patchPodsApart(source, job, new Set(pods))
    : patchTogether(source, job);
}

function untouched({ name, text, format }: Source): PatchedFile {
  const lists = { mended: [], findings: [], changes: [], patches: [] };
  return { name, isYaml: format.name === 'YAML', before: text, after: text, ...lists };
}

function patchTogether(source: Source, job: PatchJob, leftOut?: ReadonlySet<number>): PatchedFile {
  const home = { kind: 'file', path: source.name } as const;
  const mending = mend(
    (plan) => readInput({ ...source, text: plannedText(plan, home) ?? source.text }, job, leftOut),
    job.rules,
    'edits',
  );
  const { plan, before, after } = mending;
  const unreached = mending.mended.filter(
    (finding) => job.emitsPatches && !isReachedByPatches(finding, before),
  );
  const mended =
    unreached.length > 0 ? mending.mended.filter((finding) => !unreached.includes(finding)) : mending.mended;
  const remedy = 'No kubeadm patch can mend this. Patch the file itself, without --emit-patches.';
  const left = [
    ...leftOver(mending, false),
    ...unreached.map((finding) => ({ ...finding, severity: 'unknown', remedy }) as const),
  ];
  return {
    ...untouched(source),
    after: plannedText(plan, home) ?? source.text,
    mended: mended.map((finding) => reported(finding, job.mender)),
    findings: left.map((finding) => reported(finding)),
    changes: reportedChanges(plan.changes.values()),
    patches: job.emitsPatches ? patchesBetween(before, after) : [],
    version: after.version,
  };
}

/** Mends the rest of a stream together, then each of `pods` as if it were a file. Only one is ever in memory. */
function patchPodsApart(source: Source, job: PatchJob, pods: ReadonlySet<number>): PatchedFile {
  const file = patchTogether(source, job, pods);
  const targets = documentRanges({ ...source, text: file.after });
  const splices = documentRanges(source).flatMap(({ start, end }, document) => {
    const target = targets[document];
    if (!target || !pods.has(document)) return [];
    const linesAbove = lineNumber(source, start) - 1;
    const inStream = (location: Location): Location =>
      location.line === undefined ? location : { ...location, line: location.line + linesAbove };
    const placed = (finding: ReportedFinding): ReportedFinding => ({
      ...finding,
      location: finding.location && inStream(finding.location),
    });

    const pod = attempt(() => patchTogether({ ...source, text: source.text.slice(start, end) }, job));
    if (pod instanceof PatcherError)
      throw new PatcherError(pod.code, pod.message, pod.remedy, pod.location && inStream(pod.location));
    file.mended.push(...pod.mended.map(placed));
    file.findings.push(...pod.findings.map(placed));
    file.changes.push(...pod.changes.map((change) => ({ ...change, document })));
    file.patches.push(...pod.patches);
    return [{ ...target, text: pod.after }];
  });
  return { ...file, after: applySplices(file.after, splices) };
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
