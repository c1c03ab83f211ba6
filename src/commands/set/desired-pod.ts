// A pod with its flags changed, and with the volumes that they need.
import type { Host } from '../../host/host';
import type { ControlPlaneName } from '../../kubeadm/components';
import { unpatched, withEdits } from '../../kubeadm/inputs';
import type { Component } from '../../node/component';
import { generate } from '../../node/generate';
import { flag, noFlag, variable } from '../../settings/desired';
import type { Drift } from '../../settings/drift';
import { differencesBetween, flagValuesIn, settingsOf } from '../../settings/read';
import { isSame, namesAmong } from '../../settings/setting';
import type { DesiredSetting } from '../../settings/setting';
import { copiedFrom, edited, write } from '../../settings/write';
import { checkFlags } from './check-flags';
import { flagValuesOf } from './flag-values';
import { probeWarnings } from './probe-warnings';
import { replacedDefaults } from './replaced-defaults';
import type { Reconfigured, Request } from './request';
import { withVolumes } from './volumes';

/** `configured` is the same component in the shared configuration. */
export function desiredPod(
  name: ControlPlaneName,
  drift: Drift,
  configured: Component,
  request: Request,
  host: Host,
): Reconfigured {
  const { actual: node, inputs } = drift;
  const generatedWith = (desired: readonly DesiredSetting[]): Component =>
    generate(name, withEdits(unpatched(inputs), write(configured, desired)));
  const stored = generate(name, inputs);
  const defaultOf = (key: string): string[] | undefined => flagValuesIn(generatedWith([noFlag(key)]), key);
  // First, since a misspelt name is no list either.
  const doubts = checkFlags(drift, stored, request);
  const flags = flagValuesOf(request.assignments, {
    name,
    node,
    stored,
    drifted: drift.settings,
    hasDefault: (key) => defaultOf(key) !== undefined,
  });
  const replaced = replacedDefaults(name, node, flags, generatedWith);
  const warnings = [...doubts, ...probeWarnings(name, inputs.facts, flags), ...replaced.warnings];
  const own = [
    ...[...flags].map(([key, values]) => flag(key, ...(values ?? defaultOf(key) ?? []))),
    ...replaced.flags,
    ...[...request.variables].map(([key, value]) => variable(key, value)),
  ];
  const flagged = edited(node, own);
  // kubeadm derives probes and a volume from some flags. They follow, unless the node has a third form of its own.
  const following = generatedWith([...flags].map(([key, values = []]) => flag(key, ...values.slice(-1))));
  const derived = differencesBetween(generatedWith([]), following)
    .filter((each) => each.kind !== 'flag')
    .filter((each) =>
      [each.generated, each.actual].some((one) => isSame(one, settingsOf(node).get(each.name))),
    );
  const followed = edited(flagged, copiedFrom(following, flagged, derived));
  const volumes = withVolumes(followed, [...flags.keys()], request, { name, node, stored, configured, host });
  return {
    desired: volumes.desired,
    names: new Set([...own.map(settingName), ...namesAmong(derived), ...volumes.names]),
    removals: [
      ...[...flags].flatMap(([key, values]) => (values ? [] : [noFlag(key)])),
      ...replaced.removals,
      ...own.filter(({ kind, value }) => kind === 'env' && value === undefined),
      ...volumes.removals,
    ],
    warnings,
  };
}

function settingName({ kind, key }: DesiredSetting): string {
  return `${kind === 'flag' ? '--' : `${kind} `}${String(key[0])}`;
}
