// Everything that kubeadm makes a node's files from.
import type { Action } from '../finding';
import type { Field } from '../formats/document';
import { editedCopy } from '../formats/operations';
import type { Section } from './api';
import { only } from './version';
import type { Releases } from './version';

export interface KubeadmInputs {
  kubeadm: Kubeadm;
  cluster: Section;
  facts: NodeFacts;
  /** kubelet-config, or a config's KubeletConfiguration. */
  kubelet?: Field | undefined;
  patches: readonly Patch[];
  /** What is laid over the kubelet's config for this node alone. */
  instance?: Field | undefined;
}

/** The kubeadm that writes. */
export interface Kubeadm {
  /** One release; or, if it is not known which, all that are possible. */
  releases: Releases;
  /** The tag of the three Kubernetes images. */
  version: string | undefined;
}

/** What kubeadm takes from the node rather than from its stored configuration. */
export interface NodeFacts {
  name: string;
  address: string;
  port: number;
  hasDirectory(path: string): boolean;
  /** The CA's key is kept elsewhere, so the controller manager signs nothing. */
  hasExternalCa: boolean;
  /** The flags and fields of the pod, which show whether its kubeadm had a backported default. */
  shown?: readonly string[];
  etcdTag?: string | undefined;
}

export interface Patch {
  target: string;
  type: string;
  field: Field;
}

export function unpatched(inputs: KubeadmInputs): KubeadmInputs {
  return { ...inputs, patches: [] };
}

/** `actions` are edits of the ClusterConfiguration. */
export function withEdits(inputs: KubeadmInputs, actions: readonly Action[]): KubeadmInputs {
  return { ...inputs, cluster: { ...inputs.cluster, field: editedCopy(inputs.cluster.field, actions) } };
}

export function byRelease(inputs: KubeadmInputs, minor: number, version = `v1.${minor}.0`): KubeadmInputs {
  const kubeadm = { releases: only(minor), version };
  return { ...inputs, kubeadm, facts: { ...inputs.facts, etcdTag: undefined } };
}
