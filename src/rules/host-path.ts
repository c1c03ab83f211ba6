import { attempt, PatcherError, unlessFailed } from '../errors';
import type { RuleFinding } from '../finding';
import { whereIs } from '../formats/located';
import { holdsPlaceholder } from '../formats/template';
import { probe } from '../host/view';
import { whyUnmountable } from '../kubeadm/volume';
import type { HostMount } from '../kubeadm/volume';
import type { Component } from '../node/component';
import { componentsOf } from '../node/snapshot';
import type { Snapshot } from '../node/snapshot';
import { stopping } from './rule';
import type { Rule } from './rule';

/** It leaves to the `others` the mounts that they judge. */
export const hostPathBeside = (others: readonly Rule[]): Rule => ({
  name: 'host-path',
  summary:
    'Every other mounted hostPath of a static pod exists or can be created, now and when kubeadm next writes the pod.',
  why: 'One hostPath that the kubelet cannot set up keeps the whole pod from starting, and kubeadm only reports a timeout.',
  fix: 'Nothing is changed: only you know what belongs in the volume, and an empty directory in place of a missing disk would do harm.',
  options: [],
  check: (snapshot) => [
    // A profile does not list what a distribution ships.
    ...(snapshot.host.kind === 'profile' ? [] : componentsOf(snapshot)).flatMap((each) => {
      const component = each.patched ?? each;
      return component.mounts
        .filter((mount) => !others.some((rule) => rule.judgesMount?.(mount, component, snapshot.host)))
        .flatMap((mount) => judge(snapshot, component, mount) ?? []);
    }),
    ...(snapshot.node ? [] : installerFindings(snapshot)),
  ],
});

/** Many pods mount the kernel's modules without readOnly, and write nothing there. */
function installerFindings({ host, workloads }: Snapshot): RuleFinding[] {
  return workloads.flatMap(({ label, writablePaths }) =>
    writablePaths.flatMap((hostPath): RuleFinding[] => {
      const { value, isCreated } = hostPath;
      const installs =
        (isCreated && !/\/(modules|src)\b|certs|certificates/.test(value)) ||
        /cni|plugin|\/s?bin\/?$/.test(value);
      const { isWritable = true, reason } =
        (value.startsWith('/') && unlessFailed(() => probe(host, value))) || {};
      // Every running host has these, whatever its image.
      if (/^\/(run|var\/run|sys|proc|dev|tmp)(\/|$)/.test(value)) return [];
      if (!installs || isWritable || holdsPlaceholder(value)) return [];
      return [
        {
          severity: 'warning',
          message: `${label} cannot install anything in ${value}`,
          detail: `${reason ?? ''}.`,
          location: whereIs(hostPath),
          remedy:
            'Point the hostPath at a writable directory, such as one under /var/lib. If it only reads there, mount it read-only.',
        },
      ];
    }),
  );
}

function judge({ host, node }: Snapshot, component: Component, mount: HostMount): RuleFinding | undefined {
  const obstacle = attempt(() => {
    if (!component.isGenerated) return whyUnmountable(host, mount);
    // kubeadm creates its own files, and away from a node nothing shows which others will be there.
    const mayAppear =
      (mount.isBuiltIn === true || !node) && probe(host, mount.hostPath).state === 'creatable';
    return mayAppear || holdsPlaceholder(mount.hostPath) ? undefined : whyUnmountable(host, mount);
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
    severity: stopping(component).severity,
    message: `${component.subject} cannot start: its volume ${mount.name} cannot be mounted`,
    detail: obstacle,
    location,
    remedy: `Provide ${mount.hostPath}, or point the volume at a path that works.`,
  };
}
