// The patch files that `adopt` writes. It rewrites them whole, and never touches another.
import { posix } from 'node:path';
import { isSameData } from '../../data';
import type { Action } from '../../finding';
import { insert, remove, set, textOf } from '../../formats/field';
import { renderYaml } from '../../formats/yaml';
import { has } from '../../host/view';
import { KUBELET } from '../../kubeadm/components';
import type { Patch } from '../../kubeadm/inputs';
import { DEFAULT_PATCHES_DIR, KUBELET_TARGET } from '../../kubeadm/patches';
import type { Component } from '../../node/component';
import type { Snapshot } from '../../node/snapshot';
import { SIGNATURE } from '../../signature';
import { textsIn } from '../setting';
import type { DesiredSetting } from '../setting';
import type { PatchSet } from './patches';

// A tilde sorts last, so that these apply after the operator's own; and the strategic one sorts before the other.
const FILES = [
  { type: 'strategic', suffix: '~kubeadm-patcher+strategic.yaml', empty: {} },
  { type: 'json', suffix: '~kubeadm-patcher-flags+json.yaml', empty: [] },
] satisfies object[];

export function isOwnPatch({ field }: Patch): boolean {
  return isOwnPatchFile(field.document.source.name);
}

export function isOwnPatchFile(path: string): boolean {
  return FILES.some(({ suffix }) => path.endsWith(suffix));
}

export function patchesDirectoryOf({ node }: Snapshot): string {
  return node?.patches?.directory ?? DEFAULT_PATCHES_DIR;
}

/** `component` may be an add-on's target. A file that is no longer needed is emptied. They may hold a variable's secret, so they are for root alone. */
export function writePatches(snapshot: Snapshot, component: string, patches: PatchSet): Action[] {
  const target = component === KUBELET ? KUBELET_TARGET : component;
  return FILES.flatMap(({ type, suffix, empty }): Action[] => {
    const path = posix.join(patchesDirectoryOf(snapshot), target + suffix);
    const patch = type === 'json' ? patches.json : patches.strategic;
    if (patch === undefined && !has(snapshot.host, path)) return [];
    const present =
      snapshot.node?.patches?.all.filter(({ field }) => field.document.source.name === path) ?? [];
    if (present.length === 1 && isSameData(present[0]?.field.value, patch)) return [];
    return [{ kind: 'create', path, text: `${SIGNATURE}\n${renderYaml(patch ?? empty)}`, isPrivate: true }];
  });
}

/** One flag of a patch. Only ours can be edited, which has one to an operation. */
export function writeToPatch(patch: Component, { key, value }: DesiredSetting): Action[] {
  const uses = patch.uses(String(key[0]));
  const [text] = textsIn(value);
  if (text === undefined) return uses.flatMap(({ field }) => field.parent ?? []).map(remove);
  const word = `--${String(key[0])}=${text}`;
  const path = textOf(patch.args[0]?.field.parent ?? patch.field, 'path') ?? '';
  return uses.length > 0
    ? uses.map(({ field }) => set(field, word))
    : [insert(patch.field, { op: 'add', path, value: word })];
}
