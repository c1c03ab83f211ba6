import { textAt } from '../data';
import type { Json } from '../data';
import { collect } from './api';
import type { Api } from './api';

/** The copy that a kubelet publishes of one of kubeadm's static pods. */
export interface MirrorPod {
  node: string;
  pod: Json;
}

export function readMirrorPods(api: Api): Promise<MirrorPod[]> {
  return collect(api, '/api/v1/namespaces/kube-system/pods?labelSelector=tier%3Dcontrol-plane', (pod) => {
    const isMirror = textAt(pod, 'metadata', 'annotations', 'kubernetes.io/config.mirror') !== undefined;
    return isMirror ? [{ node: textAt(pod, 'spec', 'nodeName') ?? '', pod }] : [];
  });
}
