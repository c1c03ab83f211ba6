// The values that a program cannot read.
import type { RuleFinding } from '../../finding';
import { flagName } from '../../formats/command-line';
import { whereIs } from '../../formats/located';
import { suggestion } from '../../kubeadm/accepted/judge';
import { expectedFlagForm, malformedFields, unknownChoice } from '../../kubeadm/accepted/values';
import { KUBELET } from '../../kubeadm/components';
import type { Flag } from '../../kubeadm/components';
import { factsOf } from '../../kubeadm/flags';
import { commandLineIn } from '../../node/component';
import { hasStrayValue, lacksValue, usesAmong } from '../../node/pods/flag-words';
import { stopping } from '../rule';
import type { Reading } from './releases';

/** No value is quoted: a misplaced word may be a secret. */
export function valueFindings(reading: Reading): RuleFinding[] {
  const { name: component, qualifier, args } = reading;
  const { config, isGenerated } = reading.component;
  const isNow = !isGenerated;
  const subject = component === KUBELET || !isNow ? `the ${component}${qualifier}` : component;
  const finding = (
    located: Pick<Flag, 'field'>,
    cause: string,
    remedy = 'Correct the value.',
  ): RuleFinding => ({
    ...stopping(reading.component),
    message: `${subject} ${isNow ? 'has' : 'will have'} a malformed setting: ${cause}`,
    location: whereIs(located),
    remedy,
  });
  const line = commandLineIn(reading.component);
  const stray = usesAmong(line?.words ?? [], component).filter((use) => hasStrayValue(component, use));
  const flagFindings = (flag: Flag): RuleFinding[] => {
    const name = flagName(flag.name);
    if (lacksValue(component, flag))
      return [finding(flag, `--${name} has no value`, `Write it as --${name}=VALUE.`)];
    if (stray.some((use) => use.name === flag.name))
      return [
        finding(flag, `--${name} takes no second word`, `Write it as --${name}=true or --${name}=false.`),
      ];
    const form = expectedFlagForm(component, name, flag.value);
    if (form !== undefined) return [finding(flag, `--${name} takes ${form}`)];
    const choice = unknownChoice(component, name, flag.value);
    const { choices = [] } = factsOf(component, name);
    return choice === undefined
      ? []
      : [finding(flag, `--${name} takes only ${choices.join(', ')}`, suggestion(choice, choices))];
  };
  return [
    // A script's words may be the shell's, or another program's.
    ...(line?.script || (isNow && !reading.isExact) ? [] : args.flatMap(flagFindings)),
    ...(config ? malformedFields(config) : []).map((each) =>
      finding(each, `${each.name} takes ${each.form}`),
    ),
  ];
}
