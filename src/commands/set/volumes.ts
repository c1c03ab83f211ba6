// The volumes that come and go with a pod's flags.
import { textAt } from '../../data';
import type { Json } from '../../data';
import type { Action } from '../../finding';
import { flagName } from '../../formats/command-line';
import { itemsOf } from '../../formats/field';
import { toOperations } from '../../formats/operations';
import { cleanPath } from '../../host/files';
import type { Host } from '../../host/host';
import { mountHolding } from '../../node/component';
import type { Component, Volume } from '../../node/component';
import { allPathsOf } from '../../node/named-paths';
import { flawsOf } from '../../node/unreachable-paths';
import { volumeFor } from '../../node/volume-for';
import { viewOfData } from '../../settings/drift/pods';
import type { PodView } from '../../settings/drift/pods';
import { usage } from './request';
import type { Request } from './request';

export interface VolumeContext {
  /** The pod before the change, as the node has it and as kubeadm would write it. */
  node: PodView;
  stored: PodView;
  /** The component in the shared configuration. */
  config: Component;
  host: Host;
}

/** `pod` has its new flags already. Gives the names of the mounts that `flags` and the request decide. */
export function withVolumes(
  pod: PodView,
  flags: readonly string[],
  request: Request,
  context: VolumeContext,
): { data: Json; names: string[]; removals: Action[] } {
  const { node, stored, config, host } = context;
  const given = request.volumes.map(({ mountPath }) => mountPath);
  const mounted = withInferred(request.volumes.reduce(withVolume, pod), flags, context);
  const needed = [...mountsNeededBy(mounted, host), ...given];
  const isBuiltIn = (path: string): boolean =>
    config.mounts.some((mount) => mount.isBuiltIn && cleanPath(mount.mountPath) === path);
  const unneeded = [node, stored]
    .flatMap((view) => mountsNeededBy(view, host, flags))
    .filter((path) => !needed.includes(path));
  const own = request.unmounted.find(isBuiltIn);
  if (own !== undefined) throw usage(`kubeadm mounts ${own} by itself`, 'Leave it out of --volume.');
  const dropped = [...unneeded.filter((path) => !isBuiltIn(path)), ...request.unmounted];
  const unmount = (component: Component): Action[] =>
    component.mounts
      .filter(({ mountPath }) => dropped.includes(cleanPath(mountPath)))
      .flatMap((mount) => component.unmount(mount));
  return {
    data: edited(mounted, unmount(mounted.container)).pod.value ?? null,
    names: [...mountsNeededBy(mounted, host, flags), ...given, ...dropped].map((path) => `mount ${path}`),
    removals: unmount(config),
  };
}

/** One at a time, since a file that is mounted may name further files. */
function withInferred(pod: PodView, flags: readonly string[], context: VolumeContext): PodView {
  const { name, container } = pod;
  const flaws = flawsOf(container, name, context.host).filter(
    (flaw) => flaw.kind === 'unmounted' && flags.includes(flaw.named.flag.name),
  );
  // What is written comes first, so that a directory that both share is writable.
  const [flaw] = [
    ...flaws.filter(({ named }) => named.use?.access === 'write'),
    ...flaws.filter(({ named }) => named.use),
  ];
  if (flaw?.kind !== 'unmounted' || !flaw.named.use) return pod;
  const { label, use } = flaw.named;
  const volume = volumeFor(flaw.path, use, container, context.stored.container);
  if (volume) return withInferred(withVolume(pod, volume), flags, context);
  throw usage(
    `no volume can safely be added for ${flaw.path}, which ${label} names`,
    use.role === 'data'
      ? "etcd's data is never moved or guessed. Move it yourself, and name its directory with --volume."
      : 'Put it in a directory of its own, such as /var/log/kubernetes, or name the volume with --volume.',
  );
}

function withVolume(pod: PodView, volume: Volume): PodView {
  const old = pod.container.mounts.find(({ mountPath }) => cleanPath(mountPath) === volume.mountPath);
  const free = old ? edited(pod, pod.container.unmount(old)) : pod;
  return edited(free, free.container.mount({ ...volume, name: old?.name ?? volume.name }));
}

function edited(view: PodView, actions: readonly Action[]): PodView {
  for (const action of actions) if (action.kind === 'refuse') throw action.error;
  const edits = actions.filter((action) => action.kind === 'edit');
  return viewOfData(view, toOperations(view.pod.document.syntax, edits).data);
}

/** The mountPaths that hold what these flags name; or what any flag or variable names. */
function mountsNeededBy({ name, container }: PodView, host: Host, flags?: readonly string[]): string[] {
  const named = allPathsOf(container, name, host)
    .filter(({ flag }) => flags?.includes(flagName(flag.name)) ?? true)
    .map(({ path }) => path);
  const others = [
    ...container.args.map(({ value }) => value),
    ...itemsOf(container.field, 'env').map(({ value }) => textAt(value, 'value') ?? ''),
  ].filter((value) => value.startsWith('/'));
  return [...named, ...(flags ? [] : others)].flatMap((path) => {
    const mount = mountHolding(container.mounts, cleanPath(path));
    return mount ? [cleanPath(mount.mountPath)] : [];
  });
}
