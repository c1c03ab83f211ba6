// Each control-plane pod, against what the release that wrote it generates. A new release's default is then no edit.
import { isSameData, valueAt } from '../../data';
import type { Json } from '../../data';
import { attempt, PatcherError } from '../../errors';
import { child } from '../../formats/field';
import type { Field } from '../../formats/field';
import { CONTROL_PLANE, ETCD } from '../../node/component';
import type { Component, ControlPlaneName } from '../../node/component';
import { factsOfSetting } from '../../kubeadm/flags';
import { supersededSettings } from '../../node/flex-volume-use';
import { KNOWN_RELEASES } from '../../kubeadm/defaults';
import { generatePod, generateProbes, hasLocalEtcd } from '../../kubeadm/generate';
import type { Generation, Kubeadm } from '../../kubeadm/generate';
import { detached } from '../../node/config/pods';
import { factsShownBy } from '../../node/config/node-facts';
import { applyPatches } from '../../kubeadm/patches';
import type { Patch } from '../../kubeadm/patches';
import { isRejected, podOf, readPod } from '../../node/pods/pod';
import type { Pod } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { allWithin, only } from '../../kubeadm/version';
import type { KubernetesVersion } from '../../kubeadm/version';
import { driftKindOf } from './drift';
import type { Drift, DriftedSetting, Reference, Uncompared } from './drift';
import { podSettings } from '../pod-settings';
import { compare, isSame } from '../setting';
import type { Difference, Settings } from '../setting';

const PROBE_TARGET = /^ports$|Probe\.httpGet\.(host|port|scheme)$/;

export interface PodView {
  name: ControlPlaneName;
  pod: Field;
  container: Component;
  settings: Settings;
}

/** One of kubeadm's pods, with how it was written and how it will be. */
export interface OwnedPod extends PodView {
  patches: readonly Patch[];
  written: Generation;
  /** Nothing if the next release's defaults are not known. */
  next: Generation | undefined;
}

export function viewOf(name: ControlPlaneName, pod: Pod): PodView | undefined {
  const container = pod.containers.find((each) => each.name === name);
  return container && { name, pod: pod.field, container, settings: podSettings(pod.field, container, name) };
}

/** The same pod, with other contents. */
export function viewOfData(view: PodView, data: Json): PodView {
  return viewOf(view.name, readPod(detached(data, view.pod))) ?? view;
}

/** Throws if kubeadm would fail on a patch. */
export function generateView(
  name: ControlPlaneName,
  generation: Generation,
  patches: readonly Patch[] = [],
): PodView {
  const data = applyPatches(generatePod(name, generation), name, patches, generation.kubeadm);
  const view = viewOf(name, readPod(detached(data, generation.cluster.field)));
  if (view) return view;
  throw new PatcherError('syntax', `the patches leave no ${name} container`, 'Correct them.');
}

export function podDrifts(snapshot: Snapshot, reference: Reference): (Drift | Uncompared)[] {
  return CONTROL_PLANE.flatMap((component): (Drift | Uncompared)[] => {
    const result = attempt(() => {
      const owned = ownedPod(snapshot, reference, component);
      return typeof owned === 'object' ? podDrift(owned) : owned;
    });
    if (result instanceof PatcherError) return [{ component, reason: result.message }];
    return typeof result === 'string' ? [{ component, reason: result }] : result ? [result] : [];
  });
}

/** Nothing if the node has no such pod of kubeadm's; or why it cannot be compared. */
export function ownedPod(
  snapshot: Snapshot,
  reference: Reference,
  name: ControlPlaneName,
): OwnedPod | string | undefined {
  const { pods, node } = snapshot;
  const pod = podOf(pods, name);
  if (name === ETCD && !hasLocalEtcd(reference.generation.cluster)) return undefined;
  const isElsewhere = pods.some(({ containers }) => containers.some((each) => each.name === name));
  if (!pod) return isElsewhere ? "no pod of kubeadm's runs it" : undefined;
  const view = viewOf(name, pod);
  const version = pod.version ?? pods.find((each) => each.version)?.version ?? reference.version;
  if (!view) return `its manifest does not run ${name}`;
  if (isRejected(pod)) return 'its manifest is invalid';
  if (node?.patches?.failure) return 'the patches cannot be read';
  if (!version || !allWithin(only(version.minor), KNOWN_RELEASES))
    return `kubeadm's defaults for ${version?.text ?? 'its release'} are not known`;

  const patches = node?.patches?.all ?? [];
  const facts = factsShownBy(view.container, reference.generation.facts);
  const by = (kubeadm: Kubeadm): Generation => ({ ...reference.generation, kubeadm, facts });
  const distance = (generation: Generation): number => {
    const generated = attempt(() => generateView(name, generation, patches));
    return generated instanceof PatcherError ? Infinity : compare(generated.settings, view.settings).length;
  };
  let [written, least] = [by({ releases: only(version.minor), version: version.text }), Infinity];
  for (const minor of possibleWriters(name, version)) {
    const candidate = by({ releases: only(minor), version: version.text });
    const differences = least === 0 ? least : distance(candidate);
    if (differences < least) [written, least] = [candidate, differences];
  }
  const upgrade = snapshot.version && snapshot.version.minor > version.minor ? snapshot.version : undefined;
  const next = upgrade && {
    ...by({ releases: only(upgrade.minor), version: upgrade.text }),
    facts: { ...facts, etcdTag: undefined },
  };
  const isKnown = !next || allWithin(next.kubeadm.releases, KNOWN_RELEASES);
  return { ...view, patches, written, next: isKnown ? (next ?? written) : undefined };
}

/** The likeliest first. kubeadm also installs the release before its own, and an upgrade may have left etcd alone. */
function possibleWriters(name: ControlPlaneName, { minor }: KubernetesVersion): number[] {
  const older = Array.from(
    { length: name === ETCD ? minor - KNOWN_RELEASES.first : 0 },
    (_, age) => minor - 1 - age,
  );
  return [minor, minor + 1, ...older].filter((each) => each <= KNOWN_RELEASES.last);
}

export function podDrift(owned: OwnedPod): Drift {
  const { name, pod, settings: actual, patches, written, next = written } = owned;
  const unpatched = generateView(name, written);
  const generated = patches.length > 0 ? generateView(name, written, patches) : unpatched;
  const nextPatched = next === written ? generated : attempt(() => generateView(name, next, patches));
  const after = nextPatched instanceof PatcherError ? generated : nextPatched;
  const defaults = generateView(name, withoutConfig(written)).settings;
  const isDerived = derivedIn(owned, defaults, unpatched.settings, generated.settings);

  const superseded = supersededSettings(owned.container, generated.container);

  const changes = (from: PodView, to: PodView): DriftedSetting[] =>
    compare(from.settings, actual)
      .filter(
        (difference) =>
          !isDerived(difference) && !isSame(difference.actual, to.settings.get(difference.name)),
      )
      .map((difference) => ({
        ...difference,
        drift: driftKindOf(difference, defaults),
        after: to.settings.get(difference.name),
      }));
  const settings = changes(generated, after).filter((each) => !superseded.includes(each.name));
  return {
    component: name,
    actual: pod,
    settings,
    patched: changes(unpatched, unpatched).filter((each) =>
      isSame(each.actual, generated.settings.get(each.name)),
    ),
  };
}

/** `changes`, and with a flag that the probes are derived from, those of `all` that aim the probes. */
export function withProbes(
  component: ControlPlaneName,
  changes: readonly Difference[],
  all: readonly Difference[],
): Difference[] {
  const isFollowed = changes.some(
    (change) => change.kind === 'flag' && factsOfSetting(component, change).aimsProbes,
  );
  const isNew = ({ name }: Difference): boolean => !changes.some((each) => each.name === name);
  return [...changes, ...all.filter((each) => isFollowed && PROBE_TARGET.test(each.name) && isNew(each))];
}

function withoutConfig(generation: Generation): Generation {
  const { cluster } = generation;
  return { ...generation, cluster: { ...cluster, field: detached({}, cluster.field) } };
}

/** Tells what kubeadm derives from the node or from another setting, and so is no drift. */
function derivedIn(
  { name, container, written }: OwnedPod,
  defaults: Settings,
  unpatched: Settings,
  generated: Settings,
): (difference: Difference) => boolean {
  const following: Json = generateProbes(name, container.args, written);
  const isRootless = child(written.cluster.field, 'featureGates', 'RootlessControlPlane').value === true;
  return (difference) => {
    const { name: setting, kind, actual } = difference;
    if (!isSame(unpatched.get(setting), generated.get(setting))) return false;
    if (kind === 'flag' && factsOfSetting(name, difference).scope === 'bootstrap') return true;
    // The ids are those of users that kubeadm has made on this host.
    if (isRootless && setting.includes('securityContext.')) return true;
    if (!PROBE_TARGET.test(setting)) return false;
    const followsFlags = isSameData(valueAt(following, setting.split('.')), actual?.value);
    return followsFlags || isSame(actual, defaults.get(setting));
  };
}
