// Fixing the documents of one text: together if they describe one node, and pod by pod if they describe several.
import { plannedText } from '../../change/plan';
import { attempt, PatcherError } from '../../errors';
import type { Location } from '../../errors';
import type { Source } from '../../formats/document';
import { limits } from '../../formats/limits';
import { documentRanges, lineNumber } from '../../formats/source';
import { applySplices } from '../../formats/text';
import type { Range } from '../../formats/text';
import { blanked, splicesFrom } from '../../formats/yaml/blanked-stream';
import { flexVolumeDir } from '../../rules/flex-volume-dir';
import { removedSettings } from '../../rules/removed-settings';
import { leftOver, planFixes } from '../fix';
import type { ReportedFinding } from '../report';
import { reported, reportedChanges } from '../reporting';
import { isReachedByPatches, patchesBetween } from './emitted-patches';
import { directoryIn } from './flex-volume';
import { untouched } from './job';
import type { PatchedFile, PatchJob } from './job';
import { staticPodIn } from './read/relevance';
import { readInput } from './read/snapshot';

export function patchDocuments(source: Source, job: PatchJob): PatchedFile {
  const ranges = documentRanges(source);
  return ranges.length > 1 ? patchStream(source, ranges, job) : patchTogether(source, job);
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
    (finding) => job.emitsPatches && !isReachedByPatches(finding, before),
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
    findings: left.map((finding) => ({
      ...reported({ ...finding, location: finding.location ?? { file: source.name } }),
      ...(finding.code === 'template' && { isTemplate: true }),
    })),
    changes: reportedChanges(plan.changes.values(), { isExact: true }),
    patches: job.emitsPatches ? patchesBetween(before, after) : [],
    version: after.version,
    coverage: job.rules.includes(removedSettings) ? [removedSettings.coverage?.(before) ?? {}] : [],
    flexVolumeDir: job.rules.includes(flexVolumeDir)
      ? directoryIn(
          after,
          fixed.some(({ rule }) => rule === flexVolumeDir.name),
        )
      : undefined,
  };
}

/** The relevant documents are fixed without the others in memory. */
function patchStream(source: Source, ranges: readonly Range[], job: PatchJob): PatchedFile {
  const { text } = source;
  const where = (test: (text: string) => boolean): Range[] =>
    ranges.filter(({ start, end }) => test(text.slice(start, end)));
  const pods = where((each) => staticPodIn(each) !== undefined);
  if (pods.length > limits.staticPods) {
    const message = `more than ${limits.staticPods} static pods in the file need judging`;
    throw new PatcherError('limit', message, 'Split it into several files.', { file: source.name });
  }
  // Two pods of one component belong to two nodes, which have nothing to take from each other.
  const components = new Set(pods.map(({ start, end }) => staticPodIn(text.slice(start, end))));
  const apart = new Set(components.size < pods.length ? pods : []);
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
    (file.coverage ??= []).push(...(pod.coverage ?? []));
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
