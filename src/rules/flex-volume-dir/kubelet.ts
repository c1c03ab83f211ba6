import { posix } from 'node:path';
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action, RuleFinding } from '../../finding';
import { whereIs } from '../../formats/located';
import { cleanPath } from '../../host/files';
import type { Host } from '../../host/host';
import { bytesOf, filesBelow, has, isExecutableFile, probe } from '../../host/view';
import { KUBELET } from '../../kubeadm/components';
import { DEFAULT_FLEX_VOLUME_DIR, VOLUME_PLUGIN_DIR as OPTION } from '../../kubeadm/flex-volume';
import { isJoining } from '../../node/component';
import type { Component } from '../../node/component';
import { componentIn } from '../../node/config';
import type { Kubelet } from '../../node/kubelet';
import type { Snapshot } from '../../node/snapshot';
import { cancelledUses } from '../../node/systemd/flags';
import { kubeletsDeciding, optionAtUpgrade, optionOf } from '../../settings/kubelet-options';
import { configure, pin } from '../../settings/write/kubelet-options';
import { createTarget, holdsDrivers, kubeletDirectory, moveTo, whyNot, works } from './choice';
import type { Choice } from './choice';

/** kubelet-config, which an upgrade copies over every node's config file. */
interface Shared {
  kubelet: Component;
  directory: string;
  /** Whether a repair on a control plane would set it. */
  willChange: boolean;
  /** The directory that it holds after such a repair. */
  fixed: string;
}

export function kubeletFindings(snapshot: Snapshot, choice: Choice): RuleFinding[] {
  const { desired, node, configs } = snapshot;
  const shared = sharedOf(snapshot, choice);
  const generated = configs.flatMap((config) => kubeletsDeciding(config, OPTION));
  const findings = [
    node?.kubelet?.isConfigured ? localFinding(snapshot, choice, node.kubelet, shared) : undefined,
    shared && sharedFinding(snapshot, choice, shared),
    ...generated.map((each) => generatedFinding(snapshot, choice, each, shared)),
  ];
  return findings.flatMap((finding) =>
    finding ? [{ ...finding, isRequested: desired.flexVolumeDir !== undefined }] : [],
  );
}

/** The directory that this node's kubelet has from its config file alone. */
function ownDirectory(snapshot: Snapshot): string | undefined {
  const { own } = optionAtUpgrade(snapshot, OPTION);
  return own === DEFAULT_FLEX_VOLUME_DIR ? undefined : own;
}

function sharedOf(snapshot: Snapshot, { directory: chosen }: Choice): Shared | undefined {
  const { host, desired, cluster, node } = snapshot;
  const isReadByKubelet =
    (node?.kubelet?.release ?? cluster?.config?.releases.last ?? Infinity) >= OPTION.since;
  const kubelet = cluster?.config && componentIn(cluster.config, KUBELET);
  if (!kubelet || !isReadByKubelet) return undefined;
  const directory = kubeletDirectory(kubelet);
  const isLacking =
    directory === DEFAULT_FLEX_VOLUME_DIR &&
    (!works(host, directory) || ownDirectory(snapshot) !== undefined);
  const mayChange = desired.flexVolumeDir !== undefined || (isLacking && !cluster.isMixed);
  const fixed = mayChange ? (chosen ?? directory) : directory;
  return { kubelet, directory, willChange: fixed !== directory, fixed };
}

function localFinding(
  snapshot: Snapshot,
  choice: Choice,
  kubelet: Kubelet,
  shared: Shared | undefined,
): RuleFinding | undefined {
  const { host, desired } = snapshot;
  const setting = optionOf(kubelet, OPTION);
  const [current, location] = [kubeletDirectory(kubelet), whereIs(setting)];
  const { isRegenerated, override } = optionAtUpgrade(snapshot, OPTION);
  const afterUpgrade = override?.value ?? shared?.fixed;
  const needsPin = (directory: string): boolean =>
    afterUpgrade !== undefined &&
    afterUpgrade !== directory &&
    (!works(host, afterUpgrade) || holdsDrivers(host, directory) || afterUpgrade === DEFAULT_FLEX_VOLUME_DIR);
  const [cancelled] = cancelledUses(kubelet.service, OPTION.flag).filter(
    ({ value }) => cleanPath(value) !== current,
  );
  const setTo = (directory: string): Action[] => [
    ...copyDrivers(host, current, directory),
    ...(needsPin(directory) || cancelled ? pin : configure)(kubelet, OPTION, directory),
  ];

  const severity = choice.hasDrivers ? 'error' : 'warning';
  const target = desired.flexVolumeDir ?? (works(host, current) ? current : choice.directory);
  if (target !== current) {
    const remedy = moveTo(snapshot, target, setTo);
    if (works(host, current))
      return { severity: 'warning', message: `the kubelet does not use ${target ?? ''}`, location, remedy };
    const note = cancelled
      ? ` The flag in ${cancelled.field.document.source.name} has no effect: ${cancelled.reason}.`
      : '';
    return {
      severity,
      message: "the kubelet's plugin directory cannot be created",
      detail: whyNot(host, current) + note,
      location,
      remedy,
    };
  }
  const creation = createTarget(host, current);
  if (creation) {
    const detail = `${probe(host, current).reason ?? ''}.`;
    return {
      severity,
      message: "the kubelet's plugin directory is a dangling link",
      detail,
      location,
      remedy: creation,
    };
  }
  const replacement = `an upgrade will replace the kubelet's ${OPTION.field}, ${current}, with ${override ? '' : "the cluster's "}${afterUpgrade ?? ''}`;
  if (isRegenerated && needsPin(current)) {
    return {
      severity: 'at-risk',
      message: replacement,
      detail: holdsDrivers(host, current)
        ? "This node's drivers would be left behind."
        : override
          ? `${override.field.document.source.name} sets it, and wins over kubelet-config.`
          : 'kubelet-config is shared with other nodes, so it stays.',
      location,
      remedy: {
        does: `pins this node to ${current} with --${OPTION.flag}`,
        actions: pin(kubelet, OPTION, current),
      },
    };
  }
  if (isRegenerated && setting.value !== undefined && (afterUpgrade ?? current) !== current) {
    const remedy = `No driver is installed, so nothing breaks. To keep the value, give the kubelet --${OPTION.flag}.`;
    return { severity: 'warning', message: replacement, location, remedy };
  }
  return (
    cancelled && {
      severity: 'warning',
      message: `this --${OPTION.flag} never reaches the kubelet: ${cancelled.reason}`,
      location: whereIs(cancelled),
      remedy: `The kubelet uses ${current}. Remove the flag, or run \`kubeadm-patcher repair --flex-volume-dir ${cancelled.value}\`.`,
    }
  );
}

/** Pods that use a driver would fail to mount it from an empty directory. */
function copyDrivers(host: Host, from: string, to: string): Action[] {
  if (!holdsDrivers(host, from)) return [];
  const copies = filesBelow(host, from)
    .map((name) => ({ kind: 'copy', from: posix.join(from, name), to: posix.join(to, name) }) as const)
    .filter((copy) => !has(host, copy.to));
  const runs = (path: string): boolean => isExecutableFile(host, path) && bytesOf(host, path)?.length !== 0;
  // A file of the same name is never overwritten, and would hide the driver.
  const hidden = filesBelow(host, from).find((name) => {
    const target = posix.join(to, name);
    return has(host, target) && runs(posix.join(from, name)) && !runs(target);
  });
  if (hidden !== undefined) {
    const message = `the driver ${hidden} would stop working: ${posix.join(to, hidden)} is empty, or not executable`;
    return refuse(
      new PatcherError('unusable-value', message, `Clear that out of ${to}, or name another directory.`),
    );
  }
  const { isWritable, isExecutable, reason = '' } = probe(host, to);
  if (isExecutable && (isWritable || copies.length === 0)) return copies;
  const message = `the drivers in ${from} would stop working in ${to}: ${reason}`;
  return refuse(new PatcherError('unusable-value', message, 'Name a writable, executable directory.'));
}

function sharedFinding(
  snapshot: Snapshot,
  { directory: chosen }: Choice,
  shared: Shared,
): RuleFinding | undefined {
  const location = whereIs(optionOf(shared.kubelet, OPTION));
  if (!shared.willChange) {
    if (shared.directory === DEFAULT_FLEX_VOLUME_DIR || works(snapshot.host, shared.directory))
      return undefined;
    const remedy =
      'Other nodes may rely on it, so it stays. This node needs its own --volume-plugin-dir, also when it joins again.';
    const detail = whyNot(snapshot.host, shared.directory);
    return {
      severity: 'warning',
      message: `the cluster's ${OPTION.field} does not work on this node`,
      detail,
      location,
      remedy,
    };
  }
  const local = ownDirectory(snapshot);
  const isLost = local !== undefined && local !== shared.directory;
  return {
    severity: isLost ? 'at-risk' : 'warning',
    message: isLost
      ? `the kubelet's ${OPTION.field}, ${local}, will be lost: the next upgrade replaces its file with kubelet-config`
      : `kubelet-config gives ${shared.directory} to every node that joins or is upgraded`,
    location,
    remedy: snapshot.cluster?.isReadOnly
      ? `A kubelet's credentials cannot change it. On a control plane, run \`kubeadm-patcher repair --flex-volume-dir ${chosen ?? ''}\`.`
      : moveTo(
          snapshot,
          chosen,
          (directory) => configure(shared.kubelet, OPTION, directory),
          `sets its ${OPTION.field} to`,
        ),
  };
}

function generatedFinding(
  snapshot: Snapshot,
  choice: Choice,
  kubelet: Component,
  shared: Shared | undefined,
): RuleFinding | undefined {
  const { host, desired } = snapshot;
  const { subject } = kubelet;
  const setting = optionOf(kubelet, OPTION);
  const inherited = isJoining(kubelet) && setting.value === undefined ? shared?.fixed : undefined;
  const directory = inherited ?? kubeletDirectory(kubelet);
  const finding = (severity: RuleFinding['severity'], message: string, detail?: string): RuleFinding => ({
    severity,
    message,
    detail,
    location: whereIs(setting),
    remedy: moveTo(snapshot, choice.directory, (target) => configure(kubelet, OPTION, target), 'gives it'),
  });

  const local = ownDirectory(snapshot);
  if (
    local !== undefined &&
    directory === DEFAULT_FLEX_VOLUME_DIR &&
    choice.directory !== directory &&
    works(host, local)
  ) {
    return finding('at-risk', `${subject} will lose its ${OPTION.field}, ${local}`);
  }
  if (!works(host, directory)) {
    return finding(
      choice.hasDrivers ? 'at-risk' : 'warning',
      `${subject} cannot create its plugin directory`,
      whyNot(host, directory),
    );
  }
  const isUndesired = (desired.flexVolumeDir ?? directory) !== directory;
  return isUndesired ? finding('warning', `${subject} does not use ${choice.directory ?? ''}`) : undefined;
}
