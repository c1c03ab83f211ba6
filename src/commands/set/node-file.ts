// A file that kubeadm writes on this node, and how to bring single settings into it.
import type { Json } from '../../data';
import { attempt, PatcherError } from '../../errors';
import type { Field } from '../../formats/field';
import { adoptableKubelet, adoptablePod, whyUnreadable } from '../../settings/persist/adoptable';
import type { Adoptable } from '../../settings/persist/adoptable';
import { KUBELET } from '../../node/component';
import type { ComponentName } from '../../node/component';
import type { DriftedSetting, Reference } from '../../settings/drift/drift';
import { configDrift, ownedKubelet } from '../../settings/drift/kubelet';
import type { OwnedKubelet } from '../../settings/drift/kubelet';
import { kubeletSettings } from '../../settings/kubelet-settings';
import { generateView, ownedPod, podDrift, viewOfData } from '../../settings/drift/pods';
import type { OwnedPod } from '../../settings/drift/pods';
import { compare } from '../../settings/setting';
import type { Settings } from '../../settings/setting';
import { kubeletPatches } from '../../settings/write/patches';
import { generateKubeletConfig } from '../../kubeadm/generate-kubelet';
import { detached } from '../../node/config/pods';
import { mergePatch } from '../../kubeadm/patch-types';
import type { Patch } from '../../kubeadm/patches';
import type { Snapshot } from '../../node/snapshot';
import { mergedPod } from './merged-pod';

export interface NodeFile {
  name: ComponentName;
  field: Field;
  settings: Settings;
  drifted: DriftedSetting[];
  owned: OwnedPod | OwnedKubelet;
  /** What the release that wrote the file generates. Throws if it would fail on a patch. */
  generate(config: Reference, patches: readonly Patch[]): Json;
  settingsIn(data: Json): Settings;
  /** The file with these settings as `source` has them, and all others as they are. */
  merged(source: Json, names: ReadonlySet<string>): Json;
  /** As `adopt` would see the node, if the file held `data`. */
  adoptable(data: Json): Adoptable;
}

/** Nothing if the node has no such component; or why it cannot be changed. */
export function nodeFileOf(
  snapshot: Snapshot,
  reference: Reference,
  name: ComponentName,
): NodeFile | string | undefined {
  const result = attempt(() => {
    const cause = whyUnreadable(snapshot, name);
    if (cause !== undefined) return cause;
    const owned = name === KUBELET ? ownedKubelet(snapshot, reference) : ownedPod(snapshot, reference, name);
    if (typeof owned !== 'object') return owned;
    return 'kubelet' in owned ? kubeletFile(owned) : manifest(owned);
  });
  return result instanceof PatcherError ? result.message : result;
}

function manifest(owned: OwnedPod): NodeFile {
  const { name, written } = owned;
  const drifted = podDrift(owned).settings;
  return {
    name,
    field: owned.pod,
    settings: owned.settings,
    drifted,
    owned,
    generate: ({ generation: { cluster } }, patches) =>
      generateView(name, { ...written, cluster }, patches).pod.value ?? null,
    settingsIn: (data) => viewOfData(owned, data).settings,
    merged: (source, names) => mergedPod(owned, viewOfData(owned, source), names, drifted),
    adoptable: (data) => adoptablePod({ ...owned, ...viewOfData(owned, data) }),
  };
}

function kubeletFile(owned: OwnedKubelet): NodeFile {
  const { config: field, generation, instance } = owned;
  const settings = kubeletSettings(field);
  const settingsIn = (data: Json): Settings => kubeletSettings(detached(data, field));
  return {
    name: KUBELET,
    field,
    settings,
    drifted: configDrift(owned).settings,
    owned,
    generate: ({ kubelet }, patches) =>
      generateKubeletConfig(generation, { shared: kubelet?.value, patches, instance }),
    settingsIn,
    merged: (source, names) => {
      const differences = compare(settings, settingsIn(source)).filter(({ name }) => names.has(name));
      const patch = kubeletPatches(keeping(field.value, source, names), differences).strategic;
      return mergePatch(field.value, patch ?? {});
    },
    adoptable: (data) => adoptableKubelet({ ...owned, config: detached(data, field) }),
  };

  /** With the node's other settings, so that a map goes only when nothing in it stays. */
  function keeping(own: Json | undefined, source: Json, names: ReadonlySet<string>): Json {
    const others = compare(settingsIn(source), settings).filter(
      ({ name, actual }) => actual && !names.has(name),
    );
    return mergePatch(source, kubeletPatches(own, others).strategic ?? {});
  }
}
