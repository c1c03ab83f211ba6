// The kubelet's config file, against what an upgrade writes over it.
import { textAt } from '../../data';
import { attempt, PatcherError } from '../../errors';
import { child } from '../../formats/field';
import type { Field } from '../../formats/field';
import { KUBELET } from '../../node/component';
import { generateKubeletConfig } from '../../kubeadm/generate-kubelet';
import type { KubeletLayers } from '../../kubeadm/generate-kubelet';
import type { Generation } from '../../kubeadm/generate';
import { detached } from '../../node/config/pods';
import type { Kubelet } from '../../node/kubelet';
import { KUBELET_CONFIG } from '../../kubeadm/paths';
import type { Snapshot } from '../../node/snapshot';
import { driftKindOf } from './drift';
import type { Drift, DriftedSetting, Reference, Uncompared } from './drift';
import { kubeletSettings } from '../kubelet-settings';
import { compare, isSame } from '../setting';
import type { Difference, Settings } from '../setting';

/** kubeadm's config file on this node, and the layers that it is generated from. */
export interface OwnedKubelet extends KubeletLayers {
  kubelet: Kubelet;
  config: Field;
  generation: Generation;
}

export function kubeletDrift(snapshot: Snapshot, reference: Reference): (Drift | Uncompared)[] {
  const isExpected = snapshot.pods.some(({ isControlPlane }) => isControlPlane);
  const owned = ownedKubelet(snapshot, reference) ?? (isExpected ? 'it has no config file' : undefined);
  const result = typeof owned === 'object' ? attempt(() => configDrift(owned)) : owned;
  if (result instanceof PatcherError) return [{ component: KUBELET, reason: result.message }];
  return typeof result === 'string' ? [{ component: KUBELET, reason: result }] : result ? [result] : [];
}

/** Nothing if kubeadm has not set up a kubelet; or why it cannot be compared. */
export function ownedKubelet({ node }: Snapshot, reference: Reference): OwnedKubelet | string | undefined {
  const kubelet = node?.kubelet;
  const config = kubelet?.config;
  if (!node || !config) return undefined;
  if (config.document.source.name !== KUBELET_CONFIG) return `it does not read kubeadm's ${KUBELET_CONFIG}`;
  if (!reference.kubelet) return 'its shared config is missing';
  if (node.patches?.failure) return 'the patches cannot be read';
  return {
    kubelet,
    config,
    generation: reference.generation,
    shared: reference.kubelet.value,
    patches: node.patches?.all ?? [],
    instance: kubelet.instanceConfig?.value,
  };
}

export function configDrift(owned: OwnedKubelet): Drift {
  const { kubelet, config, generation, shared, patches = [], instance } = owned;
  const generate = (layers: KubeletLayers): Settings =>
    kubeletSettings(detached(generateKubeletConfig(generation, layers), config));
  const actual = kubeletSettings(config);
  const generated = generate({ shared, patches, instance });
  const defaults = generate({ instance });
  // The node has not merely yet to get a key of a map that it sets to `{}`.
  const isEmptied = ({ key }: Difference): boolean => key.length > 1 && actual.has(String(key[0]));
  const changes = (from: Settings): DriftedSetting[] =>
    compare(from, actual)
      .filter(
        (difference) =>
          !isDerived(difference) &&
          !isForNewClusters(difference, owned) &&
          overriderOf(difference, kubelet) === undefined,
      )
      .map((difference) => ({
        ...difference,
        drift: isEmptied(difference) ? 'conflict' : driftKindOf(difference, defaults),
        after: difference.generated,
      }));
  return {
    component: KUBELET,
    actual: config,
    settings: changes(generated),
    patched: changes(generate({ shared, instance })).filter((each) =>
      isSame(each.actual, generated.get(each.name)),
    ),
  };
}

/** kubeadm adds the first where systemd-resolved runs, and takes the second from the Node. */
function isDerived({ name, generated, actual }: Difference): boolean {
  if (name === 'resolvConf') return !generated && actual?.value === '/run/systemd/resolve/resolv.conf';
  return (
    name === 'containerRuntimeEndpoint' && (generated?.meaning === undefined || actual?.meaning === undefined)
  );
}

/** kubeadm 1.21 defaults the driver in `init` alone. Later ones do so in an upgrade too, which does change the node. */
function isForNewClusters({ name, actual }: Difference, { generation, shared }: OwnedKubelet): boolean {
  return (
    name === 'cgroupDriver' && !actual && !textAt(shared, name) && generation.kubeadm.releases.last === 21
  );
}

/** An upgrade leaves flags and drop-ins alone, so what they override may change without effect. */
export function overriderOf(
  { name, key }: Pick<Difference, 'name' | 'key'>,
  { flags, dropIns }: Kubelet,
): string | undefined {
  const flag = name.replace(/[A-Z]+/g, (letters) => `-${letters.toLowerCase()}`);
  if (flags.all(flag).length > 0) return `the flag --${flag}`;
  return dropIns.findLast((file) => child(file, ...key).value !== undefined)?.document.source.name;
}
