import { attempt, PatcherError } from '../errors';
import type { RuleFinding } from '../finding';
import { isAbsentCaMount } from '../model/ca-directories';
import { whyUnmountable } from '../model/component';
import type { HostMount } from '../model/component';
import { flexVolumeUseOf } from '../model/flex-volume';
import { probe } from '../model/host-view';
import type { Host } from '../model/host-view';
import { whereIs } from '../model/setting';
import { componentsOf, subjectOf } from '../model/snapshot';
import type { Placed } from '../model/snapshot';
import type { Rule } from './rule';

export const hostPath: Rule = {
  name: 'host-path',
  summary: 'Every other mounted hostPath of a static pod exists or can be created.',
  why: 'One hostPath that the kubelet cannot set up keeps the whole pod from starting, and kubeadm only reports a timeout.',
  fix: 'Nothing is changed: only you know what belongs in the volume, and an empty directory in place of a missing disk would do harm.',
  options: [],
  check: (snapshot) =>
    // A profile does not list what a distribution ships.
    snapshot.host.kind === 'profile'
      ? []
      : componentsOf(snapshot).flatMap((placed) => {
          const flexVolumes = flexVolumeUseOf(placed.component)?.volumes ?? [];
          return placed.component.mounts
            .filter((mount) => !mount.isBuiltIn && !flexVolumes.includes(mount))
            .flatMap((mount) => judge(snapshot.host, placed, mount) ?? []);
        }),
};

function judge(host: Host, placed: Placed, mount: HostMount): RuleFinding | undefined {
  const obstacle = attempt(() => {
    // What is merely missing may well be in place by the time that kubeadm runs.
    const isTooEarly = placed.config && probe(host, mount.hostPath).state === 'creatable';
    return isTooEarly || isAbsentCaMount(host, mount) ? undefined : whyUnmountable(host, mount);
  });
  if (obstacle === undefined) return undefined;
  const location = whereIs(mount);
  if (obstacle instanceof PatcherError) {
    const message = `cannot tell whether the volume ${mount.name} works`;
    return {
      severity: 'unknown',
      message,
      detail: `${obstacle.location?.file ?? ''}: ${obstacle.message}`,
      location,
      remedy: obstacle.remedy,
    };
  }
  return {
    severity: placed.config ? 'at-risk' : 'error',
    message: `${subjectOf(placed)} cannot start: its volume ${mount.name} cannot be mounted`,
    detail: obstacle,
    location,
    remedy: `Provide ${mount.hostPath}, or point the volume at a path that works.`,
  };
}
