// Mistakes in a request, found before anything changes.
import type { Warning } from '../../finding';
import { holdsPlaceholder } from '../../formats/template';
import type { Kind } from '../../kubeadm/accepted';
import { itemParts, findingOnName, suggestion } from '../../kubeadm/accepted/judge';
import { expectedFlagForm, namesIn, unknownChoice } from '../../kubeadm/accepted/values';
import type { ComponentName } from '../../kubeadm/components';
import { factsOf, itemsIn } from '../../kubeadm/flags';
import type { Component } from '../../node/component';
import type { Drift } from '../../settings/drift';
import { flagValuesIn, settingsOf } from '../../settings/read';
import { usage } from './request';
import type { Assignment, Request } from './request';

/** Throws if the program is known to reject the name. Where that is not known, it gives a warning. */
export function checkName(
  kind: Kind,
  component: ComponentName,
  name: string,
  release: number | undefined,
  gateValue?: boolean,
): Warning[] {
  const finding =
    release === undefined ? undefined : findingOnName(kind, component, name, release, gateValue);
  if (finding?.isCertain) throw usage(finding.message, finding.remedy);
  return finding ? [finding] : [];
}

export function checkFlags(
  { name: component, actual: node, releases: [release] }: Drift,
  stored: Component,
  { assignments, variables }: Request,
): Warning[] {
  const isDefined = (variable: string): boolean =>
    variables.has(variable) ? variables.get(variable) !== undefined : settingsOf(node).has(`env ${variable}`);
  for (const [name, value = ''] of variables) checkLiteral(name, value, () => false);
  return assignments.flatMap((assignment) => {
    const { name, operator } = assignment;
    if (operator === '=' || operator === '+=') return checkFlag(component, assignment, release, isDefined);
    // What is there can always be taken away.
    const isPresent = [node, stored].some((each) => settingsOf(each).has(`--${name}`));
    const doubts = isPresent && operator === 'unset' ? [] : checkName('flag', component, name, release);
    if (operator === 'unset') return doubts;
    return [...doubts, ...absentItems(component, assignment, [node, stored], assignments)];
  });
}

export function checkFlag(
  component: ComponentName,
  flag: Pick<Assignment, 'name' | 'value'>,
  release: number | undefined,
  isDefined: (variable: string) => boolean,
): Warning[] {
  const doubts = checkName('flag', component, flag.name, release);
  checkLiteral(flag.name, flag.value, isDefined);
  return [...doubts, ...checkValue(component, flag, release)];
}

function absentItems(
  component: ComponentName,
  { name, value }: Assignment,
  pods: readonly Component[],
  all: readonly Assignment[],
): Warning[] {
  const uses = [
    ...pods.flatMap((pod) => flagValuesIn(pod, name) ?? []),
    ...all.filter((each) => each.name === name && each.operator !== '-=').map((each) => each.value),
  ];
  const facts = factsOf(component, name);
  const present = itemsIn(facts, uses).map((item) => itemParts(item)[0]);
  return itemsIn(facts, [value])
    .filter((item) => !present.includes(itemParts(item)[0]))
    .map((item) => ({
      message: `${name} does not list ${item}`,
      remedy:
        'To turn off something that is on by default, add it: controllers+=-NAME, disable-admission-plugins+=NAME or feature-gates+=NAME=false.',
    }));
}

function checkLiteral(name: string, value: string, isDefined: (variable: string) => boolean): void {
  const expanded = [...value.matchAll(/\$\$|\$\(([^)]*)\)/g)].find(
    ([, variable = '']) => !isDefined(variable),
  );
  if (expanded)
    throw usage(
      `the kubelet would replace a $$ or a $(NAME) in the value of ${name}`,
      'Leave it out. A flag may hold $(NAME) only for a variable that the container has.',
    );
  if (holdsPlaceholder(value))
    throw usage(
      `the value of ${name} looks like a template that was not filled in`,
      'Give the value itself.',
    );
}

function checkValue(
  component: ComponentName,
  { name, value }: Pick<Assignment, 'name' | 'value'>,
  release: number | undefined,
): Warning[] {
  const form = expectedFlagForm(component, name, value);
  if (form !== undefined) throw usage(`${name} takes ${form}, not "${value}"`, 'Correct the value.');
  const choice = unknownChoice(component, name, value);
  if (choice !== undefined)
    throw usage(
      `there is no ${name.replaceAll('-', ' ')} ${choice}`,
      suggestion(choice, factsOf(component, name).choices ?? []),
    );
  return namesIn(component, name, value).flatMap((item) =>
    checkName(item.kind, component, item.name, release, item.state),
  );
}
