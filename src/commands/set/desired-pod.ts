// A pod with its flags changed, and with the volumes that they need.
import { textAt } from '../../data';
import type { Json } from '../../data';
import type { Action } from '../../finding';
import { itemsOf, pathOf, removeEntry, textOf } from '../../formats/field';
import { pointerTo } from '../../formats/json-patch';
import type { Host } from '../../host/host';
import { componentField } from '../../kubeadm/api';
import { withEdits } from '../../kubeadm/inputs';
import type { Component } from '../../node/component';
import type { Reference } from '../../settings/drift/drift';
import { generateView, viewOfData } from '../../settings/drift/pods';
import type { OwnedPod, PodView } from '../../settings/drift/pods';
import { compare, isSame } from '../../settings/setting';
import { applied, flagListOf } from '../../settings/write/patches';
import { checkFlags } from './check-flags';
import type { DesiredFile } from './desired';
import { flagValuesOf, usesIn } from './flag-values';
import { mergedPod, withoutFlags } from './merged-pod';
import type { NodeFile } from './node-file';
import { probeWarnings } from './probe-warnings';
import { replacedDefaults } from './replaced-defaults';
import { usage } from './request';
import type { Request } from './request';
import { withVolumes } from './volumes';

export function desiredPod(
  { drifted }: NodeFile,
  node: OwnedPod,
  request: Request,
  { reference, host }: { reference: Reference; host: Host },
): DesiredFile {
  const { name, written, patches } = node;
  const config = reference.components.find((each) => each.name === name);
  if (!config) throw usage(`the configuration has no ${name}`, 'Change it where it is set up.');
  const generatedWith = (actions: readonly Action[]): PodView =>
    generateView(name, withEdits(written, actions));
  const stored = generateView(name, written, patches);
  const defaultOf = (flag: string): string[] | undefined =>
    usesIn(generatedWith(config.flags.remove(flag)).settings, flag);
  const flags = flagValuesOf(request.assignments, {
    name,
    node: node.settings,
    stored: stored.settings,
    drifted,
    hasDefault: (flag) => defaultOf(flag) !== undefined,
  });
  const replaced = replacedDefaults(node, config, flags, generatedWith);
  const warnings = [
    ...checkFlags(node, stored, request),
    ...probeWarnings(node, flags),
    ...replaced.warnings,
  ];

  // kubeadm derives probes and a volume from some flags. They follow, unless the node has a third form of its own.
  const configured = generatedWith(
    [...flags].flatMap(([flag, uses]) =>
      uses ? config.flags.set(flag, uses.at(-1) ?? '') : config.flags.remove(flag),
    ),
  );
  const derived = compare(generatedWith([]).settings, configured.settings)
    .filter((each) => each.kind !== 'flag')
    .filter((each) => [each.generated, each.actual].some((one) => isSame(one, node.settings.get(each.name))))
    .map((each) => each.name);
  const uses = new Map([
    ...[...flags].map(([flag, values]): [string, string[]] => [flag, values ?? defaultOf(flag) ?? []]),
    ...replaced.uses,
  ]);
  const flagged = viewOfData(node, withFlagsAndVariables(node, uses, request.variables));
  const followed = viewOfData(node, mergedPod(flagged, configured, new Set(derived), []));
  const volumes = withVolumes(followed, [...flags.keys()], request, { node, stored, config, host });

  const unset = [...flags].flatMap(([flag, values]) => (values ? [] : config.flags.remove(flag)));
  return {
    data: volumes.data,
    names: new Set([
      ...[...uses.keys()].map((flag) => `--${flag}`),
      ...[...request.variables.keys()].map((variable) => `env ${variable}`),
      ...derived,
      ...volumes.names,
    ]),
    removals: [...unset, ...replaced.removals, ...variableRemovals(node, request), ...volumes.removals],
    warnings,
  };
}

function withFlagsAndVariables(
  view: PodView,
  flags: ReadonlyMap<string, string[]>,
  variables: Request['variables'],
): Json {
  const { field }: Component = view.container;
  const path = pointerTo([...pathOf(field), flagListOf(view), '-']);
  const env = [...variables].map(([name, value]): Json => {
    if (value === undefined) return { name, $patch: 'delete' };
    // A null takes away what the old variable had. In a new one it would stay.
    return {
      name,
      ...(view.settings.has(`env ${name}`) && { value: null, valueFrom: null }),
      ...(value && { value }),
    };
  });
  return applied(withoutFlags(view, [...flags.keys()]), {
    strategic: env.length > 0 ? { spec: { containers: [{ name: textOf(field, 'name') ?? '', env }] } } : {},
    json: [...flags].flatMap(([flag, uses]) =>
      uses.map((use) => ({ op: 'add', path, value: `--${flag}=${use}` })),
    ),
  });
}

function variableRemovals({ name, written }: OwnedPod, { variables }: Request): Action[] {
  return itemsOf(componentField(written.cluster, name, 'Envs'))
    .filter(({ value }) => {
      const variable = textAt(value, 'name') ?? '';
      return variables.has(variable) && variables.get(variable) === undefined;
    })
    .map(removeEntry);
}
