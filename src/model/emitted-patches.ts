// The difference between two snapshots, as a kubeadm patches directory.
import type { Json } from '../data';
import { renderYaml } from '../formats/yaml';
import type { Component, Volume } from './component';
import { VOLUME_PLUGIN_DIR } from './kubelet';
import { FLEX_VOLUME_FLAG } from './paths';
import { plannedKubelets } from './planned-kubelet';
import { flagOf } from './setting';
import { componentsOf } from './snapshot';
import type { Snapshot } from './snapshot';

const FIRST_WITH_KUBELET_PATCHES = 25;

/** File names and their texts. */
export function patchesBetween(before: Snapshot, after: Snapshot): [string, string][] {
  const [old, mended] = [componentsOf(before), componentsOf(after)];
  const pods = mended.flatMap(({ component }, index): [string, Json][] => {
    const patch = old[index] && podPatch(old[index].component, component);
    return patch ? [[`${component.name}-kubeadm-patcher+strategic.yaml`, patch]] : [];
  });
  const directoryIn = ({ configs }: Snapshot): string | undefined =>
    configs
      .filter(({ releases }) => releases.last >= FIRST_WITH_KUBELET_PATCHES)
      .flatMap((config) => plannedKubelets(config, VOLUME_PLUGIN_DIR))[0]?.setting?.value;
  const directory = directoryIn(after);
  const kubelet: [string, Json][] =
    directory === undefined || directory === directoryIn(before)
      ? []
      : [['kubeletconfiguration-kubeadm-patcher+strategic.yaml', { [VOLUME_PLUGIN_DIR.field]: directory }]];
  return [...pods, ...kubelet].map(([name, patch]) => [name, renderYaml(patch)]);
}

function podPatch(before: Component, after: Component): Json | undefined {
  const lacking = (from: readonly Volume[], others: readonly Volume[], ...keys: (keyof Volume)[]): Volume[] =>
    from.filter((volume) => !others.some((other) => keys.every((key) => other[key] === volume[key])));
  const added = lacking(after.mounts, before.mounts, 'name', 'hostPath', 'mountPath');
  // A strategic merge knows a mount by its mountPath, so the old one would stay unless it is deleted.
  const volumeMounts = [
    ...lacking(before.mounts, after.mounts, 'mountPath').map(({ mountPath }) => ({
      mountPath,
      $patch: 'delete',
    })),
    ...added.map(({ mountPath, name, isReadOnly }) => ({
      mountPath,
      name,
      ...(isReadOnly && { readOnly: true }),
    })),
  ];
  const volumes = [
    ...lacking(before.mounts, after.mounts, 'name').map(({ name }) => ({ name, $patch: 'delete' })),
    ...added.map(({ name, hostPath, type }) => ({ name, hostPath: { path: hostPath, type } })),
  ];
  const flag = flagOf(after.flags, FLEX_VOLUME_FLAG)?.value;
  // Patching `command` would replace all of it. `args` come after it, and so win.
  const args = flag !== undefined &&
    flag !== flagOf(before.flags, FLEX_VOLUME_FLAG)?.value && { args: [`--${FLEX_VOLUME_FLAG}=${flag}`] };
  if (!args && volumeMounts.length === 0) return undefined;
  const container = { name: after.name, ...args, ...(volumeMounts.length > 0 && { volumeMounts }) };
  return { spec: { containers: [container], ...(volumes.length > 0 && { volumes }) } };
}
