// What our model says that kubeadm writes, as plain data.
import { rootOf } from '../../src/formats/field';
import { detached, parseDocuments } from '../../src/formats/source';
import { openHost } from '../../src/host/open';
import type { ControlPlaneName } from '../../src/kubeadm/components';
import { readKubeadmConfig } from '../../src/node/config';
import { generatePod } from '../../src/kubeadm/generate';
import { generateKubeletConfig } from '../../src/kubeadm/generate-kubelet';
import type { NodeFacts } from '../../src/kubeadm/inputs';
import { applyPatches } from '../../src/kubeadm/patches';
import { only } from '../../src/kubeadm/version';
import { ownSource } from '../../src/host/named-file';

export const PODS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;
/** What kubeadm puts in instance-config.yaml, for the CRI socket that every config here names. */
export const INSTANCE = { containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock' };

/** `root` holds the node's directories, and the patches that the config names. `minor` is kubeadm's own, if not the config's. */
export function modelOf(text: string, root: string, facts: Partial<NodeFacts> = {}, minor?: number) {
  const roots = parseDocuments(ownSource('config.yaml', text)).map(rootOf);
  const config = readKubeadmConfig(roots, { host: openHost({ root }), version: undefined });
  if (!config?.inputs) throw new Error('this config sets up no control plane');
  if (config.patches?.failure) throw config.patches.failure;
  const kubeadm = { ...config.inputs.kubeadm, ...(minor !== undefined && { releases: only(minor) }) };
  const inputs = { ...config.inputs, kubeadm, facts: { ...config.inputs.facts, ...facts } };
  const patches = config.patches?.all ?? [];
  return {
    names: config.components.map(({ name }) => name),
    pod: (name: ControlPlaneName) => applyPatches(generatePod(name, inputs), name, patches, inputs.kubeadm),
    kubelet: () => generateKubeletConfig({ ...inputs, instance: detached(INSTANCE, config.field) }),
  };
}
