// The paths in the flags of a control-plane container, which it reaches through its mounts.
import { unlessFailed } from '../../errors';
import type { RuleFinding } from '../../finding';
import { whereIs } from '../../formats/located';
import { has, isKnownToHave } from '../../host/view';
import { isControlPlaneName } from '../../kubeadm/components';
import { hostPathOf, whyUnmountable } from '../../kubeadm/volume';
import type { Volume } from '../../kubeadm/volume';
import type { Component } from '../../node/component';
import { containerAmong } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { obstaclesOf } from '../../node/unreachable-paths';
import type { PathObstacle } from '../../node/unreachable-paths';
import { volumeFor } from '../../node/volume-for';
import { mount } from '../../settings/desired';
import { write } from '../../settings/write';
import { stopping } from '../rule';
import { CREDENTIAL, isYetToCome } from './credentials';

export function findingsOf(snapshot: Snapshot, component: Component): RuleFinding[] {
  const { name, patched = component } = component;
  if (!isControlPlaneName(name)) return [];
  const isDue = (obstacle: PathObstacle): boolean =>
    obstacle.kind !== 'missing' || !isYetToCome(snapshot, component, obstacle.hostPath);
  const obstacles = obstaclesOf(patched, name, snapshot.node && snapshot.host).filter(isDue);
  const volumes = obstacles.map((obstacle) => volumeFixing(snapshot, component, obstacle));
  return obstacles.map((obstacle, index): RuleFinding => {
    const finding = describe(snapshot, component, obstacle);
    const volume = volumes[index];
    if (!volume) return finding;
    // Several paths may share one volume, which is added once.
    const sharing = volumes.filter((each) => each?.mountPath === volume.mountPath);
    const isReadOnly = sharing.every((each) => each?.isReadOnly);
    const actions = sharing[0] === volume ? write(component, [mount({ ...volume, isReadOnly })]) : [];
    return {
      ...finding,
      remedy: { does: `mounts ${volume.hostPath}${isReadOnly ? ' read-only' : ''}`, actions },
    };
  });
}

function volumeFixing(
  { host, node, pods }: Snapshot,
  component: Component,
  obstacle: PathObstacle,
): Volume | undefined {
  const { use, flag } = obstacle.named;
  // What one node's patch adds does not belong in the configuration that all nodes share.
  const isFromPatch = !component.args.includes(flag);
  if (obstacle.kind !== 'unmounted' || !use || isFromPatch) return undefined;
  const present = component.isGenerated ? containerAmong(pods, component.name) : undefined;
  const volume = volumeFor(obstacle.path, use, component, present);
  // A volume that cannot be mounted would stop a pod that runs without it.
  if (volume && volume.type === 'DirectoryOrCreate' && unlessFailed(() => whyUnmountable(host, volume)))
    return undefined;
  const mustExist = node && use.access === 'read' && (use.kind !== 'socket' || volume?.type === 'Socket');
  return volume && (!mustExist || unlessFailed(() => has(host, hostPathOf(volume, obstacle.path))))
    ? volume
    : undefined;
}

function describe({ host, node }: Snapshot, component: Component, obstacle: PathObstacle): RuleFinding {
  const { path, label, use } = obstacle.named;
  const [subject, location] = [component.subject, whereIs(obstacle.named)];
  const { severity: serious, blocksPod = false } = stopping(component);
  const warning = (message: string, remedy: string): RuleFinding => ({
    severity: 'warning',
    message,
    location,
    remedy,
  });
  const failure = (cause: string, remedy: string): RuleFinding =>
    use?.role === 'optional' || (use?.kind === 'socket' && obstacle.kind === 'missing')
      ? warning(`${subject} cannot open ${path}: ${cause}`, remedy)
      : {
          severity: serious,
          message: `${subject} cannot open ${path}: ${cause}`,
          location,
          remedy,
          blocksPod: blocksPod && !(obstacle.kind === 'missing' && CREDENTIAL.test(path)),
        };
  switch (obstacle.kind) {
    case 'unreadable': {
      const { message, remedy, location: place } = obstacle.error;
      return {
        severity: 'unknown',
        message: `cannot tell what ${path} names: ${message}`,
        location: place,
        remedy,
      };
    }
    case 'read-only':
      return failure(
        `${label} is written, and its mount is read-only`,
        `Make the volume ${obstacle.mount.name} writable.`,
      );
    case 'missing':
      return failure(`the host has no ${obstacle.hostPath}`, `Provide it, or correct ${label}.`);
    case 'directory':
      return failure(
        `the host's ${obstacle.hostPath} is a directory`,
        'A volume of the wrong type may have created it. Put the file in its place.',
      );
    case 'unmounted':
  }
  if (!use)
    return warning(
      `${label} of ${subject} names ${path}, which the host has and the container lacks`,
      'If the flag means that path, mount it.',
    );
  if (use.role === 'log')
    return warning(
      `${subject} loses ${path} with its container: no volume holds it`,
      `Point ${label} into a directory of its own, and mount that.`,
    );
  if (use.role === 'data') {
    const remedy = `Take a snapshot with \`etcdctl snapshot save\` if it runs. Then mount the directory that holds the data at ${path}.`;
    return {
      severity: serious,
      message: `${subject} loses its data with its container: no volume holds ${path}`,
      location,
      remedy,
    };
  }
  if (/^["']/.test(obstacle.named.flag.value))
    return failure(`the quotes in ${label} are part of its value`, 'Remove them: no shell reads this line.');
  const isAbsent = node && !isKnownToHave(host, obstacle.path);
  return failure(
    obstacle.path === path ? `${label} is not mounted` : `it leads to ${obstacle.path}, which is not mounted`,
    isAbsent
      ? `The host has no ${obstacle.path} either. Provide it and run \`kubeadm-patcher repair\`, or correct ${label}.`
      : `Mount ${obstacle.path} where ${label} is set.`,
  );
}
