// One view of a pod and of the kubelet: what the node has, and what kubeadm would have to be told to write that.
import type { Json } from '../../data';
import { attempt, PatcherError, unlessFailed } from '../../errors';
import { releaseOf } from '../../kubeadm/accepted/release';
import { KUBELET } from '../../node/component';
import type { Component, ComponentName } from '../../node/component';
import type { DriftedSetting, Reference } from '../drift/drift';
import { configDrift, ownedKubelet } from '../drift/kubelet';
import type { OwnedKubelet } from '../drift/kubelet';
import { kubeletSettings } from '../kubelet-settings';
import { generateView, ownedPod, podDrift, viewOfData, withProbes } from '../drift/pods';
import type { OwnedPod, PodView } from '../drift/pods';
import { compare } from '../setting';
import type { Difference, Settings } from '../setting';
import { applied, flagListOf, kubeletPatches, podPatches } from '../write/patches';
import type { PatchSet, PatchStyle } from '../write/patches';
import { excludes, replacedBy } from '../exclusions';
import { KNOWN_RELEASES } from '../../kubeadm/defaults';
import { generateFlags } from '../../kubeadm/generate';
import type { Generation } from '../../kubeadm/generate';
import { generateKubeletConfig } from '../../kubeadm/generate-kubelet';
import { detached } from '../../node/config/pods';
import { mergePatch } from '../../kubeadm/patch-types';
import type { Patch } from '../../kubeadm/patches';
import { byRelease } from '../../kubeadm/inputs';
import { podOf } from '../../node/pods/pod';
import { problemWith } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { isOwnPatch } from './own-patches';

// Before it, kubeadm would take the list of flags to delete for the whole command.
const FIRST_DELETING_BY_VALUE = 29;

export interface Adoptable {
  name: ComponentName;
  actual: Settings;
  /** The node's container. The kubelet has none. */
  container?: Component;
  /** By which the tables know it: the one that runs, and any that is about to be installed. */
  releases: number[];
  /** How the node differs from the stored configuration and the patches. */
  drifted: DriftedSetting[];
  /** The settings that the operator's own patches decide, whatever is stored. */
  patched: Set<string>;
  /** What `config` and the operator's patches lack of this node's stored state with `edits`, and how to patch it in. */
  remainder(
    edits: readonly Difference[],
    config: Reference,
  ): { differences: Difference[]; patches: PatchSet };
  /** What the release that wrote the node generates, and then the next, if its defaults are known. May throw. */
  generate(config: Reference, patches: readonly Patch[]): Settings[];
}

/** Nothing if the node has no such component; or why it cannot be adopted. */
export function adoptableOf(
  snapshot: Snapshot,
  reference: Reference,
  name: ComponentName,
): Adoptable | string | undefined {
  const result = attempt(() => {
    if (name === KUBELET) {
      const owned = ownedKubelet(snapshot, reference);
      return typeof owned === 'object' ? adoptableKubelet(owned) : owned;
    }
    const owned = ownedPod(snapshot, reference, name);
    return typeof owned === 'object' ? adoptablePod(owned) : owned;
  });
  return result instanceof PatcherError ? result.message : result;
}

export function whyUnreadable(snapshot: Snapshot, name: ComponentName): string | undefined {
  const { node, pods } = snapshot;
  const problem = problemWith(snapshot, name);
  if (problem !== undefined) return problem;
  const pod = node?.staticPods.find(({ original }) => original.pod === podOf(pods, name));
  return pod && pod.running !== pod.original
    ? `the kubelet runs ${pod.running.path} instead of its manifest`
    : undefined;
}

function namesOf(differences: readonly Difference[]): Set<string> {
  return new Set(differences.map(({ name }) => name));
}

export function adoptablePod(given: OwnedPod): Adoptable {
  const { name, written } = given;
  const operators = given.patches.filter((patch) => !isOwnPatch(patch));
  // Patches of ours that no longer apply are made afresh from the node.
  const owned = unlessFailed(() => generateView(name, written, given.patches))
    ? given
    : { ...given, patches: operators };
  const stored = generateView(name, written, owned.patches);
  const from = ({ generation }: Reference, release: Generation): Generation => ({
    ...release,
    cluster: generation.cluster,
  });
  const styleFor = (view: PodView): PatchStyle => ({
    flagList: flagListOf(view),
    deletesByValue: written.kubeadm.releases.first >= FIRST_DELETING_BY_VALUE,
  });
  return {
    name,
    actual: owned.settings,
    container: owned.container,
    releases: [written, owned.next ?? written].flatMap(
      ({ kubeadm }) => releaseOf(owned.container, kubeadm.version) ?? [],
    ),
    drifted: podDrift(owned).settings,
    patched: namesOf(
      compare(generateView(name, written).settings, generateView(name, written, operators).settings),
    ),
    remainder: (edits, config) => {
      const own = withProbes(name, edits, compare(stored.settings, owned.settings));
      const data = applied(stored.pod.value, podPatches(stored, owned, own, styleFor(stored)));
      const desired = viewOfData(stored, data);
      const generation = from(config, written);
      const base = generateView(name, generation, operators);
      const lacking = podDrift({
        ...desired,
        patches: operators,
        written: generation,
        next: generation,
      }).settings;
      // The probes follow a flag in the configuration, but not one in a patch.
      const differences = withProbes(name, lacking, compare(base.settings, desired.settings));
      const style = { ...styleFor(base), laterDefaults: laterDefaults(base, differences, generation) };
      return { differences, patches: podPatches(base, desired, differences, style) };
    },
    generate: (config, patches) =>
      [written, ...nextAfter(owned)].map(
        (release) => generateView(name, from(config, release), patches).settings,
      ),
  };
}

/** What a later kubeadm writes in place of the flags that differ. It would undo a removal, and clash with a value. */
function laterDefaults(
  { name, settings }: PodView,
  differences: readonly Difference[],
  generation: Generation,
): string[] {
  const flags = differences
    .flatMap(({ kind, key }) => (kind === 'flag' ? [String(key[0])] : []))
    .filter((flag) => replacedBy(name, flag).length > 0);
  return (flags.length > 0 ? generateFlags(name, byRelease(generation, KNOWN_RELEASES.last)) : [])
    .filter((later) => later.isBuiltIn && !settings.has(`--${later.name}`))
    .filter((later) => flags.some((flag) => excludes(name, flag, later)))
    .map((later) => `--${later.name}=${later.value}`);
}

/** The release that is about to be installed; or else the one after the node's. */
function nextAfter({ written, next }: OwnedPod): Generation[] {
  if (next !== written) return next ? [next] : [];
  const minor = written.kubeadm.releases.last + 1;
  return minor > KNOWN_RELEASES.last ? [] : [byRelease(written, minor)];
}

export function adoptableKubelet(owned: OwnedKubelet): Adoptable {
  const { config: file, generation, shared, instance, patches: all = [] } = owned;
  const operators = all.filter((patch) => !isOwnPatch(patch));
  const generate = (base: Json | undefined, patches: readonly Patch[]): Json =>
    generateKubeletConfig(generation, { shared: base, patches, instance });
  const settingsIn = (data: Json): Settings => kubeletSettings(detached(data, file));
  return {
    name: KUBELET,
    releases: owned.kubelet.release === undefined ? [] : [owned.kubelet.release],
    actual: kubeletSettings(file),
    drifted: configDrift(owned).settings,
    patched: namesOf(compare(settingsIn(generate(shared, [])), settingsIn(generate(shared, operators)))),
    remainder: (edits, config) => {
      const desired = mergePatch(generate(shared, all), kubeletPatches(file.value, edits).strategic ?? {});
      const differences = compare(
        settingsIn(generate(config.kubelet?.value, operators)),
        settingsIn(desired),
      );
      return { differences, patches: kubeletPatches(desired, differences) };
    },
    generate: (config, patches) => [settingsIn(generate(config.kubelet?.value, patches))],
  };
}
