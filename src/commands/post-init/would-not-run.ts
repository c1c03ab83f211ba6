// An upgrade that is not started, because a program of the new release would exit.
import type { Inspection } from '../../change/inspection';
import { emptyPlan } from '../../change/plan';
import type { Rehearsals } from '../../change/rehearsal';
import { check } from '../../rules/check';
import { componentStart } from '../../rules/component-start';
import { removedSettings } from '../../rules/removed-settings';
import type { ReportedFinding } from '../report';
import { withFindings } from '../reporting';
import type { PostInitReport } from './options';

const RULES = [removedSettings, componentStart];

export function isRejection({ rule, severity }: ReportedFinding): boolean {
  return RULES.some(({ name }) => name === rule) && severity !== 'warning';
}

export function withoutDisproved(
  findings: readonly ReportedFinding[],
  inspection: Inspection,
): ReportedFinding[] {
  const snapshot = inspection.snapshot(emptyPlan);
  const disproved = RULES.flatMap((rule) => check(rule, snapshot))
    .filter((finding) => inspection.rehearsals.disproves(finding))
    .map(({ message }) => message);
  return findings.filter(({ message }) => !disproved.includes(message));
}

export function wouldNotRun(
  report: PostInitReport,
  causes: readonly ReportedFinding[],
  rehearsals: Rehearsals,
): PostInitReport {
  const rules = [...new Set(causes.map(({ rule }) => rule))].join(',');
  const note = `kubeadm was not started, because the new release would not run. To upgrade regardless, pass \`--ignore ${rules}\`.`;
  const { checked, notChecked } = rehearsals.coverage();
  return {
    ...withFindings(
      report,
      causes.map((finding) => ({ ...finding, severity: 'at-risk' })),
    ),
    checked: [...new Set([...(report.checked ?? []), ...checked])],
    notChecked: [...new Set([...report.notChecked, ...notChecked])],
    notes: [...report.notes, note],
  };
}
