import type { RuleFinding } from '../../finding';
import { API_SERVER, CONTROLLER_MANAGER } from '../../kubeadm/components';
import { KNOWN_RELEASES } from '../../kubeadm/defaults';
import { filesInUseBy } from '../../node/files/in-use';
import { hasControlPlane } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { addOnDrifts } from '../../settings/add-ons';
import { describe } from '../../settings/describe';
import { comparedConfig, nodeDrift } from '../../settings/drift';
import type { Drift } from '../../settings/drift';
import { controlPlanesOf, settingIn } from '../../settings/effects/control-planes';
import { inWords } from '../../words';
import { settingsFixedByRepair } from '../flex-volume-dir/controller-manager';
import type { Coverage, Rule } from '../rule';
import { addOnFindings } from './add-ons';
import { dataDirFinding, effectFindings } from './effects';
import { driftFinding, hiddenFindings, patchesFinding } from './findings';
import { sharedFileCoverage, sharedFileSettings } from './shared-files';

// A node's result has to stay small.
const MOST_PUBLISHED = 12;

export const configDrift: Rule = {
  name: 'config-drift',
  summary:
    "kubeadm would write this node's pods and kubelet config, and the cluster's CoreDNS and kube-proxy, as they are now.",
  why: "An upgrade builds the four manifests and the kubelet's config from nothing, out of two ConfigMaps and the patches that it is given. Every edit made by hand is erased, in CoreDNS and kube-proxy too, and kubeadm reports success. Without its encryption config, the API server can no longer read the cluster's Secrets.",
  fix: 'Nothing is changed. Each setting is listed with its line, its value now and its value after the upgrade, the destructive losses first. `kubeadm-patcher adopt` stores them, so that the upgrade keeps them.',
  options: [],
  isAdvisory: true,
  judgesLosses: true,
  check: (snapshot) => {
    const { drifts } = nodeDrift(snapshot);
    const findings = drifts.flatMap(
      (drift) => driftFinding(snapshot, withoutFlexVolume(snapshot, drift)) ?? [],
    );
    const isDestructive = ({ settings = [] }: RuleFinding): number =>
      Number(settings.some(({ consequence }) => consequence));
    return [
      ...(hasControlPlane(snapshot) ? effectFindings(snapshot, drifts) : []),
      ...findings.sort((a, b) => isDestructive(b) - isDestructive(a)),
      ...drifts.flatMap(hiddenFindings),
      ...addOnFindings(snapshot),
      ...[patchesFinding(snapshot, drifts), dataDirFinding(snapshot)].filter(
        (finding) => finding !== undefined,
      ),
    ];
  },
  coverage,
  settings: (snapshot) =>
    hasControlPlane(snapshot)
      ? Object.fromEntries([
          ...nodeDrift(snapshot).drifts.flatMap(published),
          ...sharedFileSettings(snapshot),
        ])
      : {},
};

/** One cause gets one finding, and the other rule's has the fix. */
function withoutFlexVolume(snapshot: Snapshot, drift: Drift): Drift {
  if (drift.name !== CONTROLLER_MANAGER || drift.settings.length === 0) return drift;
  const reported = settingsFixedByRepair(snapshot);
  return { ...drift, settings: drift.settings.filter(({ name }) => !reported.includes(name)) };
}

function coverage(snapshot: Snapshot): Partial<Coverage> {
  const { cluster, version } = snapshot;
  const config = snapshot.node ? comparedConfig(snapshot) : 'no node';
  const isBlank = snapshot.node && snapshot.pods.length === 0 && !snapshot.node.kubelet?.config;
  if (isBlank) return { notChecked: ["the node's pods and kubelet (none of kubeadm's files was found)"] };
  if (typeof config === 'string') return { notChecked: [`drift (${config})`] };
  const { drifts, uncompared: reasons } = nodeDrift(snapshot);
  const names = drifts.map(({ actual }) => actual.subject);
  const addOns = addOnDrifts(snapshot);
  const isStored = cluster?.config?.inputs !== undefined;
  const whole = isStored ? ['the node'] : ['the control plane', 'the kubelet'];
  const what = inWords([
    ...(names.length === 5 ? whole : names),
    ...addOns.drifts.map(({ addOn }) => addOn.subject),
  ]);
  const compared = isStored ? `drift of ${what}` : `${what} against --config`;
  const files = sharedFileCoverage(snapshot);
  const namesFor = (reason: string): string =>
    inWords(reasons.flatMap((each) => (each.reason === reason ? [each.name] : [])));
  return {
    checked: [...(what ? [compared] : []), ...files.checked],
    notChecked: [
      ...new Set(reasons.map(({ reason }) => `drift of ${namesFor(reason)} (${reason})`)),
      ...addOns.reasons.map((reason) => `drift of the add-ons (${reason})`),
      ...peerCoverage(snapshot),
      ...files.notChecked,
      ...(version && version.minor > KNOWN_RELEASES.last ? [`the new defaults of ${version.text}`] : []),
    ],
  };
}

/** Only where there is something that the control planes have to agree on. */
function peerCoverage(snapshot: Snapshot): string[] {
  const { running, peers } = controlPlanesOf(snapshot);
  if (!settingIn(running, API_SERVER, '--encryption-provider-config')) return [];
  if (typeof peers === 'string') return [`the other control planes' encryption (${peers})`];
  // A running API server's files are compared by their fingerprints.
  return peers.size > 0 && filesInUseBy(snapshot, API_SERVER).length === 0
    ? ['that the other control planes have the same keys in their encryption configs']
    : [];
}

/** All nodes share the stored configuration, so they differ from each other just where they differ from it. */
function published({ name: component, settings, patched }: Drift): [string, string][] {
  const own = [...settings, ...patched].sort((a, b) => (a.name < b.name ? -1 : 1));
  const entries = own
    .slice(0, MOST_PUBLISHED)
    .map(({ name, actual }): [string, string] => [name, describe(actual) ?? 'not set']);
  if (own.length > MOST_PUBLISHED)
    entries.push(['further settings', `${own.length - MOST_PUBLISHED} differ`]);
  return [
    [component, 'as stored'],
    ...entries.map(([name, value]): [string, string] => [`${component}: ${name}`, value]),
  ];
}
