// Each of a node's components, against what the release that wrote it generates. A new release's default is then no edit.
import { attempt, PatcherError, unlessFailed } from '../../errors';
import type { Host } from '../../host/host';
import { COMPONENTS, ETCD, KUBELET } from '../../kubeadm/components';
import type { ComponentName, ControlPlaneName } from '../../kubeadm/components';
import { KNOWN_RELEASES } from '../../kubeadm/defaults';
import { hasLocalEtcd } from '../../kubeadm/generate';
import { byRelease } from '../../kubeadm/inputs';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import { KUBELET_CONFIG } from '../../kubeadm/paths';
import { allWithin, only } from '../../kubeadm/version';
import type { KubernetesVersion } from '../../kubeadm/version';
import { perObject } from '../../memo';
import type { Component } from '../../node/component';
import type { ControlPlaneConfig } from '../../node/config';
import { factsShownBy } from '../../node/config/node-facts';
import { generate } from '../../node/generate';
import { containerAmong, containerIn, isRejected, podOf } from '../../node/pods/pod';
import { releaseOf } from '../../node/pods/release';
import { configIn, failureIn } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { neededBy } from '../persist/companions';
import { differencesBetween } from '../read';
import { driftedSettings } from './compare';
import type { DriftedSetting } from './compare';
import { wasStored } from './former';

export interface Drift {
  name: ComponentName;
  actual: Component;
  /** Of the kubeadm that wrote it. */
  inputs: KubeadmInputs;
  /** Of the one that is about to be installed, or the same. Nothing if its defaults are not known. */
  next: KubeadmInputs | undefined;
  /** By which the tables know it: the release that runs, and any that is about to be installed. */
  releases: number[];
  settings: DriftedSetting[];
  /** What the node has from the patches, and loses in an upgrade that is not given them. */
  patched: DriftedSetting[];
}

export interface NodeDrift {
  drifts: Drift[];
  /** The components that could not be compared, and why. */
  uncompared: { name: ComponentName; reason: string }[];
}

/** What the node is compared with; or why there is nothing. */
export function comparedConfig(snapshot: Snapshot): ControlPlaneConfig | string {
  const config = configIn(snapshot);
  if (!config) return 'no stored configuration or --config';
  return config.releases.last < KNOWN_RELEASES.first ? "this kubeadm's defaults are not known" : config;
}

export const nodeDrift = perObject((snapshot: Snapshot): NodeDrift => {
  const config = comparedConfig(snapshot);
  const result: NodeDrift = { drifts: [], uncompared: [] };
  if (!snapshot.node || typeof config === 'string') return result;
  const needsKubelet = snapshot.pods.some(({ isControlPlane }) => isControlPlane);
  for (const name of COMPONENTS) {
    const drift =
      driftOf(snapshot, config, name) ??
      (name === KUBELET && needsKubelet ? 'it has no config file' : undefined);
    if (typeof drift === 'string') result.uncompared.push({ name, reason: drift });
    else if (drift) result.drifts.push(drift);
  }
  return result;
});

/** Nothing if the node has no such component of kubeadm's; or why it cannot be compared. */
export function driftOf(
  snapshot: Snapshot,
  config: ControlPlaneConfig,
  name: ComponentName,
): Drift | string | undefined {
  const { node } = snapshot;
  const inputs = {
    ...config.inputs,
    patches: node?.patches?.all ?? [],
    instance: node?.kubelet?.instanceConfig,
  };
  const result = attempt(() =>
    name === KUBELET ? kubeletDrift(snapshot, inputs) : podDrift(snapshot, config, name, inputs),
  );
  if (result instanceof PatcherError) return result.message;
  return typeof result === 'object'
    ? withFormer(result, snapshot.host, (each) => wasStored(snapshot, name, each))
    : result;
}

/** What used to be stored is pending, unless one of the node's own edits needs it. */
export function withFormer(drift: Drift, host: Host, isFormer: (setting: DriftedSetting) => boolean): Drift {
  const { settings } = drift;
  const own = settings.filter((each) => each.drift !== 'pending');
  const former = new Set(own.filter(isFormer));
  if (former.size === 0) return drift;
  const needed = neededBy(
    drift,
    own.filter((each) => !former.has(each)),
    host,
  );
  const isBehind = (each: DriftedSetting): boolean =>
    former.has(each) && (each.generated !== undefined || !needed.has(each.name));
  return {
    ...drift,
    settings: settings.map((each) => (isBehind(each) ? { ...each, drift: 'pending', isFormer: true } : each)),
  };
}

/** The same kubeadm and node, with the configuration and the patches of another snapshot. */
export function inputsIn(snapshot: Snapshot, inputs: KubeadmInputs): KubeadmInputs {
  const { cluster, kubelet } = configIn(snapshot)?.inputs ?? inputs;
  return { ...inputs, cluster, kubelet, patches: snapshot.node?.patches?.all ?? [] };
}

function kubeletDrift({ node }: Snapshot, inputs: KubeadmInputs): Drift | string | undefined {
  const actual = node?.kubelet;
  if (!actual?.config) return undefined;
  if (actual.config.document.source.name !== KUBELET_CONFIG)
    return `it does not read kubeadm's ${KUBELET_CONFIG}`;
  if (!inputs.kubelet) return 'its shared config is missing';
  if (node?.patches?.failure) return 'the patches cannot be read';
  const releases = actual.release === undefined ? [] : [actual.release];
  return {
    name: KUBELET,
    actual,
    inputs,
    next: inputs,
    releases,
    ...driftedSettings(KUBELET, actual, inputs),
  };
}

function podDrift(
  snapshot: Snapshot,
  config: ControlPlaneConfig,
  name: ControlPlaneName,
  given: KubeadmInputs,
): Drift | string | undefined {
  const { pods, node } = snapshot;
  if (name === ETCD && !hasLocalEtcd(given.cluster)) return undefined;
  const pod = podOf(pods, name);
  if (!pod) return containerAmong(pods, name) && "no pod of kubeadm's runs it";
  const actual = containerIn(pod, name);
  const version = pod.version ?? pods.find((each) => each.version)?.version ?? config.version;
  if (!actual) return `its manifest does not run ${name}`;
  if (isRejected(pod)) return 'its manifest is invalid';
  if (node?.patches?.failure) return 'the patches cannot be read';
  if (!version || !allWithin(only(version.minor), KNOWN_RELEASES))
    return `kubeadm's defaults for ${version?.text ?? 'its release'} are not known`;
  const facts = factsShownBy(actual, given.facts);
  const inputs = likeliestWriter(name, actual, { ...given, facts }, version);
  const upgrade = snapshot.version && snapshot.version.minor > version.minor ? snapshot.version : undefined;
  const coming = upgrade ? byRelease(inputs, upgrade.minor, upgrade.text) : inputs;
  const next = allWithin(coming.kubeadm.releases, KNOWN_RELEASES) ? coming : undefined;
  const releases = [inputs, next ?? inputs].flatMap(
    ({ kubeadm }) => releaseOf(actual, kubeadm.version) ?? [],
  );
  return { name, actual, inputs, next, releases, ...driftedSettings(name, actual, inputs, next) };
}

/** Of the releases that may have written it, the one whose pod differs least. */
function likeliestWriter(
  name: ControlPlaneName,
  actual: Component,
  inputs: KubeadmInputs,
  version: KubernetesVersion,
): KubeadmInputs {
  const by = (minor: number): KubeadmInputs => ({
    ...inputs,
    kubeadm: { releases: only(minor), version: version.text },
  });
  let [best, least] = [by(version.minor), Infinity];
  for (const candidate of possibleWriters(name, version).map(by)) {
    const distance =
      unlessFailed(() => differencesBetween(generate(name, candidate), actual).length) ?? Infinity;
    if (distance < least) [best, least] = [candidate, distance];
    if (least === 0) break;
  }
  return best;
}

/** The likeliest first. kubeadm also installs the release before its own, and an upgrade may have left etcd alone. */
function possibleWriters(name: ControlPlaneName, { minor }: KubernetesVersion): number[] {
  const older = Array.from(
    { length: name === ETCD ? minor - KNOWN_RELEASES.first : 0 },
    (_, age) => minor - 1 - age,
  );
  return [minor, minor + 1, ...older].filter((each) => each <= KNOWN_RELEASES.last);
}

/** Why the component's own file is not the one to go by. */
export function whyUnreadable(snapshot: Snapshot, name: ComponentName): string | undefined {
  const pod = snapshot.node?.staticPods.find(({ original }) => original.pod === podOf(snapshot.pods, name));
  const isReplaced = pod && pod.running !== pod.original;
  return (
    failureIn(snapshot, name) ??
    (isReplaced ? `the kubelet runs ${pod.running.path} instead of its manifest` : undefined)
  );
}
