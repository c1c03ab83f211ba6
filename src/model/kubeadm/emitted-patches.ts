// The difference between two snapshots, as a kubeadm patches directory.
import type { Json } from '../../data';
import { actionsOf } from '../../finding';
import type { Finding } from '../../finding';
import { pathOf, rootOf, textOf } from '../../formats/field';
import { renderYaml } from '../../formats/yaml';
import type { Component, Volume } from '../component';
import { VOLUME_PLUGIN_DIR } from '../kubelet';
import { FLEX_VOLUME_FLAG } from '../paths';
import { isPod, readPod } from '../pods/pod';
import { flagOf } from '../setting';
import type { Setting } from '../setting';
import { componentsOf } from '../snapshot';
import type { Snapshot } from '../snapshot';
import { generatedKubelets } from './generated-kubelet';

export const PATCH_SUFFIX = '-kubeadm-patcher+strategic.yaml';
const FIRST_WITH_PATCHES = 19;
const FIRST_WITH_KUBELET_PATCHES = 25;

/** File names and their texts. */
export function patchesBetween(before: Snapshot, after: Snapshot): [string, string][] {
  const [old, fixed] = [componentsOf(before), componentsOf(after)];
  const pods = fixed.flatMap(({ component }, index): [string, Json][] => {
    const patch = old[index] && podPatch(old[index].component, component);
    return patch ? [[component.name, patch]] : [];
  });
  const directory = patchableKubelet(after)?.setting?.value;
  const kubelet: [string, Json][] =
    directory !== undefined &&
    takesKubeletPatch(before) &&
    directory !== patchableKubelet(before)?.setting?.value
      ? [['kubeletconfiguration', { [VOLUME_PLUGIN_DIR.field]: directory }]]
      : [];
  return [...pods, ...kubelet].map(([target, patch]) => [target + PATCH_SUFFIX, renderYaml(patch)]);
}

/** Whether the patches do what a finding's edits would. They reach the control plane's pods and the kubelet's config. */
export function isReachedByPatches(finding: Finding, before: Snapshot): boolean {
  const takesPatches = before.configs.every(({ releases }) => releases.last >= FIRST_WITH_PATCHES);
  return actionsOf(finding).every((action) => {
    if (action.kind !== 'edit') return true;
    const [root, path] = [rootOf(action.field.document), pathOf(action.field)];
    if (path.includes('kubeletExtraArgs') || textOf(root, 'kind') === 'KubeletConfiguration')
      return finding.rule === 'flex-volume-dir' && takesKubeletPatch(before);
    if (isPod(root)) return readPod(root).isControlPlane;
    return takesPatches && path.some((key) => key === 'controllerManager' || key === 'apiServer');
  });
}

function patchableKubelet({ configs }: Snapshot): { setting?: Setting | undefined } | undefined {
  return configs
    .filter(({ releases }) => releases.last >= FIRST_WITH_KUBELET_PATCHES)
    .flatMap((config) => generatedKubelets(config, VOLUME_PLUGIN_DIR))[0];
}

/** A flag would win over the patched config. */
function takesKubeletPatch(snapshot: Snapshot): boolean {
  const kubelet = patchableKubelet(snapshot);
  const isFlag = kubelet?.setting && pathOf(kubelet.setting.field).includes('kubeletExtraArgs');
  return kubelet !== undefined && !isFlag;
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
