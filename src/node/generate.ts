// The component that kubeadm writes from its inputs, read like the node's own.
import { PatcherError } from '../errors';
import { detached } from '../formats/source';
import { KUBELET } from '../kubeadm/components';
import type { ComponentName, ControlPlaneName } from '../kubeadm/components';
import { generatePod } from '../kubeadm/generate';
import { generateKubeletConfig } from '../kubeadm/generate-kubelet';
import type { KubeadmInputs } from '../kubeadm/inputs';
import { applyPatches } from '../kubeadm/patches';
import type { Component } from './component';
import { kubeletIn } from './kubelet';
import { containerIn, readPod } from './pods/pod';
import type { Pod } from './pods/pod';

/** Throws if kubeadm would fail on a patch. */
export function generate(name: ComponentName, inputs: KubeadmInputs): Component {
  if (name === KUBELET) return kubeletIn(detached(generateKubeletConfig(inputs), inputs.cluster.field));
  const container = containerIn(generateManifest(name, inputs), name);
  if (container) return container;
  throw new PatcherError('syntax', `the patches leave no ${name} container`, 'Correct them.');
}

export function generateManifest(name: ControlPlaneName, inputs: KubeadmInputs): Pod {
  const data = applyPatches(generatePod(name, inputs), name, inputs.patches, inputs.kubeadm);
  return readPod(detached(data, inputs.cluster.field));
}
