import { unlessFailed } from '../../errors';
import { actionsOf } from '../../finding';
import type { Action, RuleFinding } from '../../finding';
import { whereIs } from '../../formats/located';
import type { Located } from '../../formats/located';
import { cleanPath } from '../../host/files';
import type { Host } from '../../host/host';
import { CONTROLLER_MANAGER } from '../../kubeadm/components';
import { DEFAULT_FLEX_VOLUME_DIR, FLEX_VOLUME_FLAG } from '../../kubeadm/flex-volume';
import { whyUnmountable } from '../../kubeadm/volume';
import type { HostMount } from '../../kubeadm/volume';
import { isStored } from '../../node/component';
import type { Component } from '../../node/component';
import { flexVolume, flexVolumeSettings, flexVolumeUseIn, flexVolumeUseOf } from '../../node/flex-volume-use';
import type { FlexVolumeUse } from '../../node/flex-volume-use';
import { componentsOf, configIn, isInRejectedPod, judgedConfigs } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { flag, mount, noMount } from '../../settings/desired';
import { write } from '../../settings/write';
import { stopping } from '../rule';
import { chooseDirectory, createTarget, holdsDrivers, moveTo, whyNot, works } from './choice';
import type { Choice } from './choice';

/** Why a controller manager does not reach its drivers. */
interface Fault extends Pick<RuleFinding, 'detail'> {
  /** Follows the component's name. */
  predicate: string;
  culprit: Located | HostMount | undefined;
  stopsPod: boolean;
  /** A smaller fix than moving the directory. */
  remedy?: RuleFinding['remedy'] | undefined;
}

export function controllerManagerFindings(snapshot: Snapshot, choice: Choice): RuleFinding[] {
  const isRequested = snapshot.desired.flexVolumeDir !== undefined;
  return componentsOf(snapshot, { isRequested }).flatMap((component) => {
    const use = flexVolumeUseOf(component);
    // A mount whose volume is missing is for `invalid-pod` to report.
    if (!use || (component.otherMountPaths.length > 0 && isInRejectedPod(snapshot, component))) return [];
    const finding = findingOf(snapshot, choice, use) ?? undesired(snapshot, use);
    return finding ? [{ isRequested, ...finding }] : [];
  });
}

/** The node's settings for the directory, if `repair` is about to give the configuration one that works. */
export function settingsFixedByRepair(snapshot: Snapshot): string[] {
  const present = flexVolumeUseIn(snapshot.pods);
  const config = judgedConfigs(snapshot).find((each) => each === configIn(snapshot));
  const [use] = config?.components.flatMap((component) => flexVolumeUseOf(component) ?? []) ?? [];
  const finding = use && unlessFailed(() => findingOf(snapshot, chooseDirectory(snapshot), use));
  const isFixed = finding?.severity === 'at-risk' && actionsOf(finding).length > 0;
  return isFixed && present && use ? [present, use].flatMap(flexVolumeSettings) : [];
}

function findingOf(snapshot: Snapshot, choice: Choice, use: FlexVolumeUse): RuleFinding | undefined {
  const { host, desired, node, pods } = snapshot;
  const { component, directory = DEFAULT_FLEX_VOLUME_DIR } = use;
  const { subject, isGenerated, patched } = component;
  // What runs now, where kubeadm will write this one in its place.
  const present = isGenerated && node ? flexVolumeUseIn(pods) : undefined;
  const patchedUse = patched && flexVolumeUseOf(patched);
  const [fault, patchedFault] = [use, patchedUse].map((each) => each && faultOf(host, each));
  if (!fault)
    return patchedFault
      ? brokenByPatch(subject, patchedFault)
      : lostDirectory(snapshot, choice, use, patchedUse ?? use, present);
  const does = choice.directory === use.directory ? 'makes the flag and its volume agree on' : undefined;
  const finding = {
    message: `${subject} ${fault.predicate}`,
    detail: fault.detail,
    location: whereIs(fault.culprit),
    remedy:
      (desired.flexVolumeDir === undefined ? fault.remedy : undefined) ??
      moveTo(snapshot, choice.directory, pointAt(use), does),
  };
  const isForOtherNodes =
    directory !== DEFAULT_FLEX_VOLUME_DIR && directory.startsWith('/') && !works(host, directory);
  if (isStored(component) && desired.flexVolumeDir === undefined && isForOtherNodes) {
    const remedy =
      'Other nodes may rely on the stored value, so it stays. To change it for all of them, run `kubeadm-patcher repair --flex-volume-dir DIR`.';
    return { ...finding, severity: 'at-risk', remedy };
  }
  if (patchedUse && !patchedFault) {
    const message = `only the patches directory fixes ${CONTROLLER_MANAGER}, and kubeadm does not remember it at an upgrade`;
    return { ...finding, severity: present ? 'at-risk' : 'warning', message };
  }
  const matters = fault.stopsPod || choice.hasDrivers || (present?.serving !== undefined && !use.serving);
  const lost =
    present?.directory !== undefined &&
    present.directory !== directory &&
    works(host, present.directory) &&
    `The manifest's ${isNamedByFlag(present) ? `--${FLEX_VOLUME_FLAG}` : 'hostPath'}, ${present.directory}, will be lost.`;
  return {
    ...finding,
    ...(fault.stopsPod
      ? stopping(component)
      : { severity: matters ? stopping(component).severity : 'warning' }),
    detail: [fault.detail, lost].filter(Boolean).join(' '),
  };
}

function brokenByPatch(subject: string, { predicate, detail, culprit, stopsPod }: Fault): RuleFinding {
  return {
    severity: stopsPod ? 'at-risk' : 'warning',
    message: `once it is patched, ${subject} ${predicate}`,
    detail,
    location: whereIs(culprit),
    remedy: 'Correct this patch, or remove it.',
  };
}

function isNamedByFlag({ flag, containerPath, directory }: FlexVolumeUse): boolean {
  return flag !== undefined && containerPath === directory;
}

/** The config works, but does not produce what the manifest has now. */
function lostDirectory(
  snapshot: Snapshot,
  choice: Choice,
  use: FlexVolumeUse,
  patched: FlexVolumeUse,
  present: FlexVolumeUse | undefined,
): RuleFinding | undefined {
  const kept = present?.serving && present.directory;
  const isUnset = (patched.directory ?? DEFAULT_FLEX_VOLUME_DIR) === DEFAULT_FLEX_VOLUME_DIR && !patched.flag;
  if (!kept || !isUnset || !works(snapshot.host, kept)) return undefined;
  const isDefault = kept === DEFAULT_FLEX_VOLUME_DIR;
  if (isDefault && (patched.serving || !holdsDrivers(snapshot.host, kept))) return undefined;
  const setting = isNamedByFlag(present) ? `--${FLEX_VOLUME_FLAG}=${kept}` : `the hostPath ${kept}`;
  const loss = isDefault ? `the mount of ${kept}, which holds drivers` : setting;
  return {
    severity: 'at-risk',
    message: `kubeadm will regenerate ${CONTROLLER_MANAGER} without ${loss}`,
    location: whereIs(use.component),
    remedy: moveTo(snapshot, choice.directory, pointAt(use), 'sets the config to'),
  };
}

function undesired(snapshot: Snapshot, use: FlexVolumeUse): RuleFinding | undefined {
  const { component, flag: given, volumes, serving, directory } = use;
  const desired = snapshot.desired.flexVolumeDir;
  if (desired === undefined || (serving && directory === desired && flagsAre(component, desired)))
    return undefined;
  return {
    severity: 'warning',
    message: `${component.subject} does not use ${desired}`,
    location: whereIs(given ?? volumes[0] ?? component),
    remedy: moveTo(snapshot, desired, pointAt(use)),
  };
}

function faultOf(host: Host, use: FlexVolumeUse): Fault | undefined {
  const { component, flag: given, volumes, serving, containerPath, directory } = use;
  const broken = volumes.find((volume) => whyUnmountable(host, volume));
  if (broken) {
    const { name, hostPath, isBuiltIn } = broken;
    const isLeftOver = serving && !isBuiltIn && !whyUnmountable(host, serving);
    const removal = {
      does: 'removes it, since another volume serves the flag',
      actions: write(component, [noMount(broken)]),
    };
    return {
      predicate: `cannot start: its volume ${name} cannot be created`,
      detail: works(host, hostPath) ? whyUnmountable(host, broken) : whyNot(host, hostPath),
      culprit: broken,
      stopsPod: true,
      remedy: isLeftOver ? removal : hostPath.startsWith('/') ? createTarget(host, hostPath) : undefined,
    };
  }
  const twin = volumes.find(
    (volume) =>
      volumes.some((other) => other !== volume && other.mountPath === volume.mountPath) && !volume.isBuiltIn,
  );
  if (twin)
    return {
      predicate: `cannot start: two volumes are mounted at ${twin.mountPath}`,
      culprit: twin,
      stopsPod: true,
    };
  if (directory === undefined) return undefined;
  const blind = {
    predicate: 'cannot see any FlexVolume drivers',
    culprit: given ?? volumes[0],
    stopsPod: false,
  };
  if (!serving) {
    const source = given ? `--${FLEX_VOLUME_FLAG}` : 'The default';
    return { ...blind, detail: `${source} is ${containerPath}, which is not mounted in the container.` };
  }
  if (!works(host, directory)) return { ...blind, detail: whyNot(host, directory) };
  if (!volumes.some(({ isBuiltIn }) => isBuiltIn) || flagsAre(component, containerPath)) return undefined;
  const detail = 'kubeadm sorts the flags but mounts the last entry, so the two may disagree.';
  return { ...blind, predicate: `is given --${FLEX_VOLUME_FLAG} more than once`, detail };
}

function flagsAre(component: Component, directory: string): boolean {
  const values = component.uses(FLEX_VOLUME_FLAG).map(({ value }) => cleanPath(value));
  return values.length > 0
    ? values.every((value) => value === directory)
    : directory === DEFAULT_FLEX_VOLUME_DIR;
}

/** Flag, mountPath and hostPath, together. */
function pointAt({ component, volumes }: FlexVolumeUse): (directory: string) => Action[] {
  return (directory) =>
    write(component, [
      ...(flagsAre(component, directory) ? [] : [flag(FLEX_VOLUME_FLAG, directory)]),
      mount(flexVolume(directory), volumes),
    ]);
}
