import { ruleNamed } from '../change/options';
import { profileNames } from '../host/profiles';
import { rules } from '../rules';

export interface Explanation {
  name: string;
  /** What holds when the rule finds nothing. */
  summary: string;
  why: string;
  /** How it is fixed. The name is a released JSON field. */
  mending: string;
}

/** One rule, or all of them. */
export function explain(rule?: string): Explanation[] {
  return (rule === undefined ? rules : [ruleNamed(rule)]).map(({ name, summary, why, fix }) => ({
    name,
    summary,
    why,
    mending: fix,
  }));
}

/** The names that the workflows accept, for a shell to offer. */
export interface Vocabulary {
  rules: string[];
  distributions: string[];
}

export function vocabulary(): Vocabulary {
  return { rules: rules.map(({ name }) => name), distributions: profileNames };
}
