// The edits that make the stored configuration say what a file says.
import type { Action } from '../../../finding';
import { flagName } from '../../../formats/command-line';
import type { Field } from '../../../formats/document';
import { editsTo } from '../../../formats/edits-to';
import { detached } from '../../../formats/source';
import type { Section } from '../../../kubeadm/api';
import { spelledLike, withStoredDefaults } from '../../../kubeadm/cluster-config/stored-form';
import { ETCD, KUBELET } from '../../../kubeadm/components';
import type { ControlPlaneName } from '../../../kubeadm/components';
import { podNamesIn } from '../../../kubeadm/generate';
import { unpatched, withEdits } from '../../../kubeadm/inputs';
import type { KubeadmInputs } from '../../../kubeadm/inputs';
import { mountHolding } from '../../../kubeadm/volume';
import { componentIn } from '../../../node/config';
import type { ControlPlaneConfig } from '../../../node/config';
import { configuredPods } from '../../../node/config/pods';
import { generate } from '../../../node/generate';
import { kubeletIn } from '../../../node/kubelet';
import { containerAmong } from '../../../node/pods/pod';
import type { Snapshot } from '../../../node/snapshot';
import { obstaclesOf } from '../../../node/unreachable-paths';
import { isKubeadmsOwn } from '../../../settings/drift/compare';
import { differencesBetween } from '../../../settings/read';
import { copiedFrom, write } from '../../../settings/write';
import { usage } from '../../set/request';
import { withInferred } from '../../set/volumes';
import { at, flagsIn } from './check';
import type { ConfigFile } from './read';

export function editsFor(file: ConfigFile, now: Snapshot, config: ControlPlaneConfig): Action[] {
  const old = unpatched(config.inputs);
  const { field } = old.cluster;
  const inputs = file.cluster ? withVolumes(file.cluster, file.skippedPhases, old, now) : old;
  return [
    ...editsTo(field, spelledLike(field.value, inputs.cluster.field.value ?? {})),
    ...(file.kubelet ? kubeletEdits(file.kubelet, inputs, config) : []),
  ];
}

function withVolumes(
  given: Section,
  skippedPhases: readonly string[],
  old: KubeadmInputs,
  now: Snapshot,
): KubeadmInputs {
  const field = detached(withStoredDefaults(given, old.cluster, skippedPhases), old.cluster.field);
  const inputs = { ...old, cluster: { ...old.cluster, field } };
  // kubeadm has no setting for etcd's volumes.
  const names = podNamesIn(inputs.cluster).filter((name) => name !== ETCD);
  return withEdits(
    inputs,
    names.flatMap((name) => volumeEdits(name, given, { old, inputs }, now)),
  );
}

/** A volume that is stored already, or that the node has, is used again. So a second run finds nothing to do. */
function volumeEdits(
  name: ControlPlaneName,
  given: Section,
  { old, inputs }: Record<'old' | 'inputs', KubeadmInputs>,
  { host, pods }: Snapshot,
): Action[] {
  const [before, bare] = [generate(name, old), generate(name, inputs)];
  const own = (containerAmong(pods, name)?.mounts ?? []).filter(
    ({ mountPath }) => !mountHolding(before.mounts, mountPath),
  );
  const context = { name, host, stored: { ...before, mounts: [...before.mounts, ...own] } };
  // A flag that is stored without its volume has that from each node's patches.
  const patched = obstaclesOf(before, name, host).flatMap(({ kind, named }) =>
    kind === 'unmounted' ? [named.flag] : [],
  );
  const mounted = flagsIn(given, name)
    .filter((flag) => !patched.some(({ name: other, value }) => other === flag.name && value === flag.value))
    .reduce(
      (each, flag) =>
        at(flag.field, () => withInferred(each, [flagName(flag.name)], context, 'in extraVolumes')),
      bare,
    );
  const configured = configuredPods(inputs, []).find((each) => each.name === name);
  return configured ? write(configured, copiedFrom(mounted, bare, differencesBetween(bare, mounted))) : [];
}

function kubeletEdits(given: Field, inputs: KubeadmInputs, config: ControlPlaneConfig): Action[] {
  const configured = componentIn(config, KUBELET);
  if (!configured?.config)
    throw usage('there is no shared kubelet config', 'Leave the KubeletConfiguration out.');
  const desired = generate(KUBELET, { ...inputs, kubelet: given });
  const differences = differencesBetween(desired, generate(KUBELET, inputs)).filter(
    (each) => !isKubeadmsOwn(each),
  );
  return write(configured, copiedFrom(desired, kubeletIn(configured.config), differences));
}
