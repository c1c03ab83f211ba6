// The difference between two snapshots, as a kubeadm patches directory.
import { actionsOf } from '../../finding';
import type { Finding } from '../../finding';
import { pathOf, rootOf, textOf } from '../../formats/field';
import { renderYaml } from '../../formats/yaml';
import { CONTROL_PLANE } from '../../kubeadm/components';
import { VOLUME_PLUGIN_DIR } from '../../kubeadm/flex-volume';
import { podNamesIn } from '../../kubeadm/generate';
import { unpatched } from '../../kubeadm/inputs';
import { KUBELET_TARGET } from '../../kubeadm/patches';
import { flagOf } from '../../node/component';
import type { Component } from '../../node/component';
import { generate } from '../../node/generate';
import { containerIn, isPod, readPod } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { flexVolumeDir } from '../../rules/flex-volume-dir';
import { kubeletsDeciding, optionOf } from '../../settings/kubelet-options';
import { differencesBetween } from '../../settings/read';
import { podPatches } from '../../settings/write/patches';
import type { PatchSet } from '../../settings/write/patches';

export const EMITTED_PATCH = /-kubeadm-patcher\+(strategic|json)\.yaml$/;
const FIRST_WITH_PATCHES = 19;
const FIRST_WITH_KUBELET_PATCHES = 25;

/** File names and their texts. Of a kubelet's settings, they hold only its plugin directory. */
export function patchesBetween(before: Snapshot, after: Snapshot): [string, string][] {
  const old = containersIn(before);
  const pods = containersIn(after).flatMap((fixed, index): [string, PatchSet][] => {
    const container = old[index];
    if (!container) return [];
    // Whatever the input has, the pod that kubeadm patches has its flags in `command`.
    return [
      [
        container.name,
        podPatches(container, fixed, differencesBetween(container, fixed), { flagList: 'command' }),
      ],
    ];
  });
  const [was, value] = [before, after]
    .map(patchableKubelet)
    .map((each) => each && optionOf(each, VOLUME_PLUGIN_DIR).value);
  const isPatched = value !== undefined && value !== was && takesKubeletPatch(before);
  const kubelet: [string, PatchSet] = [
    KUBELET_TARGET,
    isPatched ? { strategic: { [VOLUME_PLUGIN_DIR.field]: value } } : {},
  ];
  return [...pods, kubelet].flatMap(([target, patches]) =>
    Object.entries(patches).map(([type, patch]): [string, string] => [
      `${target}-kubeadm-patcher+${type}.yaml`,
      renderYaml(patch),
    ]),
  );
}

function containersIn({ pods, configs }: Snapshot): Component[] {
  return [
    ...pods.flatMap((pod) => CONTROL_PLANE.flatMap((name) => containerIn(pod, name) ?? [])),
    ...configs.flatMap(({ inputs }) =>
      inputs ? podNamesIn(inputs.cluster).map((name) => generate(name, unpatched(inputs))) : [],
    ),
  ];
}

/** Whether the patches do what a finding's edits would. They reach the control plane's pods and the kubelet's config. */
export function isReachedByPatches(finding: Finding, before: Snapshot): boolean {
  const takesPatches = before.configs.every(({ releases }) => releases.last >= FIRST_WITH_PATCHES);
  return actionsOf(finding).every((action) => {
    if (action.kind !== 'edit') return true;
    const [root, path] = [rootOf(action.field.document), pathOf(action.field)];
    if (path.includes('kubeletExtraArgs') || textOf(root, 'kind') === 'KubeletConfiguration')
      return finding.rule === flexVolumeDir.name && takesKubeletPatch(before);
    if (isPod(root)) return readPod(root).isControlPlane;
    return takesPatches && path.some((key) => key === 'extraArgs' || key === 'extraVolumes');
  });
}

function patchableKubelet({ configs }: Snapshot): Component | undefined {
  return configs
    .filter(({ releases }) => releases.last >= FIRST_WITH_KUBELET_PATCHES)
    .flatMap((config) => kubeletsDeciding(config, VOLUME_PLUGIN_DIR))[0];
}

/** A flag would win over the patched config. */
function takesKubeletPatch(snapshot: Snapshot): boolean {
  const kubelet = patchableKubelet(snapshot);
  return kubelet !== undefined && !flagOf(kubelet, VOLUME_PLUGIN_DIR.flag);
}
