// One model of a component, whether it runs now or kubeadm has yet to write it.
import type { Action } from '../finding';
import { flagName } from '../formats/command-line';
import type { Field } from '../formats/document';
import { rootOf, textOf } from '../formats/field';
import type { Located } from '../formats/located';
import { cleanPath } from '../host/files';
import type { Section } from '../kubeadm/api';
import type { Flag } from '../kubeadm/components';
import type { KubeadmInputs } from '../kubeadm/inputs';
import type { Releases } from '../kubeadm/version';
import { hostPathOf, mountHolding } from '../kubeadm/volume';
import type { HostMount } from '../kubeadm/volume';
import type { CommandLine } from './pods/command-line';

/** A container or a kubelet. `settingsOf` gives what it is set to, and `write` changes that. */
export interface Component {
  /** The program that it runs; or else the container's name. */
  name: string;
  /** For messages: "kube-apiserver", or "the kube-apiserver that kubeadm will write". */
  subject: string;
  /** It does not run yet: kubeadm will write it at an init, a join or an upgrade. */
  isGenerated: boolean;
  origin: Origin;
  /** What a finding about all of it points at. */
  field: Field;
  /** Every flag, in order and as it is written. */
  args: Flag[];
  /** The uses of one flag, with the values that the program gets. */
  uses(flag: string): Located[];
  mounts: HostMount[];
  /** Where it has volumes that are not hostPaths. */
  otherMountPaths: string[];
  /** Of a kubelet: its KubeletConfiguration. */
  config?: Field | undefined;
  /** The same after kubeadm's patches, if any apply. */
  patched?: Component | undefined;
}

/** Where its settings are kept. That is for `settings/` to know, and for no rule. */
export type Origin =
  | { kind: 'manifest'; line: CommandLine; /** Its position among the words. */ program: number }
  | { kind: 'unit' }
  | { kind: 'kubelet-config' }
  | { kind: 'patch' }
  | ConfigOrigin;

export interface ConfigOrigin {
  kind: 'kubeadm-config';
  releases: Releases;
  /** Nothing if the config has no place for its flags. */
  extraArgs: Section | undefined;
  /** Nothing unless the config sets up a control plane. */
  inputs: KubeadmInputs | undefined;
  /** Of a kubelet: the command that sets it up. */
  purpose?: 'init' | 'join' | undefined;
  /** Warnings that go with any edit. */
  caveats: readonly Action[];
}

/** One that has flags and no volumes. */
export function componentWith(
  args: Flag[],
  rest: Pick<Component, 'name' | 'subject' | 'isGenerated' | 'origin' | 'field'>,
): Component {
  const uses = (flag: string): Flag[] => args.filter(({ name }) => flagName(name) === flag);
  return { args, uses, mounts: [], otherMountPaths: [], ...rest };
}

/** The use that wins. */
export function flagOf(component: Component, name: string): Located | undefined {
  return component.uses(name).at(-1);
}

/** The pod or the KubeletConfiguration of one that stands in a file, or that `generate` has made. */
export function documentOf({ config, field }: Component): Field {
  return config ?? rootOf(field.document);
}

/** It is generated from the cluster's ConfigMaps, and so stands for every node's. */
export function isStored({ field }: Component): boolean {
  return field.document.source.home.kind === 'configmap';
}

/** Where the host has what a flag names. Nothing if no hostPath brings it. */
export function hostPathIn(
  component: Component,
  flag: string,
): { hostPath: string; mount: HostMount } | undefined {
  const path = cleanPath(flagOf(component, flag)?.value ?? '');
  const mount = path.startsWith('/') ? mountHolding(component.mounts, path) : undefined;
  return mount && { hostPath: hostPathOf(mount, path), mount };
}

/** Of a container in a manifest. */
export function commandLineIn({ origin }: Component): CommandLine | undefined {
  return origin.kind === 'manifest' ? origin.line : undefined;
}

/** A kubelet that takes its KubeletConfiguration from the cluster. */
export function isJoining({ origin }: Component): boolean {
  return origin.kind === 'kubeadm-config' && origin.purpose === 'join';
}

export function imageOf({ field }: Component): string {
  return textOf(field, 'image') ?? '';
}
