// Whether a setting may go into the configuration that all nodes share, or has to stay in this node's patches.
import { listAt, textAt } from '../../data';
import type { Action } from '../../finding';
import { cleanPath, isWithin } from '../../host/files';
import type { Host } from '../../host/host';
import { KUBELET } from '../../kubeadm/components';
import { FLAGS } from '../../kubeadm/flags/table';
import { unpatched } from '../../kubeadm/inputs';
import { hostPathIn } from '../../kubeadm/volume';
import type { ControlPlaneConfig } from '../../node/config';
import { generate } from '../../node/generate';
import { pathsInFlags } from '../../node/named-paths';
import type { Peer } from '../../node/peers';
import { containerAmong } from '../../node/pods/pod';
import { volumeIn } from '../desired';
import type { Drift } from '../drift';
import { differencesBetween, settingsOf } from '../read';
import { factsOfSetting, isSame } from '../setting';
import type { Difference } from '../setting';
import { companionsOf, mountsOf } from './companions';
import { persist } from './persist';
import { mayBeSecret, namesNode } from './private-values';
import { withoutOwnPatches } from './remainder';

export interface Sharing {
  /** Or why the shared configuration cannot be changed at all. */
  peers: Peer[] | string;
  isClusterWide: boolean;
  /** This node's name and addresses. */
  identity: string[];
  /** Of `set`: only these settings are in question, and they are shared although other nodes lack them. */
  requested?: ReadonlySet<string>;
}

export interface Placement {
  difference: Difference;
  /** Nothing if it belongs in a patch. */
  edits?: Action[];
  reason: string;
  /** The files that the nodes which lack it will need. */
  needs?: string[];
}

export function place(
  drift: Drift,
  differences: readonly Difference[],
  config: ControlPlaneConfig,
  sharing: Sharing,
  host: Host,
): Placement[] {
  const { name: component, inputs } = drift;
  const configured = generate(component, {
    ...unpatched(inputs),
    cluster: config.inputs.cluster,
    kubelet: config.kubelet,
  });
  const operators = differencesBetween(
    generate(component, unpatched(inputs)),
    generate(component, withoutOwnPatches(inputs)),
  );
  const patched = new Set(operators.map(({ name }) => name));
  const lacking = lackingPeers(drift, typeof sharing.peers === 'string' ? [] : sharing.peers);
  const placements = differences.map((difference): Placement => {
    const edits = persist(config, drift, difference);
    if (typeof edits === 'string') return { difference, reason: edits };
    const others = lacking(difference);
    const reason = whyLocal(drift, difference, sharing, { lacking: others, patched });
    return reason === undefined
      ? {
          difference,
          edits,
          reason: whyShared(drift, sharing, others),
          needs: others.length > 0 ? filesFor(drift, difference) : [],
        }
      : { difference, reason };
  });
  const isShared = (name: string, all: readonly Placement[]): boolean => {
    const placement = all.find(({ difference }) => difference.name === name);
    return placement
      ? placement.edits !== undefined
      : settingsOf(configured).has(name) || !settingsOf(drift.actual).has(name);
  };
  // On a node without this one's patches, a flag that came without what it needs would stop the component.
  const withoutStranded = (all: readonly Placement[]): Placement[] =>
    all.map((placement) => {
      const { difference, edits } = placement;
      const isSharedAnyway = sharing.isClusterWide || sharing.requested !== undefined;
      // kubeadm mounts etcd's data by itself.
      const isMountLocal = (name: string): boolean =>
        difference.name === '--data-dir'
          ? !isSharedAnyway && differences.some((each) => each.name === name && lacking(each).length > 0)
          : !isShared(name, all);
      if (edits && mountsOf(drift, difference, host).some(isMountLocal))
        return { difference, reason: 'its volume needs a patch' };
      const companion = edits && companionsOf(drift, difference, host).find((name) => !isShared(name, all));
      return companion ? { difference, reason: `it needs ${companion}, which is not shared` } : placement;
    });
  // Twice, since a companion may itself have lost its volume.
  return withoutStranded(withoutStranded(placements));
}

function whyLocal(
  drift: Drift,
  difference: Difference,
  { peers, isClusterWide, identity, requested }: Sharing,
  { lacking, patched }: { lacking: string[]; patched: ReadonlySet<string> },
): string | undefined {
  const { name, actual } = difference;
  if (requested && !requested.has(name)) return 'it is in a patch already';
  if (actual && namesNode(drift.name, actual, identity)) return "it holds this node's own name or address";
  if (patched.has(name)) return 'another patch sets it';
  if (typeof peers === 'string') return peers;
  if (!isSame(actual, settingsOf(drift.actual).get(name))) return 'this node does not have it yet';
  if (isClusterWide) return undefined;
  if (actual && mayBeSecret(drift.name, actual))
    return 'it may be a secret, and every node can read the shared configuration';
  if (lacking.length === 0 || requested) return undefined;
  return drift.name === KUBELET ? 'the cluster has other nodes' : `${listed(lacking)} it`;
}

function whyShared(drift: Drift, { peers, isClusterWide }: Sharing, lacking: string[]): string {
  const isKubelet = drift.name === KUBELET;
  if (lacking.length === 0) {
    const hasOthers = typeof peers !== 'string' && peers.some(({ isControlPlane }) => isControlPlane);
    return hasOthers
      ? 'every control plane has it'
      : `no other ${isKubelet ? 'node' : 'control plane'} is known`;
  }
  return `${isClusterWide ? '--cluster-wide; ' : ''}${isKubelet ? `it reaches ${lacking.join(', ')} at their next upgrade` : `${listed(lacking)} it`}`;
}

function listed(nodes: readonly string[]): string {
  return `${nodes.join(', ')} ${nodes.length === 1 ? 'lacks' : 'lack'}`;
}

/** No API shows another kubelet's file, so every other node counts as lacking a kubelet's setting. */
function lackingPeers({ name }: Drift, peers: readonly Peer[]): (difference: Difference) => string[] {
  if (name === KUBELET) return () => peers.map((peer) => peer.name);
  const others = peers
    .filter(({ isControlPlane }) => isControlPlane)
    .map((peer) => ({ node: peer.name, container: containerAmong(peer.pods, name) }));
  return ({ name: setting, actual }) =>
    others
      .filter(({ container }) => !isSame(container && settingsOf(container).get(setting), actual))
      .map(({ node }) => node);
}

/** What has to be on a node before the setting works there. A component makes its own logs and data. */
function filesFor({ name, actual: component }: Drift, difference: Difference): string[] {
  const { kind, actual } = difference;
  if (kind === 'mount') {
    const volume = volumeIn(actual?.value);
    const named = name === KUBELET ? [] : pathsInFlags(component, name);
    const isNamed = volume && named.some(({ path }) => isWithin(path, cleanPath(volume.mountPath)));
    // A flag that leads into it says more.
    return volume && !isNamed && (volume.isReadOnly || !volume.type.endsWith('OrCreate'))
      ? [volume.hostPath]
      : [];
  }
  const field =
    kind === 'field'
      ? Object.values(FLAGS[name]).find((facts) => facts?.field === difference.name)
      : undefined;
  const { path: use } = field ?? factsOfSetting(name, difference);
  if (use === false || use?.access === 'write') return [];
  return [actual?.value, ...listAt(actual?.value)]
    .flatMap((value) => (textAt(value)?.startsWith('/') ? [cleanPath(textAt(value) ?? '')] : []))
    .map((path) => hostPathIn(component.mounts, path) ?? path);
}
