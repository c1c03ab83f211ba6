// The feature gates that are on while a gate that they need is off.
import type { RuleFinding } from '../../finding';
import { flagName } from '../../formats/command-line';
import { whereIs } from '../../formats/located';
import { unmetDependencies } from '../../kubeadm/accepted/gate-dependencies';
import { programOf } from '../../kubeadm/accepted/judge';
import { ETCD, KUBELET } from '../../kubeadm/components';
import { gateStatesOf, gatesOf } from '../../node/gates';
import { inWords } from '../../words';
import type { Reading } from './releases';

export function dependencyFindings(reading: Reading): RuleFinding[] {
  const { name: component, qualifier, whole, args, running, coming } = reading;
  // Defaults follow the emulated release.
  if (component === ETCD || args.some(({ name }) => flagName(name) === 'emulated-version')) return [];
  const states = gateStatesOf(component, whole);
  const unmet = [running ?? [], coming]
    .flat()
    .flatMap((release) =>
      unmetDependencies(component, states, release).map((each) => ({ ...each, release })),
    );
  return gatesOf(component, { ...reading.component, args: [...args] }).flatMap(({ name, state, field }) => {
    // Where both are set, the one that is off gets the finding.
    const own = unmet.filter(({ gate, needs }) => (states.get(needs) === false ? needs : gate) === name);
    const release = own[0]?.release;
    if (release === undefined || states.get(name) !== state) return [];
    const others = own.flatMap((each) => (each.release === release ? [state ? each.needs : each.gate] : []));
    const [isNow, setting] = [release === running, `${name}=${String(state)}`];
    const flag = args.find((each) => each.field === field);
    return {
      severity: isNow ? 'error' : 'at-risk',
      message: `${programOf(component, release)}${qualifier} ${isNow ? 'does' : 'will'} not start with the feature gate ${setting}, ${state ? 'which needs' : 'which is needed by'} ${inWords(others)}`,
      location: whereIs({ field }),
      remedy: `Remove the gate, or also set ${inWords(others.map((other) => `${other}=${String(state)}`))} once the release that runs knows ${others.length > 1 ? 'them' : 'it'}.`,
      blocksPod: isNow && component !== KUBELET,
      claim: flag && { release, flag },
      component,
      due: isNow ? undefined : { release, setting: `${component} gate ${name}` },
    } satisfies RuleFinding;
  });
}
