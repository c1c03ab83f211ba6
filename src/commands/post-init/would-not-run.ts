// An upgrade that is not started, because a program of the new release would exit.
import type { Inspection } from '../../change/inspection';
import { selectedRules } from '../../change/options';
import type { RuleOptions } from '../../change/options';
import { emptyPlan } from '../../change/plan';
import type { Rehearsals } from '../../change/rehearsal';
import type { Finding } from '../../finding';
import { check } from '../../rules/check';
import { componentStart } from '../../rules/component-start';
import { removedSettings } from '../../rules/removed-settings';
import type { ReportedFinding } from '../report';
import { reported, withFindings } from '../reporting';
import type { PostInitReport } from './options';

const RULES = [removedSettings.name, componentStart.name];

export function isRejection({ rule, severity }: Pick<Finding, 'rule' | 'severity'>): boolean {
  return RULES.includes(rule) && severity !== 'warning';
}

/** Without those that a rehearsal has disproved. */
export function rejectionsOn(inspection: Inspection, options: RuleOptions): ReportedFinding[] {
  const snapshot = inspection.snapshot(emptyPlan);
  return selectedRules(options)
    .filter(({ name }) => RULES.includes(name))
    .flatMap((rule) => check(rule, snapshot))
    .filter((finding) => isRejection(finding) && !finding.isCuredByUpgrade)
    .filter((finding) => !inspection.rehearsals.disproves(finding))
    .map((finding) => reported(finding));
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
