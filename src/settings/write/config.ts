// Writes to a kubeadm config, be it a file, the cluster's ConfigMaps or a Cluster API object.
import { listAt, textAt } from '../../data';
import type { JsonObject } from '../../data';
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action } from '../../finding';
import { flagName } from '../../formats/command-line';
import type { Field } from '../../formats/document';
import { child, insert, itemsOf, remove, removeEntry, set, textOf } from '../../formats/field';
import { locatedAt } from '../../formats/located';
import { locationOf } from '../../formats/source';
import { componentField, removeExtra } from '../../kubeadm/api';
import type { Section } from '../../kubeadm/api';
import { ETCD, isControlPlaneName, KUBELET } from '../../kubeadm/components';
import type { ControlPlaneName, KubeletOption } from '../../kubeadm/components';
import { extraArgsOf } from '../../kubeadm/extra-args';
import { followsFlag } from '../../kubeadm/generate';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import type { Releases } from '../../kubeadm/version';
import type { Volume } from '../../kubeadm/volume';
import { flagOf } from '../../node/component';
import type { Component, ConfigOrigin } from '../../node/component';
import { volumeIn } from '../desired';
import { optionField } from '../kubelet-options';
import { textsIn } from '../setting';
import type { DesiredSetting } from '../setting';
import { writeField } from './field';
import { nameOf } from './order';

/** What is removed returns to kubeadm's default. What only a patch can say is refused as `unsupported`. */
export function writeToConfig(
  component: Component,
  origin: ConfigOrigin,
  desired: readonly DesiredSetting[],
): Action[] {
  const actions = desired.flatMap((setting) => writeOne(component, origin, setting));
  return actions.length > 0 ? [...actions, ...origin.caveats] : [];
}

function writeOne(component: Component, origin: ConfigOrigin, setting: DesiredSetting): Action[] {
  const { name, config, field } = component;
  const { kind, key, value, option } = setting;
  const { extraArgs, inputs } = origin;
  if (kind === 'flag' && extraArgs) return writeFlag(extraArgs, String(key[0]), textsIn(value));
  if (option) return writeOption(component, origin, option, textAt(value) ?? '');
  if (kind === 'field' && config) return writeField(component, setting);
  if (kind === 'env' && inputs && isControlPlaneName(name))
    return writeVariable(inputs.cluster, name, setting);
  if (kind === 'mount' && inputs && isControlPlaneName(name)) return writeExtraVolume(inputs, name, setting);
  return unsupported(
    field,
    name === KUBELET ? 'there is no shared kubelet config' : 'ClusterConfiguration cannot express it',
  );
}

function writeFlag({ field, api }: Section, name: string, values: readonly string[]): Action[] {
  const args = extraArgsOf(field, api);
  const uses = args.filter((each) => flagName(each.name) === name);
  const [value, second] = values;
  if (value === undefined) return uses.map(({ entry }) => removeExtra(api, entry));
  if (second !== undefined) {
    if (api.args === 'map' || String(values) !== String(values.toSorted()))
      return unsupported(field, 'kubeadm would not keep its uses in their order');
    return [
      ...uses.map(({ entry }) => remove(entry)),
      ...values.map((each) => insert(field, { name, value: each })),
    ];
  }
  const kept = args.findLast((each) => each.name === name);
  // kubeadm adds the dashes itself, so such an entry never did what its author meant.
  const misspelt = args.filter((each) => each.name === `--${name}`);
  const addition = api.args === 'list' ? insert(field, { name, value }) : set(child(field, name), value);
  return [
    kept ? set(kept.field, value) : addition,
    ...[...uses, ...misspelt].filter((each) => each !== kept).map(({ entry }) => remove(entry)),
  ];
}

/** The field is preferred, since kubeadm stores it for the nodes that join; but an old kubelet ignores it. */
function writeOption(
  kubelet: Component,
  { extraArgs, releases }: ConfigOrigin,
  option: KubeletOption,
  value: string,
): Action[] {
  const field = optionField(kubelet, option);
  const usesFlag =
    extraArgs && (flagOf(kubelet, option.flag) !== undefined || !field || releases.first < option.since);
  const usesField = field && (locatedAt(field) !== undefined || !usesFlag);
  if (usesFlag || usesField)
    return [
      ...(usesFlag ? writeFlag(extraArgs, option.flag, [value]) : []),
      ...(usesField ? [set(field, value)] : []),
    ];
  return unsupported(
    kubelet.field,
    `this config cannot set the kubelet's --${option.flag}`,
    `Run \`kubeadm-patcher repair\` on the node, or set ${value} where the kubelet is configured.`,
  );
}

function writeVariable(
  cluster: Section,
  component: ControlPlaneName,
  { key, value }: DesiredSetting,
): Action[] {
  const list = componentField(cluster, component, 'Envs');
  const entries = listAt(list.value).flatMap((each, index) =>
    nameOf(each) === key[0] ? [child(list, index)] : [],
  );
  if (value === undefined) return entries.map(removeEntry);
  if (cluster.api.args === 'map') return unsupported(list, `${cluster.api.name} has no extraEnvs`);
  // kubeadm sorts the variables, and a reference only reaches an earlier one.
  if (textAt(value, 'value')?.includes('$(')) return unsupported(list, 'it refers to another variable');
  const entry = entries.at(-1);
  return [entry ? set(entry, value) : insert(list, value)];
}

function writeExtraVolume(
  inputs: KubeadmInputs,
  component: ControlPlaneName,
  { value, replaces = [] }: DesiredSetting,
): Action[] {
  const {
    cluster,
    kubeadm: { releases },
  } = inputs;
  const replaced = replaces.flatMap(({ entry }) => entry ?? []);
  if (value === undefined) return replaced.map((entry) => removeExtra(cluster.api, entry));
  const list = componentField(cluster, component, 'Volumes');
  const volume = volumeIn(value);
  if (!volume) return unsupported(list, 'extraVolumes holds only hostPaths');
  if (component === ETCD)
    return unsupported(list, "kubeadm has no setting for etcd's volumes", 'Mount it with a kubeadm patch.');
  const [reused, ...surplus] = itemsOf(list)
    .filter((entry) => textOf(entry, 'name') === volume.name || replaced.some(({ key }) => key === entry.key))
    .reverse();
  const fields = fieldsOf(volume, cluster, releases);
  if (reused) return [...overwrite(reused, fields, volume), ...surplus.map(remove)];
  if (followsFlag(component, volume.name, inputs)) return [];
  if (releases.last >= 9) return [insert(list, fields)];
  return unsupported(
    list,
    'kubeadm before 1.9 has no setting for volumes',
    'Run kubeadm through `kubeadm-patcher post-init --`, which fixes the manifest itself.',
  );
}

function fieldsOf(volume: Volume, { api }: Section, releases: Releases): JsonObject {
  const { name, hostPath, mountPath, isReadOnly, type } = volume;
  const isFlat = api.layout === 'flat';
  return {
    name,
    hostPath,
    mountPath,
    ...(isFlat && !isReadOnly && releases.last >= 10 && { writable: true }),
    ...(!isFlat && isReadOnly && { readOnly: true }),
    ...(releases.last >= 11 && { pathType: type }),
  };
}

/** The name is set too: under any other, kubeadm would add its own volume at the same mountPath. */
function overwrite(entry: Field, fields: JsonObject, { isReadOnly }: Volume): Action[] {
  const readOnly = child(entry, 'readOnly');
  return [
    ...Object.entries(fields).map(([key, value]) => set(child(entry, key), value)),
    ...(readOnly.value === true && !isReadOnly ? [set(readOnly, false)] : []),
  ];
}

function unsupported(field: Field, message: string, remedy = 'Use a kubeadm patch.'): Action[] {
  return refuse(new PatcherError('unsupported', message, remedy, locationOf(field)));
}
