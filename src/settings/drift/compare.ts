// How a node's component differs from what kubeadm generates, and so what the next upgrade changes.
import { isSameData, textAt, valueAt } from '../../data';
import type { Json } from '../../data';
import { unlessFailed } from '../../errors';
import type { ChangingSetting } from '../../finding';
import { child } from '../../formats/field';
import { detached } from '../../formats/source';
import { CONTROLLER_MANAGER, KUBELET } from '../../kubeadm/components';
import type { ComponentName, ControlPlaneName } from '../../kubeadm/components';
import { generateProbes } from '../../kubeadm/generate';
import { unpatched } from '../../kubeadm/inputs';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import type { Component } from '../../node/component';
import { supersededSettings } from '../../node/flex-volume-use';
import { generate } from '../../node/generate';
import { overriderOf } from '../kubelet-options';
import { settingsOf } from '../read';
import { compare, factsOfSetting, isSame } from '../setting';
import type { Difference, Setting, Settings } from '../setting';

const PROBE_TARGET = /^ports$|Probe\.httpGet\.(host|port|scheme)$/;

export interface DriftedSetting extends Difference {
  /**
   * `edit`: the stored configuration and the patches say nothing of it. `pending`: the node still has kubeadm's
   * default, or what used to be stored. `conflict`: they and the node each have a value of their own.
   */
  drift: ChangingSetting['kind'];
  /** The node has what used to be stored. */
  isFormer?: boolean;
  /** What the next kubeadm writes. */
  after: Setting | undefined;
}

/** Throws if kubeadm would fail on a patch. `next` is the kubeadm that is about to be installed. */
export function driftedSettings(
  name: ComponentName,
  actual: Component,
  inputs: KubeadmInputs,
  next = inputs,
): Record<'settings' | 'patched', DriftedSetting[]> {
  const settingsFor = (each: KubeadmInputs): Settings => settingsOf(generate(name, each));
  const own = settingsOf(actual);
  const configured = settingsFor(unpatched(inputs));
  const generated = inputs.patches.length > 0 ? settingsFor(inputs) : configured;
  const after = (next !== inputs && unlessFailed(() => settingsFor(next))) || generated;
  const defaults = settingsFor(withoutConfig(name, inputs));
  const isDerived =
    name === KUBELET
      ? (difference: Difference): boolean => isDerivedInKubelet(difference, actual, inputs)
      : derivedInPod(name, actual, inputs, { defaults, configured, generated });
  const kindOf = (difference: Difference): DriftedSetting['drift'] => {
    const usual = defaults.get(difference.name);
    // The node has not merely yet to get a key of a map that it sets to `{}`.
    if (name === KUBELET && difference.key.length > 1 && own.has(String(difference.key[0])))
      return 'conflict';
    if (isSame(difference.generated, usual)) return 'edit';
    return isSame(difference.actual, usual) ? 'pending' : 'conflict';
  };
  const changes = (from: Settings, to: Settings): DriftedSetting[] =>
    compare(from, own)
      .filter((difference) => !isDerived(difference) && !isSame(difference.actual, to.get(difference.name)))
      .map((difference) => ({ ...difference, drift: kindOf(difference), after: to.get(difference.name) }));
  const superseded = name === CONTROLLER_MANAGER ? supersededSettings(actual, generate(name, inputs)) : [];
  return {
    settings: changes(generated, after).filter((each) => !superseded.includes(each.name)),
    patched: changes(configured, configured).filter((each) => isSame(each.actual, generated.get(each.name))),
  };
}

/** `changes`, and with a flag that the probes are derived from, those of `all` that aim the probes. */
export function withProbes(
  component: ComponentName,
  changes: readonly Difference[],
  all: readonly Difference[],
): Difference[] {
  const isFollowed = changes.some(
    (change) => change.kind === 'flag' && factsOfSetting(component, change).aimsProbes,
  );
  const isNew = ({ name }: Difference): boolean => !changes.some((each) => each.name === name);
  return [...changes, ...all.filter((each) => isFollowed && PROBE_TARGET.test(each.name) && isNew(each))];
}

/** A kubelet's defaults depend on the ClusterConfiguration, so that stays. */
export function withoutConfig(name: ComponentName, inputs: KubeadmInputs): KubeadmInputs {
  const { cluster } = inputs;
  const field = name === KUBELET ? cluster.field : detached({}, cluster.field);
  return { ...unpatched(inputs), cluster: { ...cluster, field }, kubelet: undefined };
}

/** Tells what kubeadm derives from the node or from another setting, and so is no drift. */
function derivedInPod(
  name: ControlPlaneName,
  { args }: Component,
  inputs: KubeadmInputs,
  { defaults, configured, generated }: Record<'defaults' | 'configured' | 'generated', Settings>,
): (difference: Difference) => boolean {
  const following: Json = generateProbes(name, args, inputs);
  const isRootless = child(inputs.cluster.field, 'featureGates', 'RootlessControlPlane').value === true;
  return (difference) => {
    const { name: setting, kind, actual } = difference;
    if (!isSame(configured.get(setting), generated.get(setting))) return false;
    if (kind === 'flag' && factsOfSetting(name, difference).scope === 'bootstrap') return true;
    // The ids are those of users that kubeadm has made on this host.
    if (isRootless && setting.includes('securityContext.')) return true;
    if (!PROBE_TARGET.test(setting)) return false;
    const followsFlags = isSameData(valueAt(following, setting.split('.')), actual?.value);
    return followsFlags || isSame(actual, defaults.get(setting));
  };
}

/** A kubelet's field that kubeadm fills in from the node, where `generated` has none. */
export function isKubeadmsOwn({ name, generated, actual }: Difference): boolean {
  // kubeadm adds it where systemd-resolved runs.
  if (name === 'resolvConf') return !generated && actual?.value === '/run/systemd/resolve/resolv.conf';
  // kubeadm takes it from the Node.
  return (
    name === 'containerRuntimeEndpoint' && [generated, actual].some((each) => each?.meaning === undefined)
  );
}

function isDerivedInKubelet(difference: Difference, kubelet: Component, inputs: KubeadmInputs): boolean {
  const { name, actual } = difference;
  if (overriderOf(difference, kubelet) !== undefined || isKubeadmsOwn(difference)) return true;
  // kubeadm 1.21 defaults the driver in `init` alone. Later ones do so in an upgrade too, which does change the node.
  return (
    name === 'cgroupDriver' &&
    !actual &&
    !textAt(inputs.kubelet?.value, name) &&
    inputs.kubeadm.releases.last === 21
  );
}
