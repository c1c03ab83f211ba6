// The difference between two snapshots, as a kubeadm patches directory.
import { actionsOf } from '../../finding';
import type { Finding } from '../../finding';
import { pathOf, rootOf, textOf } from '../../formats/field';
import { renderYaml } from '../../formats/yaml';
import { CONTROL_PLANE } from '../../node/component';
import { generateView, viewOf } from '../../settings/drift/pods';
import type { PodView } from '../../settings/drift/pods';
import { compare } from '../../settings/setting';
import { podPatches } from '../../settings/write/patches';
import type { PatchSet } from '../../settings/write/patches';
import type { KubeletOption } from '../../node/kubelet';
import { isPod, readPod } from '../../node/pods/pod';
import type { Setting } from '../../formats/located';
import type { Snapshot } from '../../node/snapshot';
import { generatedKubelets } from '../../node/config/kubelets';
import { KUBELET_TARGET } from '../../kubeadm/patches';

export const EMITTED_PATCH = /-kubeadm-patcher\+(strategic|json)\.yaml$/;
const FIRST_WITH_PATCHES = 19;
const FIRST_WITH_KUBELET_PATCHES = 25;

/** File names and their texts. `options` are the kubelet's settings that may have changed. */
export function patchesBetween(
  before: Snapshot,
  after: Snapshot,
  options: readonly KubeletOption[],
): [string, string][] {
  const old = viewsOf(before);
  const pods = viewsOf(after).flatMap((fixed, index): [string, PatchSet][] => {
    const view = old[index];
    // Whatever the input has, the pod that kubeadm patches has its flags in `command`.
    return view
      ? [
          [
            view.name,
            podPatches(view, fixed, compare(view.settings, fixed.settings), { flagList: 'command' }),
          ],
        ]
      : [];
  });
  const fields = options.flatMap((option): [string, string][] => {
    const [was, value] = [before, after].map((each) => patchableKubelet(each, option)?.setting?.value);
    return value !== undefined && value !== was && takesKubeletPatch(before, option)
      ? [[option.field, value]]
      : [];
  });
  const kubelet: [string, PatchSet] = [
    KUBELET_TARGET,
    fields.length > 0 ? { strategic: Object.fromEntries(fields) } : {},
  ];
  return [...pods, kubelet].flatMap(([target, patches]) =>
    Object.entries(patches).map(([type, patch]): [string, string] => [
      `${target}-kubeadm-patcher+${type}.yaml`,
      renderYaml(patch),
    ]),
  );
}

function viewsOf({ pods, configs }: Snapshot): PodView[] {
  return [
    ...pods.flatMap((pod) => CONTROL_PLANE.flatMap((name) => viewOf(name, pod) ?? [])),
    ...configs.flatMap(({ generation, components }) =>
      generation ? components.map(({ name }) => generateView(name, generation)) : [],
    ),
  ];
}

/** Whether the patches do what a finding's edits would. They reach the control plane's pods and the kubelet's config. */
export function isReachedByPatches(
  finding: Finding,
  before: Snapshot,
  option: KubeletOption | undefined,
): boolean {
  const takesPatches = before.configs.every(({ releases }) => releases.last >= FIRST_WITH_PATCHES);
  return actionsOf(finding).every((action) => {
    if (action.kind !== 'edit') return true;
    const [root, path] = [rootOf(action.field.document), pathOf(action.field)];
    if (path.includes('kubeletExtraArgs') || textOf(root, 'kind') === 'KubeletConfiguration')
      return option !== undefined && takesKubeletPatch(before, option);
    if (isPod(root)) return readPod(root).isControlPlane;
    return takesPatches && path.some((key) => key === 'extraArgs' || key === 'extraVolumes');
  });
}

function patchableKubelet(
  { configs }: Snapshot,
  option: KubeletOption,
): { setting?: Setting | undefined } | undefined {
  return configs
    .filter(({ releases }) => releases.last >= FIRST_WITH_KUBELET_PATCHES)
    .flatMap((config) => generatedKubelets(config, option))[0];
}

/** A flag would win over the patched config. */
function takesKubeletPatch(snapshot: Snapshot, option: KubeletOption): boolean {
  const kubelet = patchableKubelet(snapshot, option);
  const isFlag = kubelet?.setting && pathOf(kubelet.setting.field).includes('kubeletExtraArgs');
  return kubelet !== undefined && !isFlag;
}
