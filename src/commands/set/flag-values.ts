// The uses that each named flag is to have.
import { entryOf } from '../../kubeadm/accepted';
import type { ControlPlaneName } from '../../kubeadm/components';
import { factsOf, itemsIn } from '../../kubeadm/flags';
import type { FlagFacts } from '../../kubeadm/flags/facts';
import type { Component } from '../../node/component';
import type { DriftedSetting } from '../../settings/drift/compare';
import { flagValuesIn } from '../../settings/read';
import { agreedList, changedList } from './lists';
import { usage } from './request';
import type { Assignment } from './request';

export interface FlagState {
  name: ControlPlaneName;
  node: Component;
  stored: Component;
  drifted: readonly DriftedSetting[];
  /** Whether kubeadm sets the flag by itself. */
  hasDefault(flag: string): boolean;
}

/** A flag without uses returns to kubeadm's default. */
export function flagValuesOf(
  assignments: readonly Assignment[],
  state: FlagState,
): Map<string, string[] | undefined> {
  const values = new Map<string, string[] | undefined>();
  for (const assignment of assignments) {
    const { name, operator, value } = assignment;
    const earlier = values.get(name);
    if (operator === 'unset') values.set(name, undefined);
    else if (operator !== '=') values.set(name, withItem(assignment, earlier, state));
    else if (!earlier || factsOf(state.name, name).repeats) values.set(name, [...(earlier ?? []), value]);
    else throw usage(`${name} is given twice, and takes one value`, 'Give it once.');
  }
  return values;
}

function withItem(
  assignment: Assignment,
  earlier: string[] | undefined,
  state: FlagState,
): string[] | undefined {
  const { name, operator, value } = assignment;
  const { type = 'string' } = entryOf('flag', state.name, name) ?? {};
  const facts = factsOf(state.name, name);
  const isKeyed = type === 'map' || type === 'boolMap';
  if (!isKeyed && type !== 'list' && !facts.repeats)
    throw usage(`${name} is not a list`, `Write it as ${name}=VALUE.`);
  const changed = (component: Component): string[] =>
    changedList(
      itemsIn(facts, earlier ?? flagValuesIn(component, name) ?? impliedUses(name, facts, component)),
      operator,
      itemsIn(facts, [value]),
      isKeyed,
    );
  const items = agreedList(
    assignment,
    { node: changed(state.node), stored: changed(state.stored) },
    state.drifted.find((each) => each.name === `--${name}`),
  );
  if (items.length === 0) return state.hasDefault(name) || Array.isArray(facts.default) ? [''] : undefined;
  return facts.repeats === 'items' ? items : [items.join(',')];
}

function impliedUses(flag: string, facts: FlagFacts, component: Component): readonly string[] {
  if (facts.default === 'unknown')
    throw usage(
      `${flag} is not set, and its default depends on the program's build`,
      `Give the whole list, as ${flag}=A,B.`,
    );
  return (facts.follows === undefined ? facts.default : flagValuesIn(component, facts.follows)) ?? [];
}
