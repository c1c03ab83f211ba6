import { textAt } from '../data';
import type { Json } from '../data';
import { collect } from './api';
import type { Api } from './api';

/** The copies that kubelets publish of kubeadm's static pods, each with its node. */
export function readMirrorPods(api: Api): Promise<{ node: string; pod: Json }[]> {
  return collect(api, '/api/v1/namespaces/kube-system/pods?labelSelector=tier%3Dcontrol-plane', (pod) => {
    const isMirror = textAt(pod, 'metadata', 'annotations', 'kubernetes.io/config.mirror') !== undefined;
    return isMirror ? [{ node: textAt(pod, 'spec', 'nodeName') ?? '', pod }] : [];
  });
}
