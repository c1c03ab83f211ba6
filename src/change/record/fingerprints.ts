// Which settings the configuration, this node and the other control planes have, by their fingerprints.
import { once } from 'es-toolkit';
import { unlessFailed } from '../../errors';
import { fingerprintOf } from '../../fingerprint';
import { podNamesIn } from '../../kubeadm/generate';
import { peersOf } from '../../node/peers';
import { containerAmong } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { nodeDrift } from '../../settings/drift';
import { settingDigests, storedDigests } from '../../settings/drift/former';

export function storedIn({ cluster }: Snapshot, salt: string): string[] {
  const inputs = cluster?.config?.inputs;
  return (inputs ? storedDigests(inputs) : []).map((digest) => fingerprintOf(digest, salt));
}

/** Nothing if a component cannot be compared, since it may have any. */
export function heldBy(snapshot: Snapshot, salt: string): string[] | undefined {
  const { drifts, uncompared } = nodeDrift(snapshot);
  const digests = drifts.flatMap(({ name, actual, inputs }) => settingDigests(name, actual, inputs));
  return uncompared.length > 0 ? undefined : digests.map((digest) => fingerprintOf(digest, salt));
}

/** Names the other control planes whose mirror pods are all there, and do not show a setting. */
export function lackersIn(snapshot: Snapshot, salt: string): (setting: string) => string[] {
  const [peers, inputs] = [peersOf(snapshot), snapshot.cluster?.config?.inputs];
  if (!Array.isArray(peers) || !inputs) return () => [];
  const shown = once(() =>
    peers.flatMap(({ name: node, pods }) => {
      const digests = podNamesIn(inputs.cluster).map((name) => {
        const component = containerAmong(pods, name);
        return component && unlessFailed(() => settingDigests(name, component, inputs));
      });
      const settings = digests.flatMap((each = []) => each.map((digest) => fingerprintOf(digest, salt)));
      return digests.includes(undefined) ? [] : [{ node, settings }];
    }),
  );
  return (setting) => shown().flatMap(({ node, settings }) => (settings.includes(setting) ? [] : [node]));
}
