// The control plane's containers as a config describes them: each flag and mount has its place in the config or a patch.
import type { Json } from '../../data';
import { unlessFailed } from '../../errors';
import type { Action } from '../../finding';
import { flagName } from '../../formats/command-line';
import type { Field } from '../../formats/document';
import { entriesOf, itemsOf } from '../../formats/field';
import { componentField } from '../../kubeadm/api';
import type { ControlPlaneName, Flag } from '../../kubeadm/components';
import { checkText } from '../../kubeadm/extra-args';
import { generateFlags, generateMounts, podNamesIn } from '../../kubeadm/generate';
import { unpatched } from '../../kubeadm/inputs';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import { componentWith } from '../component';
import type { Component, ConfigOrigin } from '../component';
import { generateManifest } from '../generate';
import { containerIn } from '../pods/pod';
import type { Pod } from '../pods/pod';

export function configuredPods(inputs: KubeadmInputs, caveats: readonly Action[]): Component[] {
  const { cluster, kubeadm, patches } = inputs;
  return podNamesIn(cluster).map((name) => {
    const field = componentField(cluster, name, 'Args');
    const origin: ConfigOrigin = {
      kind: 'kubeadm-config',
      releases: kubeadm.releases,
      extraArgs: { field, api: cluster.api },
      inputs: unpatched(inputs),
      caveats,
    };
    const subject = `the ${name} that kubeadm will write`;
    const component = {
      ...configuredComponent(generateFlags(name, inputs), { name, subject, origin, field }),
      mounts: generateMounts(name, inputs),
    };
    const result =
      patches.some(({ target }) => target === name) && unlessFailed(() => checkedManifest(name, inputs));
    const container = result && containerIn(result, name);
    return container
      ? {
          ...component,
          patched: traced(container, { ...component, origin: { ...origin, inputs } }, (part) =>
            originOf(name, inputs, part),
          ),
        }
      : component;
  });
}

export function configuredComponent(
  args: Flag[],
  rest: Pick<Component, 'name' | 'subject' | 'origin' | 'field'>,
): Component {
  const component = componentWith(args, { ...rest, isGenerated: true });
  return { ...component, uses: (flag) => args.filter(({ name }) => flagName(name) === flag).map(checkText) };
}

/** Throws whatever kubeadm would fail on, in the config or in a patch. */
export function checkedManifest(name: ControlPlaneName, inputs: KubeadmInputs): Pod {
  generateFlags(name, inputs).forEach(checkText);
  return generateManifest(name, inputs);
}

/** Where a part of a generated pod comes from: a patch, or the config. */
export function originOf(
  name: ControlPlaneName,
  { cluster, patches }: KubeadmInputs,
  { value }: Field,
): Field {
  const own = patches.flatMap(({ target, field }) => (target === name ? [field] : [])).reverse();
  const found = [...own, cluster.field].map((source) => search(source, value)).find(Boolean);
  return found ?? own[0] ?? componentField(cluster, name, 'Args');
}

/** What the patches left alone keeps its place in the config, and the rest is placed in a patch. */
function traced(patched: Component, before: Component, placeOf: (part: Field) => Field): Component {
  const args = patched.args.map(
    (flag) =>
      before.args.find(({ name, value }) => name === flag.name && value === flag.value) ?? {
        ...flag,
        field: placeOf(flag.field),
      },
  );
  const mounts = patched.mounts.map((mount) => {
    const same = before.mounts.find(
      ({ name, hostPath }) => name === mount.name && hostPath === mount.hostPath,
    );
    return {
      ...mount,
      field: same?.field ?? placeOf(mount.field),
      entry: same?.entry,
      isBuiltIn: same?.isBuiltIn ?? false,
    };
  });
  const { name, subject, origin, field } = before;
  const { otherMountPaths } = patched;
  return {
    ...componentWith(args, { name, subject, origin, field, isGenerated: true }),
    mounts,
    otherMountPaths,
  };
}

function search(field: Field, text: Json | undefined): Field | undefined {
  if (typeof text !== 'string') return undefined;
  if (field.value === text) return field;
  const members = [...itemsOf(field), ...entriesOf(field).map(([, member]) => member)];
  return members.map((member) => search(member, text)).find(Boolean);
}
