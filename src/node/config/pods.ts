// A container that kubeadm has yet to write, read like one in a manifest and changed through the config.
import type { Json } from '../../data';
import { attempt, PatcherError } from '../../errors';
import type { Action } from '../../finding';
import { flagName } from '../../formats/command-line';
import { entriesOf, itemsOf, rootOf } from '../../formats/field';
import type { Field } from '../../formats/field';
import { prospectiveDocument } from '../../formats/source';
import { CONTROL_PLANE, ETCD } from '../component';
import type { Component, ControlPlaneName } from '../component';
import { readPod } from '../pods/pod';
import { componentField, removeExtra } from '../../kubeadm/api';
import { checkText, editableFlags } from '../../kubeadm/extra-args';
import { entryOf, extraVolumesOf, setExtraVolume } from '../../kubeadm/extra-volumes';
import {
  followsFlag,
  generateFlags,
  generateMounts,
  generatePod,
  hasLocalEtcd,
} from '../../kubeadm/generate';
import type { Generation } from '../../kubeadm/generate';
import { applyPatches } from '../../kubeadm/patches';
import type { Patch } from '../../kubeadm/patches';

export interface GeneratedComponent extends Component {
  name: ControlPlaneName;
  /** The whole pod, after any patches. Throws what kubeadm would fail on. */
  pod(): Field;
  /** Where a part of that pod comes from: a patch, or the config. */
  originOf(part: Field): Field;
  /** The container after the patches, if any apply. It can be read, but not edited. */
  patched: Component | undefined;
}

export function generatedComponents(
  generation: Generation,
  patches: readonly Patch[],
  caveats: readonly Action[],
): GeneratedComponent[] {
  return CONTROL_PLANE.filter((name) => name !== ETCD || hasLocalEtcd(generation.cluster)).map((name) => {
    const component = unpatched(name, generation, caveats);
    const own = patches.filter(({ target }) => target === name);
    const pod = (): Field => {
      component.args.forEach(checkText);
      return detached(
        applyPatches(generatePod(name, generation), name, own, generation.kubeadm),
        component.field,
      );
    };
    const originOf = ({ value }: Field): Field => {
      const sources = [...own.map(({ field }) => field).reverse(), generation.cluster.field];
      return (
        sources.map((source) => search(source, value)).find(Boolean) ?? own.at(-1)?.field ?? component.field
      );
    };
    const result = own.length > 0 ? attempt(() => readPod(pod())) : undefined;
    const container =
      result instanceof PatcherError ? undefined : result?.containers.find((each) => each.name === name);
    return {
      ...component,
      name,
      pod,
      originOf,
      patched: container && traced(container, component, originOf),
    };
  });
}

/** Data that stands in no file, as a field. */
export function detached(data: Json, near: Field): Field {
  return rootOf(prospectiveDocument(near.document.source, data));
}

function unpatched(name: ControlPlaneName, generation: Generation, caveats: readonly Action[]): Component {
  const { cluster, kubeadm } = generation;
  const field = componentField(cluster, name, 'Args');
  const args = generateFlags(name, generation);
  return {
    name,
    field,
    args,
    flags: editableFlags(args, field, cluster.api, caveats),
    mounts: generateMounts(name, generation),
    otherMountPaths: [],
    mount: (volume, replaced = []) => {
      const isReplaced = (entry: Field): boolean =>
        replaced.flatMap(entryOf).some(({ key }) => key === entry.key);
      const entries = extraVolumesOf(cluster, name).flatMap((each) =>
        entryOf(each).filter((entry) => each.name === volume.name || isReplaced(entry)),
      );
      if (entries.length === 0 && followsFlag(name, volume.name, generation)) return [];
      return [...setExtraVolume({ cluster, releases: kubeadm.releases }, name, volume, entries), ...caveats];
    },
    unmount: (mount) => entryOf(mount).flatMap((entry) => [removeExtra(cluster.api, entry), ...caveats]),
  };
}

/** What the patches left alone keeps its place in the config, and the rest is placed in a patch. */
function traced(patched: Component, before: Component, originOf: (part: Field) => Field): Component {
  const args = patched.args.map(
    (flag) =>
      before.args.find(({ name, value }) => name === flag.name && value === flag.value) ?? {
        ...flag,
        field: originOf(flag.field),
      },
  );
  const mounts = patched.mounts.map((mount) => {
    const same = before.mounts.find(
      ({ name, hostPath }) => name === mount.name && hostPath === mount.hostPath,
    );
    return { ...mount, field: same?.field ?? originOf(mount.field), isBuiltIn: same?.isBuiltIn ?? false };
  });
  const all = (name: string): typeof args => args.filter((flag) => flagName(flag.name) === name);
  return { ...patched, field: before.field, args, flags: { ...patched.flags, all }, mounts };
}

function search(field: Field, text: Json | undefined): Field | undefined {
  if (typeof text !== 'string') return undefined;
  if (field.value === text) return field;
  const members = [...itemsOf(field), ...entriesOf(field).map(([, member]) => member)];
  return members.map((member) => search(member, text)).find(Boolean);
}
