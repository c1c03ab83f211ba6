// Runs the rules in turn, each on what the fixes before it would leave, until none has more to propose.
import { groups } from 'd3-array';
import { emptyPlan, extend } from '../change/plan';
import type { Plan } from '../change/plan';
import { attempt, PatcherError } from '../errors';
import { actionsOf, refusalOf } from '../finding';
import type { Action, Finding } from '../finding';
import type { Snapshot } from '../node/snapshot';
import type { Rule } from '../rules/rule';
import { caveatFinding, check, distinct, failuresOf } from '../rules/check';

const MOST_PASSES = 6;

/**
 * Which findings are fixed. `unattended`: all those of a rule that has a serious one, or a desired value.
 * `blocking`: only what keeps kubeadm waiting. `edits`: whatever can be done within the text.
 */
export type Scope = 'all' | 'unattended' | 'blocking' | 'edits';

export interface FixResult {
  rules: readonly Rule[];
  plan: Plan;
  before: Snapshot;
  after: Snapshot;
  fixed: Finding[];
  /** With the caveats of what was fixed. */
  remaining: Finding[];
  /** Those of `remaining` whose fix could not be made. */
  refusals: Map<Finding, PatcherError>;
}

/** `vet` throws if a plan must not be carried out. The fixes that led to it are then refused. */
export function planFixes(
  read: (plan: Plan) => Snapshot,
  rules: readonly Rule[],
  scope: Scope,
  vet?: (plan: Plan) => void,
): FixResult {
  const before = read(emptyPlan);
  const fixResult: FixResult = {
    rules,
    plan: emptyPlan,
    before,
    after: before,
    fixed: [],
    remaining: [],
    refusals: new Map(),
  };
  const serious = new Set<string>();
  const caveats: Finding[] = [];
  // A rule is asked again only once the snapshot has changed.
  const known = new Map<Rule, Finding[]>();

  for (let pass = 0; pass < MOST_PASSES; pass++) {
    const planBefore = fixResult.plan;
    fixResult.remaining = [];
    fixResult.refusals.clear();
    for (const rule of rules) {
      const findings = known.get(rule) ?? check(rule, fixResult.after);
      known.set(rule, findings);
      if (
        findings.some(
          ({ severity, isRequested }) => severity === 'error' || severity === 'at-risk' || isRequested,
        )
      )
        serious.add(rule.name);
      const isInScope = (finding: Finding): boolean =>
        fixOf(finding, scope).length > 0 &&
        (scope === 'blocking'
          ? finding.blocksPod === true
          : scope !== 'unattended' || serious.has(rule.name));
      const accepted = accept(fixResult, findings.filter(isInScope), scope, vet);
      fixResult.remaining = fixResult.remaining.concat(findings);
      if (accepted.plan === fixResult.plan) continue;
      caveats.push(...accepted.plan.caveats.map((caveat) => caveatFinding(rule.name, caveat)));
      fixResult.fixed = fixResult.fixed.concat(accepted.findings);
      fixResult.plan = accepted.plan;
      fixResult.after = read(accepted.plan);
      known.clear();
    }
    if (fixResult.plan === planBefore) {
      return {
        ...fixResult,
        remaining: distinct([...fixResult.remaining, ...failuresOf(fixResult.after), ...caveats]),
      };
    }
  }
  const last = fixResult.fixed.at(-1);
  const message = `the fixes do not settle: "${last?.message ?? ''}" keeps coming back`;
  throw new PatcherError(
    'unsafe-edit',
    message,
    `Fix it by hand, or pass --ignore ${last?.rule ?? ''}.`,
    last?.location,
  );
}

function fixOf(finding: Finding, scope: Scope): Action[] {
  const actions = actionsOf(finding);
  return scope === 'edits'
    ? actions.filter(({ kind }) => kind === 'edit' || kind === 'refuse' || kind === 'caveat')
    : actions;
}

/** Adds the fixes that can be made to the plan. If one edit of a file cannot, none of that file's is. */
function accept(
  { plan, after, refusals }: FixResult,
  candidates: Finding[],
  scope: Scope,
  vet: ((plan: Plan) => void) | undefined,
): { plan: Plan; findings: Finding[] } {
  const tryFixes = (findings: Finding[]): Plan | PatcherError =>
    attempt(() => {
      const extended = extend(
        plan,
        after.host,
        findings.flatMap((each) => fixOf(each, scope)),
      );
      vet?.(extended);
      return extended;
    });
  if (candidates.length === 0) return { plan, findings: [] };
  const together = tryFixes(candidates);
  if (!(together instanceof PatcherError)) return { plan: together, findings: candidates };

  const sourceOf = (finding: Finding): object | undefined =>
    refusalOf(finding)
      ? undefined
      : actionsOf(finding).find((action) => action.kind === 'edit')?.field.document.source;
  const findings = groups(candidates, (finding) => sourceOf(finding) ?? finding).flatMap(([, group]) => {
    const refusal = tryFixes(group);
    if (!(refusal instanceof PatcherError)) return group;
    if (refusal.code === 'unusable-value') throw refusal;
    for (const finding of group) refusals.set(finding, refusal);
    return [];
  });
  const rest = tryFixes(findings);
  if (rest instanceof PatcherError) throw rest;
  return { plan: rest, findings };
}

/** What remains, with each refusal as a finding of its own. What a version cannot express is no such refusal. */
export function leftOver({ remaining, refusals }: FixResult, keepsRefused: boolean): Finding[] {
  return distinct(
    remaining.flatMap((finding): Finding[] => {
      const refusal = refusals.get(finding);
      if (!refusal || refusal.code === 'unsupported') return [finding];
      const { code, message, remedy, location } = refusal;
      const unknown = {
        rule: finding.rule,
        code,
        severity: 'unknown',
        message,
        detail: `Not fixed: ${finding.message}.`,
        remedy,
        location,
      } as const;
      return keepsRefused ? [{ ...finding, remedy }, unknown] : [unknown];
    }),
  );
}
