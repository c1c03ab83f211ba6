// Each agent's result is an annotation on a Lease that its pod owns. It is not on the pod itself: whoever may
// patch a pod may change its image, and so one node could run what it likes on all the others.
import { textAt, valueAt } from '../data';
import type { Json } from '../data';
import { collect, except } from './api';
import type { Api } from './api';
import { createLease, LEASES, microTime } from './fleet';

const LABEL = 'kubeadm-patcher/result';
const ANNOTATION = 'kubeadm-patcher/result';

export interface Publisher {
  node: string;
  pod: string;
  podUid: string;
}

export interface Publication {
  node: string;
  /** By the node's clock, in milliseconds like `lifetime`. NaN if it is missing. */
  time: number;
  lifetime: number;
  text: string;
}

export async function publish(api: Api, by: Publisher, text: string, lifetime: number): Promise<void> {
  const metadata = {
    name: by.pod,
    labels: { [LABEL]: '' },
    annotations: { [ANNOTATION]: text },
    ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: by.pod, uid: by.podUid }],
  };
  const spec = {
    holderIdentity: by.node,
    renewTime: microTime(),
    leaseDurationSeconds: Math.ceil(lifetime / 1000),
  };
  const path = `${LEASES}/${by.pod}`;
  const renewed = await api.call({ method: 'PATCH', path, body: { metadata, spec } }).catch(except(404));
  if (renewed === undefined) await createLease(api, metadata, spec);
}

/** The latest of each node, which has two while its pod is being replaced. */
export async function readPublications(api: Api): Promise<Map<string, Publication>> {
  const all = await collect(api, `${LEASES}?labelSelector=${encodeURIComponent(LABEL)}`, publicationIn);
  return new Map(all.sort((a, b) => (a.time || 0) - (b.time || 0)).map((each) => [each.node, each]));
}

function publicationIn(lease: Json): Publication[] {
  const node = textAt(lease, 'spec', 'holderIdentity');
  const time = Date.parse(textAt(lease, 'spec', 'renewTime') ?? '');
  const lifetime = Number(valueAt(lease, ['spec', 'leaseDurationSeconds']) ?? 0) * 1000;
  const text = textAt(lease, 'metadata', 'annotations', ANNOTATION) ?? '';
  return node === undefined ? [] : [{ node, time, lifetime, text }];
}
