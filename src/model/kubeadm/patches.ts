// kubeadm's patches directory, and what it makes of the manifests that kubeadm writes.
import { posix } from 'node:path';
import { isObject, listAt, textAt, toJson, valueAt } from '../../data';
import type { Json, JsonObject } from '../../data';
import { rootOf } from '../../formats/field';
import type { Field } from '../../formats/field';
import { applyInPlace } from '../../formats/json-patch';
import { parseDocuments } from '../../formats/source';
import { yaml } from '../../formats/yaml';
import { walk } from '../../host/files';
import { CONTROLLER_MANAGER } from '../component';
import type { Component, Volume } from '../component';
import { hostSource } from '../host-view';
import type { Host } from '../host-view';
import { FLEX_VOLUME_FLAG } from '../paths';
import { readPod } from '../pods/pod';

const FILE_NAME =
  /^(kube-controller-manager|kubeletconfiguration)[^+]*?(?:\+(strategic|merge|json))?\.(?:yaml|json)$/;
// A strategic merge matches the items of these lists by a key, and replaces every other list whole.
const MERGE_KEYS: Record<string, string | undefined> = {
  containers: 'name',
  volumes: 'name',
  volumeMounts: 'mountPath',
};

export interface Patch {
  target: string;
  type: string;
  field: Field;
}

export function readPatches(host: Host, directory: string): Patch[] {
  // A relative one depends on where kubeadm will be run.
  if (!directory.startsWith('/')) return [];
  return walk(host.files, directory).flatMap((path) => {
    const [, target, type = 'strategic'] = FILE_NAME.exec(posix.basename(path)) ?? [];
    if (target === undefined) return [];
    return parseDocuments(hostSource(host, path, yaml)).map((document) => ({
      target,
      type,
      field: rootOf(document),
    }));
  });
}

/** The patched data, placed in the last patch that applies. Nothing if none does. */
export function patched(data: Json, target: string, patches: readonly Patch[]): Field | undefined {
  const own = patches.filter((patch) => patch.target === target);
  const last = own.at(-1);
  return last && { ...last.field, value: own.reduce(applyPatch, toJson(data)) };
}

/** The controller manager after the patches. It can be read, but not edited. */
export function patchedControllerManager(
  component: Component,
  patches: readonly Patch[],
): Component | undefined {
  const root = patched(generatedPod(component), CONTROLLER_MANAGER, patches);
  return root && readPod(root).containers.find(({ name }) => name === CONTROLLER_MANAGER);
}

function generatedPod({ name, flags, mounts }: Component): Json {
  const fixed = (volume: string, path: string, type: string): Volume => ({
    name: volume,
    hostPath: path,
    mountPath: path,
    isReadOnly: true,
    type,
  });
  // A JSON patch counts positions, so every volume must be there, in kubeadm's order.
  const volumes = [
    ...mounts,
    fixed('k8s-certs', '/etc/kubernetes/pki', 'DirectoryOrCreate'),
    fixed('kubeconfig', '/etc/kubernetes/controller-manager.conf', 'FileOrCreate'),
  ].sort((a, b) => (a.name < b.name ? -1 : 1));
  const command = [name, ...flags.all(FLEX_VOLUME_FLAG).map(({ value }) => `--${FLEX_VOLUME_FLAG}=${value}`)];
  const volumeMounts = volumes.map((volume) => ({ mountPath: volume.mountPath, name: volume.name }));
  return {
    spec: {
      containers: [{ name, command, volumeMounts }],
      volumes: volumes.map((volume) => ({
        hostPath: { path: volume.hostPath, type: volume.type },
        name: volume.name,
      })),
    },
  };
}

function applyPatch(data: Json, { type, field }: Patch): Json {
  if (type !== 'json') return merge(data, field.value ?? {}, type === 'strategic');
  for (const operation of listAt(field.value)) {
    const [op, value] = [textAt(operation, 'op'), valueAt(operation, ['value']) ?? null];
    const path = textAt(operation, 'path') ?? '';
    try {
      // The generated pod holds only the flags that matter, so a position among them means nothing.
      if (/\/command\/\d+$/.test(path))
        applyInPlace(data, { op: 'add', path: path.replace(/\d+$/, '-'), value: value ?? '' });
      else if (op === 'add' || op === 'replace') applyInPlace(data, { op, path, value });
      else if (op === 'remove') applyInPlace(data, { op, path });
    } catch {
      // It addresses a part of the pod that we do not generate.
    }
  }
  return data;
}

function merge(base: Json | undefined, patch: Json, isStrategic: boolean): Json {
  if (!isObject(patch)) return patch;
  const merged: JsonObject = isObject(base) && patch.$patch !== 'replace' ? { ...base } : {};
  for (const [key, value] of Object.entries(patch)) {
    const mergeKey = isStrategic ? MERGE_KEYS[key] : undefined;
    merged[key] =
      typeof mergeKey === 'string' && Array.isArray(value)
        ? mergeList(listAt(merged, key), value, mergeKey)
        : merge(merged[key], value, isStrategic);
  }
  return merged;
}

function mergeList(base: Json[], patch: Json[], key: string): Json[] {
  const isDirective = (item: Json): boolean => textAt(item, key) === undefined;
  const isReplaced = patch.some((item) => isDirective(item) && textAt(item, '$patch') === 'replace');
  const items = new Map((isReplaced ? [] : base).map((item) => [textAt(item, key), item]));
  for (const item of patch.filter((each) => !isDirective(each))) {
    const id = textAt(item, key);
    if (textAt(item, '$patch') === 'delete') items.delete(id);
    else items.set(id, merge(items.get(id), item, true));
  }
  return [...items.values()];
}
