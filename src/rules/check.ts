import { groups } from 'd3-array';
import { attempt, PatcherError, unlessFailed } from '../errors';
import { findingFrom } from '../finding';
import type { Finding } from '../finding';
import type { Snapshot } from '../node/snapshot';
import { rules as allRules } from '.';
import type { Coverage, Rule } from './rule';

/** A rule that cannot read what it needs says `unknown`. If it was asked to set a value, that is a failure. */
export function check(rule: Rule, snapshot: Snapshot): Finding[] {
  const findings = attempt(() => rule.check(snapshot));
  if (!(findings instanceof PatcherError))
    return findings.map((finding) => ({ rule: rule.name, ...finding }));
  if (rule.options.some((option) => snapshot.desired[option] !== undefined)) throw findings;
  return [findingFrom(rule.name, findings)];
}

/** The rule as it acts while a node is bootstrapped: what succeeds without it must still succeed. */
export function lenient(rule: Rule): Rule {
  if (!rule.isAdvisory) return rule;
  return {
    ...rule,
    check: (snapshot) =>
      check(rule, snapshot).map((finding) =>
        finding.blocksPod ? finding : { ...finding, severity: 'warning' },
      ),
  };
}

/** What the rules that ran have compared, and what neither they nor `unread` have. */
export function coverageOf(
  snapshot: Snapshot,
  rules: readonly Rule[],
  unread: readonly string[],
  rehearsed: Partial<Coverage>,
): Coverage {
  const parts = [...rules.map((rule) => unlessFailed(() => rule.coverage?.(snapshot))), rehearsed];
  const ignored = allRules
    .filter(({ name }) => !rules.some((rule) => rule.name === name))
    .map(({ name }) => name);
  return {
    checked: parts.flatMap((part) => part?.checked ?? []),
    notChecked: [
      ...unread,
      ...parts.flatMap((part) => part?.notChecked ?? []),
      ...ignored.map((name) => `${name} (--ignore)`),
    ],
    notRelevant: parts.flatMap((part) => part?.notRelevant ?? []),
  };
}

export function failuresOf({ failures }: Snapshot): Finding[] {
  return failures.map((failure) =>
    findingFrom(failure.location?.file.startsWith('configmap/') ? 'cluster' : 'input', failure),
  );
}

export function caveatFinding(
  rule: string,
  { message, remedy }: { message: string; remedy: string },
): Finding {
  return { rule, severity: 'warning', message, remedy };
}

/** Equal for one finding, although an edit may have moved it to another line. */
export function identityOf({ message, location }: Finding): string {
  return [message, location?.file].join('\n');
}

/** Several rules may trip over one unreadable file, and several fixes may bear one caveat. */
export function distinct(findings: readonly Finding[]): Finding[] {
  const keyOf = (finding: Finding): string =>
    [identityOf(finding), finding.location?.line, finding.location?.column].join('\n');
  // That a component stops on a line says more than that we cannot read it.
  const placeOf = ({ location }: Finding): string | undefined =>
    location?.column === undefined ? undefined : [location.file, location.line, location.column].join('\n');
  const stopping = new Set(findings.filter(({ claim }) => claim).map(placeOf));
  const told = findings.filter(
    (each) => each.severity !== 'unknown' || !placeOf(each) || !stopping.has(placeOf(each)),
  );
  // The first of several is kept, in the place of the last.
  return groups(told.toReversed(), keyOf)
    .flatMap(([, same]) => same.slice(-1))
    .reverse();
}
