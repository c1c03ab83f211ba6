// What `patch` has seen but cannot fix. Any of it may be harmless, so none fails a run.
import { resolve } from 'node:path';
import type { Source } from '../../formats/document';
import { locate } from '../../formats/source';
import { flexVolumeDir } from '../../rules/flex-volume-dir';
import type { ReportedFinding } from '../report';
import { reported } from '../reporting';
import { bareInits, staleDefault } from './flex-volume';
import type { PatchedFile, PatchJob } from './job';

const REPLACING_LIST = /extraArgs|extraVolumes|\bcommand["']?:/i;

/** `after` is the text as it has been fixed. */
export function minorFindingsOn(
  source: Source,
  after: string,
  { isFragment, rules, host, desired }: PatchJob,
): ReportedFinding[] {
  const warning = (offset: number, message: string, remedy: string): ReportedFinding =>
    reported({ rule: 'input', severity: 'warning', message, remedy, location: locate(source, offset) });
  const list = isFragment ? source.text.search(REPLACING_LIST) : -1;
  if (list >= 0) {
    const remedy = 'Check the whole with `kustomize build | kubeadm-patcher patch --check`.';
    return [
      warning(list, "this kustomize patch may replace its base's flags, and cannot be judged alone", remedy),
    ];
  }
  return (rules.includes(flexVolumeDir) ? staleDefault(after, host, desired) : []).map(
    ({ message, remedy, line, column }) =>
      warning(Math.max(0, source.text.indexOf(line) + column), message, remedy),
  );
}

export function commandFindingsOn(source: Source, { rules, host }: PatchJob): ReportedFinding[] {
  return (rules.includes(flexVolumeDir) ? bareInits(source.text, host) : []).map(
    ({ severity = 'warning', message, remedy, line, column }) =>
      reported({
        rule: flexVolumeDir.name,
        severity,
        message,
        remedy,
        location: locate(source, source.text.indexOf(line) + column),
      }),
  );
}

/** Each file is fixed on its own, though several may describe one cluster. */
export function disagreementAmong(files: readonly PatchedFile[]): ReportedFinding[] {
  const [first, ...others] = files.flatMap(({ name, flexVolumeDir: value }) =>
    value === undefined ? [] : [{ name, value }],
  );
  const other = others.find(({ value }) => value !== first?.value);
  if (!first || !other) return [];
  return [
    reported({
      rule: flexVolumeDir.name,
      severity: 'warning',
      message: `${first.name} uses ${first.value}, but ${other.name} uses ${other.value}`,
      remedy: 'If they are for one cluster, name its directory with `--flex-volume-dir`.',
      location: { file: other.name },
    }),
  ];
}

export function unnamedSiblings(files: readonly PatchedFile[]): ReportedFinding[] {
  const parts = files.flatMap(({ name, siblings = [] }) => siblings.map((sibling) => ({ name, ...sibling })));
  const examined = new Set(parts.length > 0 ? files.map(({ name }) => resolve(name)) : []);
  return parts
    .filter(({ path }) => !examined.has(resolve(path)))
    .map(({ name, path, kinds }) =>
      reported({
        rule: 'input',
        severity: 'warning',
        message: `the ${kinds.join(' and ')} that goes with ${name} was not examined`,
        location: { file: path },
        remedy: 'Name this file too, or their directory.',
      }),
    );
}
