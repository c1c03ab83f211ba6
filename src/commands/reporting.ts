// From findings and plans to the report.
import { groups } from 'd3-array';
import { difference } from 'es-toolkit';
import type { Change } from '../change/plan';
import { isObject, textAt } from '../data';
import type { Json } from '../data';
import type { PatcherError } from '../errors';
import { remedyOf, severities } from '../finding';
import type { Finding } from '../finding';
import { HIDDEN, shownValue, shownWords } from '../formats/conceal';
import { unifiedDiff } from '../formats/diff';
import type { PatchOperation } from '../formats/json-patch';
import type { KubernetesVersion } from '../kubeadm/version';
import type { Coverage } from '../rules/rule';
import { isKnownName } from '../settings/describe';
import type { Report, ReportedChange, ReportedFinding, Status } from './report';

const EXIT_CODES: Record<Status, number> = {
  failed: 2,
  error: 1,
  'at-risk': 3,
  unknown: 4,
  warning: 0,
  healthy: 0,
};

export function reportOf(parts: Partial<Report>): Report {
  const { findings = [], error } = parts;
  const worst = severities.find((severity) => findings.some((finding) => finding.severity === severity));
  const status = parts.status ?? (error ? 'failed' : (worst ?? 'healthy'));
  const empty = { findings, mended: [], changes: [], diff: '', notChecked: [], notes: [] };
  return { version: 1, status, exitCode: EXIT_CODES[status], ...empty, ...parts };
}

/** The same report with other findings, and the status that they make. */
export function withFindings(report: Report, findings: ReportedFinding[]): Report {
  const { status, exitCode } = reportOf({ findings });
  return { ...report, findings, status, exitCode };
}

/** What two steps of one command did, and how the later one left things. */
export function combine(earlier: Report, later: Report): Report {
  const transaction = later.transaction ?? earlier.transaction;
  return {
    ...later,
    mended: [...earlier.mended, ...later.mended],
    changes: [...earlier.changes, ...later.changes],
    diff: earlier.diff + later.diff,
    ...(transaction !== undefined && { transaction }),
  };
}

export function failureReport({ code, message, remedy, location }: PatcherError): Report {
  return reportOf({ error: { code, message, remedy, location: location ?? null } });
}

/** `fixer` is the command that would make the fix. */
export function reported(finding: Finding, fixer?: string): ReportedFinding {
  const { rule, severity, message, detail, location, before, component, settings } = finding;
  return {
    rule,
    severity,
    message,
    ...(detail && { detail }),
    remedy: remedyOf(finding, fixer),
    location: location ?? null,
    ...(before && { before }),
    ...(component && settings && { component, settings }),
  };
}

export function versionPart(version: KubernetesVersion | undefined): Pick<Report, 'kubernetesVersion'> {
  return version ? { kubernetesVersion: { version: version.text, source: version.source } } : {};
}

/** What may be a secret is hidden, unless the patches have to be exact. */
export function reportedChanges(changes: Iterable<Change>, { isExact = false } = {}): ReportedChange[] {
  return [...changes].flatMap((change): ReportedChange[] => {
    if (change.kind === 'mkdir') return [{ kind: 'mkdir', target: change.path }];
    if (change.kind !== 'write')
      return [{ kind: change.kind === 'move' ? 'move' : 'copy', target: change.to, from: change.from }];
    if (change.before === undefined) return [{ kind: 'create', target: change.name }];
    if (change.patches.length === 0) return [{ kind: 'edit', target: change.name }];
    return groups(change.patches, ({ document }) => document).map(([document, patches]) => ({
      kind: 'edit',
      target: change.name,
      document,
      patch: patches.flatMap(({ patch }) => (isExact ? patch : patch.map(concealed))),
    }));
  });
}

function concealed(operation: PatchOperation): PatchOperation {
  /** `name` is the key or the flag that the value goes with. */
  const shown = (value: Json, path: string, name: string): Json => {
    if (Array.isArray(value))
      return value.map((item, index) => {
        const previous = textAt(value[index - 1]) ?? '';
        return shown(item, `${path}/${index}`, /^-[\w-]+$/.test(previous) ? previous : name);
      });
    if (isObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, member]) => [
          key,
          shown(member, `${path}/${key}`, key === 'value' ? (textAt(value, 'name') ?? key) : key),
        ]),
      );
    if (/\/(env|extraEnvs)\/\d+\/value$/.test(path)) return HIDDEN;
    if (typeof value !== 'string') return value;
    // A changed entry of extraArgs comes without its name.
    const isKnown = name === 'value' && /xtraArgs\//.test(path) ? () => true : isKnownName;
    return isKnown(name) ? shownValue(name, value, isKnown) : shownWords(value, name, isKnown);
  };
  if (operation.op === 'remove') return operation;
  const name = operation.path.split('/').findLast((key) => !/^(\d+|-)$/.test(key)) ?? '';
  return { ...operation, value: shown(operation.value, operation.path, name) };
}

export function restartsOf(units: readonly string[]): ReportedChange[] {
  return [...new Set(units)].map((target) => ({ kind: 'restart', target }));
}

/** For reading, not for applying: what may be a secret is hidden. */
export function diffOf(changes: Iterable<Change>): string {
  return [...changes]
    .filter((change) => change.kind === 'write')
    .map(({ name, before, after, isConfidential }) =>
      unifiedDiff(
        { name: before === undefined ? '/dev/null' : name, text: before ?? '' },
        { name, text: after },
        { isKnown: isKnownName, isConfidential },
      ),
    )
    .join('');
}

/** What was not checked, and matters. */
export function relevantGaps({ notChecked = [], notRelevant = [] }: Partial<Coverage>): string[] {
  return difference(notChecked, notRelevant);
}

/** Each once. What matters to one of the parts matters to the whole. */
export function gapsAmong(parts: readonly Partial<Coverage>[]): Omit<Coverage, 'checked'> {
  const notChecked = [...new Set(parts.flatMap((part) => part.notChecked ?? []))];
  const relevant = new Set(parts.flatMap(relevantGaps));
  return { notChecked, notRelevant: notChecked.filter((each) => !relevant.has(each)) };
}
