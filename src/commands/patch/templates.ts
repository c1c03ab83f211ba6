// A template is never edited. It is judged by its literal parts, and passes if those are right.
import { attempt, PatcherError } from '../../errors';
import type { Source } from '../../formats/document';
import { holdsPlaceholder, literalParts } from '../../formats/template';
import type { ReportedFinding } from '../report';
import { patchDocuments } from './documents';
import type { PatchedFile, PatchJob } from './job';

export function withTemplatesJudged(source: Source, file: PatchedFile, job: PatchJob): ReportedFinding[] {
  const marked = file.findings.map(({ isTemplate, ...finding }) => ({ isTemplate, finding }));
  const all = marked.map(({ finding }) => finding);
  const template = marked.find(({ isTemplate }) => isTemplate)?.finding;
  if (!template) return all;
  // In TOML an expression may stand for a number.
  const text = literalParts(file.after, source.format.name === 'TOML' ? '0' : 'templated');
  const literal = attempt(() => patchDocuments({ ...source, text }, job));
  if (literal instanceof PatcherError || literal.findings.some(({ isTemplate }) => isTemplate)) return all;
  const lines = file.after.split('\n');
  // A directory that is left to the template may be the very one that does not work.
  const counts = ({ rule, location }: ReportedFinding): boolean =>
    !holdsPlaceholder(lines[(location?.line ?? 0) - 1]) ||
    job.rules.some(({ name, options }) => name === rule && options.length > 0);
  const needs = [
    ...literal.fixed,
    ...literal.findings.filter(({ severity }) => severity !== 'warning'),
  ].filter(counts);
  const others = marked.flatMap(({ isTemplate, finding }) => (isTemplate ? [] : [finding]));
  if (needs.length === 0) return others;
  const detail = needs
    .map(({ message, remedy }) => `By its literal parts, ${message}. ${remedy.replace(job.fixer, 'The fix')}`)
    .join('\n');
  return [...others, { ...template, detail }];
}
