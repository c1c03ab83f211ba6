// The copies of static pods in the API.
import { hostname } from 'node:os';
import type { V1PodList } from '@kubernetes/client-node';
import { call } from './api';
import type { StaticPod } from './manifests';
import type { PodWorker } from './pod-worker';

const MIRROR = 'kubernetes.io/config.mirror';

export type Phase = 'pending' | 'running' | 'ready';

const podsIn = (namespace: string): string => `/api/v1/namespaces/${namespace}/pods`;

function mirrorOf({ name, namespace, uid, manifest: { metadata, spec } }: StaticPod, nodeUid: string) {
  const annotations = {
    ...metadata?.annotations,
    [MIRROR]: uid,
    'kubernetes.io/config.hash': uid,
    'kubernetes.io/config.seen': new Date().toISOString(),
    'kubernetes.io/config.source': 'file',
  };
  const owner = { apiVersion: 'v1', kind: 'Node', name: hostname(), uid: nodeUid, controller: true };
  const tolerations = [...(spec.tolerations ?? []), { operator: 'Exists', effect: 'NoExecute' }];
  return {
    metadata: { name, namespace, labels: metadata?.labels, annotations, ownerReferences: [owner] },
    spec: { ...spec, nodeName: hostname(), tolerations },
  };
}

function statusOf({ manifest }: StaticPod, phase: Phase, startedAt: Date) {
  const ready = phase === 'ready';
  const state =
    phase === 'pending' ? { waiting: { reason: 'ContainerCreating' } } : { running: { startedAt } };
  return {
    phase: phase === 'pending' ? 'Pending' : 'Running',
    conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }],
    containerStatuses: manifest.spec.containers.map(({ name, image }) => ({ name, image, ready, state })),
  };
}

export async function deleteMirrorPod({ name, namespace }: StaticPod): Promise<void> {
  await call('DELETE', `${podsIn(namespace)}/${name}?gracePeriodSeconds=0`);
}

export async function publishMirrorPod(
  { pod, startedAt }: PodWorker,
  phase: Phase,
  nodeUid: string,
): Promise<void> {
  const path = `${podsIn(pod.namespace)}/${pod.name}`;
  // A node may list its own pods, but not ask for one that is not there.
  const selector = `fieldSelector=spec.nodeName=${hostname()},metadata.name=${pod.name}`;
  const present = (await call<V1PodList>('GET', `${podsIn(pod.namespace)}?${selector}`))?.items[0];
  if (present?.metadata?.annotations?.[MIRROR] !== pod.uid || present.metadata.deletionTimestamp) {
    if (present) await deleteMirrorPod(pod);
    await call('POST', podsIn(pod.namespace), mirrorOf(pod, nodeUid));
  }
  await call('PATCH', `${path}/status`, { status: statusOf(pod, phase, startedAt) });
}
