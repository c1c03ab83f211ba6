// kubeadm's patches directory, and what it makes of the files that kubeadm writes.
import { posix } from 'node:path';
import { isObject } from '../data';
import type { Json } from '../data';
import { attempt, PatcherError } from '../errors';
import type { Field } from '../formats/document';
import { rootOf, textOf } from '../formats/field';
import { locationOf, parseDocuments, prospectiveDocument } from '../formats/source';
import { yaml } from '../formats/yaml';
import { unfollowed, walk } from '../host/files';
import type { Host } from '../host/host';
import { hostSource } from '../host/view';
import { isControlPlaneName } from './components';
import type { Kubeadm, Patch } from './inputs';
import { jsonPatch, mergePatch, PatchFailure, strategicMerge } from './patch-types';
import { POD_SHAPE, SCHEMA_RELEASE, withoutUnknownFields, WORKLOAD_SHAPE } from './pod-api/schema';
import type { Shape } from './pod-api/schema';
import { validatePod } from './pod-api/validation';

export const DEFAULT_PATCHES_DIR = '/etc/kubernetes/patches';
export const KUBELET_TARGET = 'kubeletconfiguration';

// The type counts only if its + comes before any dot, and whatever follows the type is ignored.
const FILE_NAME =
  /^(etcd|kube-(?:apiserver|controller-manager|scheduler)|kubeletconfiguration|corednsdeployment|kubeproxydaemonset)[^.+]*(\+(strategic|merge|json)?)?/;

export interface Patches {
  directory: string;
  /** In the order that kubeadm applies them. */
  all: Patch[];
  /** Files that look like patches, and that kubeadm passes over. */
  skipped: string[];
  /** Why kubeadm would fail to read them; or why we did. */
  failure?: PatcherError;
}

/** The directory that a config names for `init`, `join` or `upgrade`. */
export function patchesDirectoryIn(roots: readonly Field[]): string | undefined {
  return roots
    .flatMap((root) => [[], ['apply'], ['node']].map((step) => textOf(root, ...step, 'patches', 'directory')))
    .find(Boolean);
}

export function readPatches(host: Host, directory: string): Patches {
  const result = attempt(() => {
    // kubeadm does not follow a link here.
    if (host.files.entry(unfollowed(host.files, directory))?.kind !== 'directory') {
      const remedy = 'Create it as a directory, not as a link, or name another by its path on the host.';
      throw new PatcherError('usage', 'there is no patches directory here', remedy, { file: directory });
    }
    const paths = walk(host.files, directory);
    return {
      all: paths.flatMap((path) => patchesIn(host, path)),
      skipped: paths.filter((path) => /\/[^./][^/]*\.(ya?ml|json)$/i.test(path) && !isPatchName(path)),
    };
  });
  return result instanceof PatcherError
    ? { directory, all: [], skipped: [], failure: result }
    : { directory, ...result };
}

function isPatchName(path: string): boolean {
  return FILE_NAME.test(posix.basename(path)) && /\.(yaml|json)$/.test(path);
}

function patchesIn(host: Host, path: string): Patch[] {
  const [, target, suffix, type = 'strategic'] = FILE_NAME.exec(posix.basename(path)) ?? [];
  if (target === undefined || !isPatchName(path)) return [];
  if (suffix === '+') {
    const remedy = 'After the + in its name, write strategic, merge or json.';
    throw new PatcherError('syntax', 'this patch is of no known type', remedy, { file: path });
  }
  return parseDocuments(hostSource(host, path, yaml)).map((document) => ({
    target,
    type,
    field: rootOf(document),
  }));
}

/** Throws what kubeadm would fail on. `data` is left as it is. */
export function applyPatches(
  data: Json,
  target: string,
  patches: readonly Patch[],
  { releases }: Kubeadm,
): Json {
  const own = patches.filter((patch) => patch.target === target);
  const result = own.reduce(applyPatch, data);
  const last = own.at(-1);
  if (!last || !isControlPlaneName(target)) return result;
  // kubeadm decodes the result into a Pod before it writes it.
  const pod = rootOf(prospectiveDocument(last.field.document.source, result));
  const failure = validatePod(pod).find(({ kind }) => kind === 'undecodable');
  if (failure) throw cannotApply(last.field, `once it is patched, ${failure.message}`);
  return releases.first <= SCHEMA_RELEASE ? withoutUnknownFields(result, POD_SHAPE) : result;
}

function applyPatch(data: Json, { target, type, field }: Patch): Json {
  const patch = field.value ?? {};
  try {
    if (type === 'json') return jsonPatch(data, patch);
    if (!isObject(patch))
      throw new PatchFailure(`a ${type} patch is a map; for a list of operations, name it +json`);
    if (type === 'merge') return mergePatch(data, patch);
    return strategicMerge(data, patch, shapeOf(target));
  } catch (error) {
    throw error instanceof PatchFailure ? cannotApply(field, error.message) : error;
  }
}

function shapeOf(target: string): Shape | undefined {
  if (target === KUBELET_TARGET) return undefined;
  return isControlPlaneName(target) ? POD_SHAPE : WORKLOAD_SHAPE;
}

function cannotApply(field: Field, cause: string): PatcherError {
  const message = `this patch cannot be applied: ${cause}`;
  return new PatcherError('syntax', message, 'Correct this patch, or remove it.', locationOf(field));
}
