import { valueAt } from '../../data';
import { flagName } from '../../formats/command-line';
import type { Field } from '../../formats/document';
import { child, itemsOf, textOf } from '../../formats/field';
import { refuseTemplate } from '../../formats/template';
import { CONTROL_PLANE, ETCD, isControlPlaneName } from '../../kubeadm/components';
import { validatePod } from '../../kubeadm/pod-api/validation';
import type { ValidationError } from '../../kubeadm/pod-api/validation/error';
import { versionOfImage } from '../../kubeadm/version';
import type { KubernetesVersion } from '../../kubeadm/version';
import type { HostMount } from '../../kubeadm/volume';
import type { Component } from '../component';
import { commandLineOf, expanded, isProgram } from './command-line';
import type { CommandLine } from './command-line';
import { flagsAmong } from './flag-words';

export interface Pod {
  /** `namespace/name` */
  id: string;
  name: string;
  field: Field;
  containers: Component[];
  isControlPlane: boolean;
  version: KubernetesVersion | undefined;
  /** What the kubelet would reject or ignore. */
  validationErrors(): ValidationError[];
}

export function isPod(root: Field): boolean {
  return textOf(root, 'kind') === 'Pod' && textOf(root, 'apiVersion') === 'v1';
}

export function readPod(root: Field): Pod {
  const name = textOf(root, 'metadata', 'name') ?? '';
  const containers = containersOf(root).map((container) => componentOf(root, container));
  const versioned = containers.find((each) => each.name !== ETCD && isControlPlaneName(each.name));
  let errors: ValidationError[] | undefined;
  return {
    id: `${textOf(root, 'metadata', 'namespace') ?? 'default'}/${name}`,
    name,
    field: root,
    containers,
    isControlPlane: containers.some((each) => isControlPlaneName(each.name)),
    version: versionOfImage(versioned && textOf(versioned.field, 'image')),
    validationErrors: () => (errors ??= validatePod(root)),
  };
}

/** The pod that kubeadm will overwrite: the one of its name, or whatever is in its file. */
export function podOf(pods: readonly Pod[], component: string): Pod | undefined {
  return (
    pods.find(({ id }) => id === `kube-system/${component}`) ??
    pods.find(({ field }) => field.document.source.name.endsWith(`/${component}.yaml`))
  );
}

/** A patch looks like a pod too, but leaves out what it does not change. */
export function isWhole({ containers }: Pod): boolean {
  return containers.some(
    ({ name, field, args }) => isControlPlaneName(name) && textOf(field, 'image') && args.length > 0,
  );
}

export function isRejected(pod: Pod): boolean {
  return pod.validationErrors().some(({ kind }) => kind !== 'unknown-field');
}

export function containerIn(pod: Pod | undefined, name: string): Component | undefined {
  return pod?.containers.find((each) => each.name === name);
}

export function containerAmong(pods: readonly Pod[], name: string): Component | undefined {
  return pods.map((pod) => containerIn(pod, name)).find(Boolean);
}

function componentOf(pod: Field, container: Field): Component {
  const line = commandLineOf(container);
  const { name, program } = identify(container, line);
  const volumes = itemsOf(pod, 'spec', 'volumes');
  const byName = new Map(volumes.toReversed().map((volume) => [textOf(volume, 'name'), volume]));
  const mounts: HostMount[] = [];
  const otherMountPaths: string[] = [];
  for (const mount of itemsOf(container, 'volumeMounts')) {
    const volume = byName.get(textOf(mount, 'name'));
    if (volume && valueAt(volume.value, ['hostPath'])) mounts.push(hostMountOf(volume, mount, line));
    else otherMountPaths.push(textOf(mount, 'mountPath') ?? '');
  }
  if (isControlPlaneName(name)) {
    // In a script, `${NAME}` is the shell's own.
    const words = line.script ? [] : ['command', 'args'].map((key) => child(container, key));
    [child(container, 'image'), ...words, child(container, 'volumeMounts'), ...volumes].forEach(
      refuseTemplate,
    );
  }
  const args = flagsAmong(line.words.slice(program + 1), name);
  return {
    name,
    subject: name,
    isGenerated: false,
    origin: { kind: 'manifest', line, program },
    field: container,
    args,
    uses: (flag) =>
      args
        .filter((each) => flagName(each.name) === flag)
        .map(({ value, field }) => ({ value: expanded(container, value), field })),
    mounts,
    otherMountPaths,
  };
}

/** The program's name, and its position among the words. */
function identify(container: Field, { words }: CommandLine): { name: string; program: number } {
  const hyperkube = words.findIndex((word) => isProgram(word, 'hyperkube'));
  const subcommand = hyperkube < 0 ? undefined : words[hyperkube + 1]?.value.replace(/^(kube-)?/, 'kube-');
  if (subcommand !== undefined) return { name: subcommand, program: hyperkube + 1 };
  for (const [program, word] of words.entries()) {
    const name = CONTROL_PLANE.find((each) => isProgram(word, each));
    // A directory named etcd, say, is not the program.
    if (name && (program === 0 || name !== ETCD)) return { name, program };
  }
  const image = /([^/:@]+?)(?:-(?:amd64|arm64|arm))?(?::[^/]*|@.*)?$/.exec(
    textOf(container, 'image') ?? '',
  )?.[1];
  const name = CONTROL_PLANE.find((each) => each === image) ?? textOf(container, 'name') ?? '';
  return { name, program: itemsOf(container, 'command').length > 0 ? 0 : -1 };
}

function hostMountOf(volume: Field, mount: Field, { words }: CommandLine): HostMount {
  const mountPath = textOf(mount, 'mountPath') ?? '';
  return {
    name: textOf(volume, 'name') ?? '',
    hostPath: textOf(volume, 'hostPath', 'path') ?? '',
    mountPath,
    subPath: textOf(mount, 'subPath'),
    holdsNamedFile: namesFileIn(words, mountPath),
    isReadOnly: valueAt(mount.value, ['readOnly']) === true,
    type: textOf(volume, 'hostPath', 'type') ?? '',
    field: child(volume, 'hostPath', 'path'),
    entry: mount,
  };
}

function namesFileIn(words: CommandLine['words'], directory: string): boolean {
  const inside = `=${directory.replace(/\/?$/, '/')}`;
  return words.some(({ value }) => value.includes(inside) && !value.endsWith(inside));
}

export function containersOf(pod: Field): Field[] {
  return [...itemsOf(pod, 'spec', 'containers'), ...itemsOf(pod, 'spec', 'initContainers')];
}
