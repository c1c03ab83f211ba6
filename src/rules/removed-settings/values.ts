// The values that a program cannot read, and the settings that it does not take together.
import { unlessFailed } from '../../errors';
import type { RuleFinding } from '../../finding';
import { flagName } from '../../formats/command-line';
import { whereIs } from '../../formats/located';
import { suggestion } from '../../kubeadm/accepted/judge';
import { expectedFlagForm, malformedFields, unknownChoice } from '../../kubeadm/accepted/values';
import { factsOf } from '../../kubeadm/flags';
import { isControlPlaneName, KUBELET } from '../../node/component';
import type { Flag } from '../../node/component';
import { commandLineOf } from '../../node/pods/container-flags';
import { hasStrayValue, lacksValue, usesAmong } from '../../node/pods/flag-words';
import { readPod } from '../../node/pods/pod';
import { componentsOf, subjectOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { viewOf } from '../../settings/drift/pods';
import { exclusionsIn } from '../../settings/exclusions';
import type { Holder } from './releases';

/** No value is quoted: a misplaced word may be a secret. */
export function valueFindings(holder: Holder): RuleFinding[] {
  const { component, qualifier, args, config, container } = holder;
  const isNow = qualifier === '';
  const subject = component === KUBELET || !isNow ? `the ${component}${qualifier}` : component;
  const finding = (
    placed: Pick<Flag, 'field'>,
    cause: string,
    remedy = 'Correct the value.',
  ): RuleFinding => ({
    severity: isNow ? 'error' : 'at-risk',
    message: `${subject} ${isNow ? 'has' : 'will have'} a malformed setting: ${cause}`,
    location: whereIs(placed),
    remedy,
    blocksPod: isNow && component !== KUBELET,
  });
  const line = container && commandLineOf(container.field);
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
    ...(line?.script || (isNow && !holder.isExact) ? [] : args.flatMap(flagFindings)),
    ...(config ? malformedFields(config) : []).map((each) =>
      finding(each, `${each.name} takes ${each.form}`),
    ),
  ];
}

export function exclusionFindings(snapshot: Snapshot): RuleFinding[] {
  return componentsOf(snapshot).flatMap((placed) => {
    const { name } = placed.component;
    if (!isControlPlaneName(name)) return [];
    const generated = placed.config?.components.find((each) => each.name === name);
    const view = unlessFailed(() => {
      const pod = generated ? readPod(generated.pod()) : placed.pod;
      return pod && viewOf(name, pod);
    });
    return (view ? exclusionsIn(name, view.settings) : []).map(([one, other]): RuleFinding => ({
      severity: generated ? 'at-risk' : 'error',
      message: `${subjectOf(placed)} ${generated ? 'will' : 'does'} not start with both ${one.name} and ${other.name}`,
      location: whereIs(
        generated ? (generated.args.find((flag) => flag.name === one.key[0]) ?? generated) : one,
      ),
      remedy: generated
        ? 'Take one of them out of the configuration or the patches. `kubeadm-patcher adopt` then stores what the node has in a form that works.'
        : 'Remove one of them.',
      blocksPod: !generated,
    }));
  });
}
