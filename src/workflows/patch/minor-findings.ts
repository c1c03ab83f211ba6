// What `patch` has seen but cannot fix. Any of it may be harmless, so none fails a run.
import { locate } from '../../formats/source';
import type { Source } from '../../formats/source';
import type { Rule } from '../../rules/rule';
import type { ReportedFinding } from '../report';
import { reported } from '../reporting';
import type { PatchedFile, PatchJob } from './file';

const REPLACING_LIST = /extraArgs|extraVolumes|\bcommand["']?:/i;

/** `after` is the text as it has been fixed. */
export function minorFindingsOn(
  source: Source,
  after: string,
  { isFragment, rules, host, desired }: PatchJob,
): ReportedFinding[] {
  const list = isFragment ? source.text.search(REPLACING_LIST) : -1;
  const findings =
    list < 0
      ? rules.flatMap(({ files }) => files?.review?.(source, after, host, desired) ?? [])
      : [
          {
            severity: 'warning',
            message: "this kustomize patch may replace its base's flags, and cannot be judged alone",
            location: locate(source, list),
            remedy: 'Check the whole with `kustomize build | kubeadm-patcher patch --check`.',
          } as const,
        ];
  return findings.map((finding) => reported({ rule: 'input', ...finding }));
}

/** Each file is fixed on its own, though several may describe one cluster. */
export function disagreementsAmong(files: readonly PatchedFile[], rules: readonly Rule[]): ReportedFinding[] {
  return rules.flatMap(({ name: rule, files: checks }) => {
    const [first, ...others] = files.flatMap(({ name, values }) => {
      const value = values?.[rule];
      return value === undefined ? [] : [{ name, value }];
    });
    const other = others.find(({ value }) => value !== first?.value);
    if (!first || !other || !checks?.agreement) return [];
    const message = `${first.name} uses ${first.value}, but ${other.name} uses ${other.value}`;
    return [reported({ rule, severity: 'warning', message, remedy: checks.agreement.remedy })];
  });
}
