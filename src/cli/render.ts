// A report as text.
import { groups } from 'd3-array';
import { severities } from '../finding';
import type { AdoptedSetting } from '../commands/adopt/options';
import type { AppliedSetting } from '../commands/reconfigure/options';
import type { Failure, Report, ReportedChange, ReportedFinding, Status } from '../commands/report';
import { relevantGaps } from '../commands/reporting';
import type { Colors } from './colors';
import { renderAdopted, renderApplied } from './render-settings';
import { printable } from './text';

const MOST_LISTED_COPIES = 3;

export const VERDICTS: Record<Status, string> = {
  failed: 'Failed',
  error: 'Broken',
  'at-risk': 'At risk',
  unknown: 'Unknown',
  warning: 'Healthy',
  healthy: 'Healthy',
};

export interface RenderOptions {
  /** Whether the changes were made or only planned. Absent for a command that never changes anything. */
  tense?: 'did' | 'would';
  /** False where the command says nothing about the node's health. */
  hasVerdict?: boolean;
}

function indented(text: string): string[] {
  return printable(text)
    .split('\n')
    .map((line) => `  ${line}`);
}

function placeOf({ location }: Pick<Failure, 'location'>): string {
  return location
    ? printable(
        [location.file, location.line, location.column].filter((part) => part !== undefined).join(':'),
      )
    : '';
}

function excerptOf({ location }: Pick<Failure, 'location'>, colors: Colors): string[] {
  return location?.excerpt ? [colors.dim(`  ${location.line ?? ''} | ${printable(location.excerpt)}`)] : [];
}

export function renderFinding(finding: ReportedFinding, colors: Colors): string {
  const { severity, rule, message, detail, remedy, location } = finding;
  const paint = {
    error: colors.red,
    'at-risk': colors.magenta,
    unknown: colors.cyan,
    warning: colors.yellow,
  }[severity];
  return [
    `${colors.bold(paint(`[${severity.toUpperCase()} ${rule}]`))} ${printable(message)}`,
    ...(location ? [`  ${placeOf(finding)}`] : []),
    ...excerptOf(finding, colors),
    ...(detail === undefined ? [] : indented(detail)),
    ...indented(remedy),
    '',
  ].join('\n');
}

/** Those of an upgrade plan stand under their release. Commands that cure several in a row are shown after the last. */
function renderFindings(findings: readonly ReportedFinding[], colors: Colors): string[] {
  const isPlan = findings.some(({ before }) => before);
  return findings.map((finding, index) => {
    const { before, remedy } = finding;
    const isFirst = isPlan && (index === 0 || findings[index - 1]?.before !== before);
    const heading = isFirst ? `${colors.bold(before ? `Before ${before}:` : 'Now:')}\n\n` : '';
    const isShared = remedy.includes('\n  ') && findings[index + 1]?.remedy === remedy;
    return (
      heading +
      renderFinding(isShared ? { ...finding, remedy: 'The commands below cure it.' } : finding, colors)
    );
  });
}

export function renderFailure(failure: Failure, colors: Colors): string {
  const place = failure.location ? `${placeOf(failure)}: ` : '';
  const headline = `${colors.bold(colors.red('error:'))} ${place}${printable(failure.message)}`;
  return [headline, ...excerptOf(failure, colors), ...indented(failure.remedy), ''].join('\n');
}

export function renderFixed(
  { rule, message, location }: ReportedFinding,
  colors: Colors,
  label = 'FIXED',
): string {
  return `${colors.green(`[${label} ${rule}]`)} ${printable(message)}${location ? colors.dim(` (${printable(location.file)})`) : ''}\n`;
}

export function renderDiff(diff: string, colors: Colors): string {
  return diff.replace(/^(?:(---|\+\+\+) |([-+@])).*/gm, (line, header: string | undefined, sign: string) =>
    (header ? colors.bold : sign === '+' ? colors.green : sign === '-' ? colors.red : colors.cyan)(line),
  );
}

export function renderChanges(changes: readonly ReportedChange[]): string {
  const lines = changes.map(
    ({ kind, target, from }) =>
      `  ${kind.padEnd(7)} ${printable(from === undefined ? target : `${from} to ${target}`)}\n`,
  );
  const copies = lines.filter((_, index) => changes[index]?.kind === 'copy');
  const hidden = copies.length > MOST_LISTED_COPIES + 1 ? copies.slice(MOST_LISTED_COPIES) : [];
  const shown = lines.flatMap((line) =>
    line === hidden[0] ? [`  copy    ${hidden.length} more files\n`] : hidden.includes(line) ? [] : [line],
  );
  return [...new Set(shown)].join('');
}

export function renderReport(
  report: Report & { adopted?: AdoptedSetting[]; applied?: AppliedSetting[] },
  { tense, hasVerdict = true }: RenderOptions,
  colors: Colors,
): string {
  const { findings, mended, changes, diff, notes, kubernetesVersion, transaction } = report;
  const { adopted = [], applied = [] } = report;
  const isStored = ({ component, name }: AppliedSetting): boolean =>
    adopted.some((each) => each.component === component && each.name === name);
  // Once a change is made, its settings say in a line each what its diff says in ten.
  const isListed = tense === 'did' && applied.length + adopted.filter(({ storedIn }) => storedIn).length > 0;
  const heading = tense === 'would' ? 'Would change:\n' : 'Changed:\n';
  const closing = [
    ...notes,
    ...(kubernetesVersion
      ? [`Kubernetes ${kubernetesVersion.version} (from ${kubernetesVersion.source}).`]
      : []),
    ...(tense === 'did' && transaction !== undefined
      ? [`\`kubeadm-patcher rollback ${transaction}\` undoes this.`]
      : []),
  ].map(printable);
  const lastLine = [
    ...(hasVerdict && report.status !== 'failed' ? [verdictOf(report, tense, colors)] : []),
    ...listed('Checked', report.checked),
    ...notCheckedIn(report),
  ];
  return [
    mended.map((finding) => renderFixed(finding, colors)).join(''),
    isListed ? renderApplied(applied.filter((each) => !isStored(each))) : renderDiff(printable(diff), colors),
    ...renderAdopted(adopted, tense === 'would' ? 'Would store' : 'Stored'),
    changes.length > 0 ? heading + renderChanges(changes) : '',
    ...renderFindings(findings, colors),
    [...closing, lastLine.join(' ')]
      .filter(Boolean)
      .map((line) => `${line}\n`)
      .join(''),
  ]
    .filter(Boolean)
    .join('\n');
}

/** What matters of it. Those with the same reason share it. */
export function notCheckedIn(report: Report): string[] {
  const reasonOf = (text: string): string => / \([^()]*\)$/.exec(text)?.[0] ?? '';
  return listed(
    'Not checked',
    groups(relevantGaps(report), (each) => reasonOf(each) || each).map(([, same]) =>
      same
        .map((each, index) => (index < same.length - 1 ? each.replace(reasonOf(each), '') : each))
        .join(' and '),
    ),
  );
}

function listed(label: string, items: readonly string[] = []): string[] {
  return items.length > 0 ? [printable(`${label}: ${items.join(', ')}.`)] : [];
}

function verdictOf(report: Report, tense: RenderOptions['tense'], colors: Colors): string {
  const { status, findings, changes } = report;
  const counts = severities.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    const isNoun = severity === 'error' || severity === 'warning';
    return count === 0 ? [] : [`${count} ${severity}${isNoun && count > 1 ? 's' : ''}`];
  });
  // kubeadm's own changes are not among ours.
  const unchanged =
    tense !== undefined && changes.length === 0 && !('kubeadmStatus' in report)
      ? ' Nothing was changed.'
      : '';
  if (status === 'healthy') return colors.green(`Healthy.${unchanged}`);
  return colors.bold(`${VERDICTS[status]}: ${counts.join(', ')}.${unchanged}`);
}
