// A control-plane container as kubeadm will write it from a ClusterConfiguration.
import { valueAt } from '../../data';
import type { JsonObject } from '../../data';
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action } from '../../finding';
import { child, insert, itemsOf, remove, set, textOf } from '../../formats/field';
import type { Field } from '../../formats/field';
import { locationOf } from '../../formats/source';
import { CA_CERTS, caVolume, optionalCaDirectories } from '../ca-directories';
import { API_SERVER, CONTROLLER_MANAGER } from '../component';
import type { Component, HostMount, Volume } from '../component';
import { flexVolume } from '../flex-volume';
import { has } from '../host-view';
import type { Host } from '../host-view';
import { DEFAULT_FLEX_VOLUME_DIR, FLEX_VOLUME_FLAG, FLEX_VOLUME_NAME } from '../paths';
import { flagOf } from '../setting';
import type { Setting } from '../setting';
import { allWithin, flexVolumeMount, overlaps } from '../version';
import type { Releases } from '../version';
import { componentPath } from './api';
import type { Section } from './api';
import { extraArgs } from './extra-args';

export interface GenerationContext {
  host: Host;
  releases: Releases;
  /** Warnings that go with any edit. */
  caveats: readonly Action[];
}

export function generatedComponents(cluster: Section, context: GenerationContext): Component[] {
  return [
    generatedComponent(CONTROLLER_MANAGER, 'controllerManager', cluster, context),
    generatedComponent(API_SERVER, 'apiServer', cluster, context),
  ];
}

function generatedComponent(
  name: string,
  key: string,
  cluster: Section,
  context: GenerationContext,
): Component {
  const { host, releases, caveats } = context;
  const args = child(cluster.field, ...componentPath(cluster, key, 'Args'));
  const list = child(cluster.field, ...componentPath(cluster, key, 'Volumes'));
  if (!Array.isArray(list.value ?? [])) throw isNotList(list);
  const flags = extraArgs(args, cluster.api, caveats);
  const entries = new Map(itemsOf(list).map((entry) => [extraVolumeOf(entry, cluster), entry]));
  const builtIn = [
    ...caVolumes(host, releases).map((volume) => ({ ...volume, field: list })),
    ...(name === CONTROLLER_MANAGER ? builtInFlexVolume(flagOf(flags, FLEX_VOLUME_FLAG), args, context) : []),
  ].map((mount) => ({ ...mount, isBuiltIn: true }));
  // An extra volume replaces any earlier one of its name.
  const byName = new Map([...builtIn, ...entries.keys()].map((mount: HostMount) => [mount.name, mount]));

  const mount: Component['mount'] = (volume, replaced = []) => {
    const own = [...entries].filter(([each]) => replaced.includes(each) || each.name === volume.name);
    const [reused, ...surplus] = own.map(([, entry]) => entry).reverse();
    const fields = extraVolumeFields(volume, cluster, releases);
    if (reused) return [...overwrite(reused, fields, volume), ...surplus.map(remove), ...caveats];
    if (volume.name === FLEX_VOLUME_NAME && allWithin(releases, flexVolumeMount.followsFlag)) return [];
    return releases.last < 9 ? refuse(hasNoExtraVolumes(list)) : [insert(list, fields), ...caveats];
  };
  const unmount: Component['unmount'] = (each) => {
    const entry = entries.get(each);
    return entry ? [remove(entry), ...caveats] : [];
  };
  return { name, field: args, flags, mounts: [...byName.values()], mount, unmount };
}

function caVolumes(host: Host, releases: Releases): Volume[] {
  const present = Object.entries(optionalCaDirectories).filter(
    ([path, since]) => overlaps(releases, since) && has(host, path),
  );
  return [CA_CERTS, ...present.map(([path]) => path)].map((path) => caVolume(path));
}

/** Of several possible releases, the one whose mount could stop the pod is assumed. */
function builtInFlexVolume(
  flag: Setting | undefined,
  args: Field,
  { host, releases }: GenerationContext,
): HostMount[] {
  if (overlaps(releases, flexVolumeMount.followsFlag)) {
    return [{ ...flexVolume(flag?.value ?? DEFAULT_FLEX_VOLUME_DIR), field: flag?.field ?? args }];
  }
  const isMounted =
    overlaps(releases, flexVolumeMount.always) ||
    (overlaps(releases, flexVolumeMount.ifPresent) && has(host, DEFAULT_FLEX_VOLUME_DIR));
  return isMounted ? [{ ...flexVolume(DEFAULT_FLEX_VOLUME_DIR), field: args }] : [];
}

function extraVolumeOf(entry: Field, { api }: Section): HostMount {
  const isSet = (key: string): boolean => valueAt(entry.value, [key]) === true;
  return {
    name: textOf(entry, 'name') ?? '',
    hostPath: textOf(entry, 'hostPath') ?? '',
    mountPath: textOf(entry, 'mountPath') ?? '',
    isReadOnly: api.layout === 'flat' ? !isSet('writable') : isSet('readOnly'),
    type: textOf(entry, 'pathType') ?? '',
    field: child(entry, 'hostPath'),
  };
}

function extraVolumeFields(volume: Volume, { api }: Section, releases: Releases): JsonObject {
  const { name, hostPath, mountPath, isReadOnly, type } = volume;
  const isFlat = api.layout === 'flat';
  return {
    name,
    hostPath,
    mountPath,
    ...(isFlat && !isReadOnly && releases.last >= 10 && { writable: true }),
    ...(!isFlat && isReadOnly && { readOnly: true }),
    ...(releases.last >= 11 && { pathType: type }),
  };
}

/** The name is set too: under any other, kubeadm would add its own volume at the same mountPath. */
function overwrite(entry: Field, fields: JsonObject, { isReadOnly }: Volume): Action[] {
  const readOnly = child(entry, 'readOnly');
  return [
    ...Object.entries(fields).map(([key, value]) => set(child(entry, key), value)),
    ...(readOnly.value === true && !isReadOnly ? [set(readOnly, false)] : []),
  ];
}

function hasNoExtraVolumes(field: Field): PatcherError {
  const remedy = 'Run kubeadm through `kubeadm-patcher post-init --`, which fixes the manifest itself.';
  return new PatcherError(
    'unsupported',
    'kubeadm before 1.9 has no setting for volumes',
    remedy,
    locationOf(field),
  );
}

function isNotList(field: Field): PatcherError {
  const message = `kubeadm rejects this: ${String(field.key)} is a list`;
  return new PatcherError('syntax', message, 'Start each volume with a dash.', locationOf(field));
}
