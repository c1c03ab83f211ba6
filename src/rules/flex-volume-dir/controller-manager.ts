import { unlessFailed } from '../../errors';
import { actionsOf } from '../../finding';
import type { Action, RuleFinding } from '../../finding';
import { whereIs } from '../../formats/located';
import type { Setting } from '../../formats/located';
import { cleanPath } from '../../host/files';
import type { Host } from '../../host/host';
import { DEFAULT_FLEX_VOLUME_DIR, FLEX_VOLUME_FLAG } from '../../kubeadm/flex-volume';
import { CONTROLLER_MANAGER, whyUnmountable } from '../../node/component';
import type { Component, HostMount } from '../../node/component';
import { flexVolume, flexVolumeSettings, flexVolumeUseIn, flexVolumeUseOf } from '../../node/flex-volume-use';
import type { FlexVolumeUse } from '../../node/flex-volume-use';
import { isRejected } from '../../node/pods/pod';
import { componentsOf, subjectOf } from '../../node/snapshot';
import type { Placed, Snapshot } from '../../node/snapshot';
import { configIn } from '../../settings/drift';
import { chooseDirectory, createTarget, holdsDrivers, moveTo, whyNot, works } from './choice';
import type { Choice } from './choice';

/** What is wrong with one controller manager, before it is known how much that matters. */
interface UnratedFinding extends Pick<RuleFinding, 'detail'> {
  /** Follows the component's name. */
  predicate: string;
  culprit: Setting | HostMount | undefined;
  stopsPod: boolean;
  /** A smaller fix than moving the directory. */
  remedy?: RuleFinding['remedy'] | undefined;
}

export function controllerManagerFindings(snapshot: Snapshot, choice: Choice): RuleFinding[] {
  const isRequested = snapshot.desired.flexVolumeDir !== undefined;
  return componentsOf(snapshot, { isRequested }).flatMap((placed) => {
    const use = flexVolumeUseOf(placed.component);
    // A mount whose volume is missing is for `invalid-pod` to report.
    const isCutOff = placed.pod && placed.component.otherMountPaths.length > 0 && isRejected(placed.pod);
    if (!use || isCutOff) return [];
    const finding = placed.config
      ? generatedFinding(snapshot, choice, placed, use)
      : presentFinding(snapshot, choice, use);
    const result = finding ?? undesired(snapshot, placed, use);
    return result ? [{ isRequested, ...result }] : [];
  });
}

/** The node's settings for the directory, if `repair` is about to give the configuration one that works. */
export function settingsMendedByRepair(snapshot: Snapshot): string[] {
  const present = flexVolumeUseIn(snapshot.pods);
  const config = configIn(snapshot);
  const placed = componentsOf(snapshot).find(
    (each) => each.config === config && each.component.name === CONTROLLER_MANAGER,
  );
  const use = placed && flexVolumeUseOf(placed.component);
  const finding =
    use && unlessFailed(() => generatedFinding(snapshot, chooseDirectory(snapshot), placed, use));
  const isMended = finding?.severity === 'at-risk' && actionsOf(finding).length > 0;
  return isMended && present && use ? [present, use].flatMap(flexVolumeSettings) : [];
}

function presentFinding(snapshot: Snapshot, choice: Choice, use: FlexVolumeUse): RuleFinding | undefined {
  const unrated = unratedFindingOf(snapshot.host, use);
  return (
    unrated && {
      ...describe(snapshot, choice, use, unrated, use.component.name),
      severity: unrated.stopsPod || choice.hasDrivers ? 'error' : 'warning',
      blocksPod: unrated.stopsPod,
    }
  );
}

function generatedFinding(
  snapshot: Snapshot,
  choice: Choice,
  placed: Placed,
  use: FlexVolumeUse,
): RuleFinding | undefined {
  const { host, desired } = snapshot;
  const present = snapshot.node && flexVolumeUseIn(snapshot.pods);
  const unrated = unratedFindingOf(host, use);
  const patchedUse = placed.patched && flexVolumeUseOf(placed.patched);
  const patchedFinding = patchedUse && unratedFindingOf(host, patchedUse);
  if (!unrated) {
    if (!patchedFinding) return lostSetting(snapshot, choice, use, patchedUse ?? use, present);
    const { predicate, detail, culprit, stopsPod } = patchedFinding;
    const message = `once it is patched, ${subjectOf(placed)} ${predicate}`;
    return {
      severity: stopsPod ? 'at-risk' : 'warning',
      message,
      detail,
      location: whereIs(culprit),
      remedy: 'Correct this patch, or remove it.',
    };
  }

  const finding = describe(snapshot, choice, use, unrated, subjectOf(placed));
  const { directory = DEFAULT_FLEX_VOLUME_DIR } = use;
  if (
    placed.isStored &&
    desired.flexVolumeDir === undefined &&
    directory !== DEFAULT_FLEX_VOLUME_DIR &&
    isForOtherNodes(host, directory)
  ) {
    const remedy =
      'Other nodes may rely on the stored value, so it stays. To change it for all of them, run `kubeadm-patcher repair --flex-volume-dir DIR`.';
    return { ...finding, severity: 'at-risk', remedy };
  }
  if (patchedUse && !patchedFinding) {
    const message = `only the patches directory fixes ${CONTROLLER_MANAGER}, and kubeadm does not remember it at an upgrade`;
    return { ...finding, severity: present ? 'at-risk' : 'warning', message };
  }
  const losesMount = present?.serving !== undefined && !use.serving;
  const lost =
    present?.directory !== undefined && present.directory !== directory && works(host, present.directory);
  return {
    ...finding,
    severity: unrated.stopsPod || losesMount || choice.hasDrivers ? 'at-risk' : 'warning',
    detail: [
      finding.detail,
      lost
        ? `The manifest's ${isNamedByFlag(present) ? `--${FLEX_VOLUME_FLAG}` : 'hostPath'}, ${present.directory ?? ''}, will be lost.`
        : undefined,
    ]
      .filter(Boolean)
      .join(' '),
  };
}

function isNamedByFlag({ flag, containerPath, directory }: FlexVolumeUse): boolean {
  return flag !== undefined && containerPath === directory;
}

function isForOtherNodes(host: Host, directory: string): boolean {
  return directory.startsWith('/') && !works(host, directory);
}

/** The config works, but does not produce what the manifest has now. */
function lostSetting(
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
    remedy: moveTo(snapshot, choice.directory, (directory) => pointAt(use, directory), 'sets the config to'),
  };
}

function undesired(snapshot: Snapshot, placed: Placed, use: FlexVolumeUse): RuleFinding | undefined {
  const desired = snapshot.desired.flexVolumeDir;
  if (desired === undefined || (use.serving && use.directory === desired && flagsAre(use.component, desired)))
    return undefined;
  return {
    severity: 'warning',
    message: `${subjectOf(placed)} does not use ${desired}`,
    location: whereIs(use.flag ?? use.volumes[0] ?? use.component),
    remedy: moveTo(snapshot, desired, (directory) => pointAt(use, directory)),
  };
}

function unratedFindingOf(host: Host, use: FlexVolumeUse): UnratedFinding | undefined {
  const { component, flag, volumes, serving, containerPath, directory } = use;
  for (const volume of volumes) {
    const obstacle = whyUnmountable(host, volume);
    if (obstacle === undefined) continue;
    const isLeftOver = serving && serving !== volume && !volume.isBuiltIn && !whyUnmountable(host, serving);
    const isAbsolute = volume.hostPath.startsWith('/');
    return {
      predicate: `cannot start: its volume ${volume.name} cannot be created`,
      detail: works(host, volume.hostPath) ? obstacle : whyNot(host, volume.hostPath),
      culprit: volume,
      stopsPod: true,
      remedy: isLeftOver
        ? { does: 'removes it, since another volume serves the flag', actions: component.unmount(volume) }
        : isAbsolute
          ? createTarget(host, volume.hostPath)
          : undefined,
    };
  }
  const twin = volumes.find(
    (volume) =>
      volumes.some((other) => other !== volume && other.mountPath === volume.mountPath) && !volume.isBuiltIn,
  );
  if (twin) {
    return {
      predicate: `cannot start: two volumes are mounted at ${twin.mountPath}`,
      culprit: twin,
      stopsPod: true,
    };
  }
  if (directory === undefined) return undefined;
  const culprit = flag ?? volumes[0];
  if (!serving) {
    const detail = `${flag ? `--${FLEX_VOLUME_FLAG}` : 'The default'} is ${containerPath}, which is not mounted in the container.`;
    return { predicate: 'cannot see any FlexVolume drivers', detail, culprit, stopsPod: false };
  }
  if (!works(host, directory)) {
    return {
      predicate: 'cannot see any FlexVolume drivers',
      detail: whyNot(host, directory),
      culprit,
      stopsPod: false,
    };
  }
  if (volumes.some(({ isBuiltIn }) => isBuiltIn) && !flagsAre(component, containerPath)) {
    const detail = 'kubeadm sorts the flags but mounts the last entry, so the two may disagree.';
    return { predicate: `is given --${FLEX_VOLUME_FLAG} more than once`, detail, culprit, stopsPod: false };
  }
  return undefined;
}

function describe(
  snapshot: Snapshot,
  choice: Choice,
  use: FlexVolumeUse,
  unrated: UnratedFinding,
  subject: string,
): Omit<RuleFinding, 'severity'> {
  const { predicate, detail, culprit } = unrated;
  const smaller = snapshot.desired.flexVolumeDir === undefined ? unrated.remedy : undefined;
  const does = choice.directory === use.directory ? 'makes the flag and its volume agree on' : undefined;
  const remedy = smaller ?? moveTo(snapshot, choice.directory, (directory) => pointAt(use, directory), does);
  return { message: `${subject} ${predicate}`, detail, location: whereIs(culprit), remedy };
}

function flagsAre({ flags }: Component, directory: string): boolean {
  const values = flags.all(FLEX_VOLUME_FLAG).map(({ value }) => cleanPath(value));
  return values.length > 0
    ? values.every((value) => value === directory)
    : directory === DEFAULT_FLEX_VOLUME_DIR;
}

/** Flag, mountPath and hostPath, together. */
function pointAt({ component, volumes }: FlexVolumeUse, directory: string): Action[] {
  return [
    ...(flagsAre(component, directory) ? [] : component.flags.set(FLEX_VOLUME_FLAG, directory)),
    ...component.mount(flexVolume(directory), volumes),
  ];
}
