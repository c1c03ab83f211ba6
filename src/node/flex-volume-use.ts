// How a controller manager reaches its FlexVolume drivers.
import type { Located } from '../formats/located';
import { cleanPath } from '../host/files';
import { CONTROLLER_MANAGER } from '../kubeadm/components';
import { DEFAULT_FLEX_VOLUME_DIR, FLEX_VOLUME_FLAG, FLEX_VOLUME_NAME } from '../kubeadm/flex-volume';
import { hostPathOf, mountHolding } from '../kubeadm/volume';
import type { HostMount, Volume } from '../kubeadm/volume';
import { isCaDirectory } from './ca-directories';
import { flagOf } from './component';
import type { Component } from './component';
import type { Pod } from './pods/pod';

const USUAL_PATH = /\/(kubelet-plugins\/volume\/exec|volumeplugins|flexvolume)$/;

export interface FlexVolumeUse {
  component: Component;
  flag: Located | undefined;
  /** Where it looks, inside the container. */
  containerPath: string;
  /** The mount that holds that path. */
  serving: HostMount | undefined;
  /** The mounts that are there for the drivers alone, whether or not they serve. The serving one is first. */
  volumes: HostMount[];
  /** The host's directory that it uses, or is meant to. Nothing if it has neither flag nor volume. */
  directory: string | undefined;
}

export function flexVolume(directory: string): Volume {
  return {
    name: FLEX_VOLUME_NAME,
    hostPath: directory,
    mountPath: directory,
    isReadOnly: false,
    type: 'DirectoryOrCreate',
  };
}

/** Nothing for any other component. */
export function flexVolumeUseOf(component: Component): FlexVolumeUse | undefined {
  return component.name === CONTROLLER_MANAGER ? readUse(component) : undefined;
}

/** That of the first controller manager among the pods. */
export function flexVolumeUseIn(pods: readonly Pod[]): FlexVolumeUse | undefined {
  return pods.flatMap(({ containers }) => containers.flatMap((each) => flexVolumeUseOf(each) ?? []))[0];
}

/** The names of the settings that belong to it, or would in kubeadm's own pod. */
export function flexVolumeSettings({ volumes, containerPath, serving }: FlexVolumeUse): string[] {
  const paths = [
    DEFAULT_FLEX_VOLUME_DIR,
    ...(serving ? [] : [containerPath]),
    ...volumes.map(({ mountPath }) => cleanPath(mountPath)),
  ];
  return [`--${FLEX_VOLUME_FLAG}`, ...paths.map((path) => `mount ${path}`)];
}

/**
 * The settings in which a manifest may differ from what kubeadm generates, because the configuration has been given
 * another directory, and the manifest reaches that one in a way of its own or has none to lose.
 */
export function supersededSettings(actual: Component, generated: Component): string[] {
  const [now, next] = [flexVolumeUseOf(actual), flexVolumeUseOf(generated)];
  if (!now || !next?.serving || next.directory === DEFAULT_FLEX_VOLUME_DIR) return [];
  if (!now.serving) return [`mount ${DEFAULT_FLEX_VOLUME_DIR}`];
  return now.directory === next.directory ? [now, next].flatMap(flexVolumeSettings) : [];
}

function readUse(component: Component): FlexVolumeUse {
  const flag = flagOf(component, FLEX_VOLUME_FLAG);
  const containerPath = cleanPath(flag?.value ?? DEFAULT_FLEX_VOLUME_DIR);
  const serving = mountHolding(component.mounts, containerPath);

  const isForDrivers = (path: string, { mountPath, holdsNamedFile }: HostMount): boolean =>
    USUAL_PATH.test(path) ||
    // The flag may name a directory that is mounted for another purpose, and that has to stay.
    (path === containerPath && !holdsNamedFile && !isCaDirectory(mountPath));
  const byPath = component.mounts.filter((mount) =>
    [mount.hostPath, mount.mountPath].some((path) => isForDrivers(cleanPath(path), mount)),
  );
  const found =
    byPath.length > 0 || serving ? byPath : component.mounts.filter(({ name }) => name === FLEX_VOLUME_NAME);
  const volumes = found.toSorted((a, b) => Number(b === serving) - Number(a === serving));

  const meant = flag?.value ?? volumes[0]?.hostPath;
  const directory =
    meant === undefined ? meant : serving ? hostPathOf(serving, containerPath) : cleanPath(meant);
  return { component, flag, containerPath, serving, volumes, directory };
}
