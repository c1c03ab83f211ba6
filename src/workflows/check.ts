import { attempt, PatcherError } from '../errors';
import { findingFrom } from '../finding';
import type { Finding } from '../finding';
import type { Snapshot } from '../model/snapshot';
import type { Rule } from '../rules/rule';

/** A rule that cannot read what it needs says `unknown`. If it was asked to set a value, that is a failure. */
export function check(rule: Rule, snapshot: Snapshot): Finding[] {
  const findings = attempt(() => rule.check(snapshot));
  if (!(findings instanceof PatcherError))
    return findings.map((finding) => ({ rule: rule.name, ...finding }));
  if (rule.options.some((option) => snapshot.desired[option] !== undefined)) throw findings;
  return [findingFrom(rule.name, findings)];
}

export function problemsOf({ problems }: Snapshot): Finding[] {
  return problems.map((problem) =>
    findingFrom(problem.location?.file.startsWith('configmap/') ? 'cluster' : 'input', problem),
  );
}

export function caveatFinding(
  rule: string,
  { message, remedy }: { message: string; remedy: string },
): Finding {
  return { rule, severity: 'warning', message, remedy };
}

/** Several rules may trip over one unreadable file, and several fixes may bear one caveat. */
export function distinct(findings: readonly Finding[]): Finding[] {
  const keyOf = ({ message, location }: Finding): string =>
    [message, location?.file, location?.line, location?.column].join('\n');
  return [...new Map(findings.toReversed().map((finding) => [keyOf(finding), finding])).values()].reverse();
}
