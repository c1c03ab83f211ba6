// The volumes that come and go with a pod's flags.
import { textAt } from '../../data';
import { flagName } from '../../formats/command-line';
import { itemsOf } from '../../formats/field';
import { cleanPath } from '../../host/files';
import type { Host } from '../../host/host';
import type { ControlPlaneName } from '../../kubeadm/components';
import { mountHolding } from '../../kubeadm/volume';
import type { HostMount, Volume } from '../../kubeadm/volume';
import type { Component } from '../../node/component';
import { allPathsOf } from '../../node/named-paths';
import { obstaclesOf } from '../../node/unreachable-paths';
import { volumeFor } from '../../node/volume-for';
import { mount, noMount } from '../../settings/desired';
import { edited } from '../../settings/write';
import { usage } from './request';
import type { Reconfigured, Request } from './request';

export interface VolumeContext {
  name: ControlPlaneName;
  /** The container before the change: as the node has it, as kubeadm would write it, and in the shared configuration. */
  node: Component;
  stored: Component;
  configured: Component;
  host: Host;
}

/** `container` has its new flags already. Gives the names of the mounts that `flags` and the request decide. */
export function withVolumes(
  container: Component,
  flags: readonly string[],
  request: Request,
  context: VolumeContext,
): Omit<Reconfigured, 'warnings'> {
  const { node, stored, configured } = context;
  const given = request.volumes.map(({ mountPath }) => mountPath);
  const mounted = withInferred(request.volumes.reduce(withVolume, container), flags, context);
  const needed = [...mountsNeededBy(mounted, context), ...given];
  const isBuiltIn = (path: string): boolean => mountsAt(configured, [path]).some((each) => each.isBuiltIn);
  const unneeded = [node, stored]
    .flatMap((each) => mountsNeededBy(each, context, flags))
    .filter((path) => !needed.includes(path));
  const own = request.unmounted.find(isBuiltIn);
  if (own !== undefined) throw usage(`kubeadm mounts ${own} by itself`, 'Leave it out of --volume.');
  const dropped = [...unneeded.filter((path) => !isBuiltIn(path)), ...request.unmounted];
  return {
    desired: edited(mounted, mountsAt(mounted, dropped).map(noMount)),
    names: new Set(
      [...mountsNeededBy(mounted, context, flags), ...given, ...dropped].map((path) => `mount ${path}`),
    ),
    removals: mountsAt(configured, dropped).map(noMount),
  };
}

function mountsAt({ mounts }: Component, paths: readonly string[]): HostMount[] {
  return mounts.filter(({ mountPath }) => paths.includes(cleanPath(mountPath)));
}

/** One at a time, since a file that is mounted may name further files. `how` tells the operator to name a volume. */
export function withInferred(
  container: Component,
  flags: readonly string[],
  context: Pick<VolumeContext, 'name' | 'host' | 'stored'>,
  how = 'with --volume',
): Component {
  const { name, host, stored } = context;
  const obstacles = obstaclesOf(container, name, host).filter(
    (obstacle) => obstacle.kind === 'unmounted' && flags.includes(obstacle.named.flag.name),
  );
  // What is written comes first, so that a directory that both share is writable.
  const [obstacle] = [
    ...obstacles.filter(({ named }) => named.use?.access === 'write'),
    ...obstacles.filter(({ named }) => named.use),
  ];
  if (obstacle?.kind !== 'unmounted' || !obstacle.named.use) return container;
  const { label, use } = obstacle.named;
  const volume = volumeFor(obstacle.path, use, container, stored);
  if (volume) return withInferred(withVolume(container, volume), flags, context, how);
  throw usage(
    `no volume can safely be added for ${obstacle.path}, which ${label} names`,
    use.role === 'data'
      ? `etcd's data is never moved or guessed. Move it yourself, and name its directory ${how}.`
      : `Put it in a directory of its own, such as /var/log/kubernetes, or name the volume ${how}.`,
  );
}

function withVolume(container: Component, volume: Volume): Component {
  const old = mountsAt(container, [volume.mountPath]).slice(0, 1);
  return edited(edited(container, old.map(noMount)), [
    mount({ ...volume, name: old[0]?.name ?? volume.name }),
  ]);
}

/** The mountPaths that hold what these flags name; or what any flag or variable names. */
function mountsNeededBy(
  container: Component,
  { name, host }: VolumeContext,
  flags?: readonly string[],
): string[] {
  const named = allPathsOf(container, name, host)
    .filter(({ flag }) => flags?.includes(flagName(flag.name)) ?? true)
    .map(({ path }) => path);
  const others = [
    ...container.args.map(({ value }) => value),
    ...itemsOf(container.field, 'env').map(({ value }) => textAt(value, 'value') ?? ''),
  ].filter((value) => value.startsWith('/'));
  return [...named, ...(flags ? [] : others)].flatMap((path) => {
    const holder = mountHolding(container.mounts, cleanPath(path));
    return holder ? [cleanPath(holder.mountPath)] : [];
  });
}
