// Whose turn it is to change a node. The Lease exists only while it is held, and it is held by a node, not a pod.
//
// It never lapses. A silent holder may still be at work, as when it is restarting the only API server; or the
// repair may have killed it, and would kill the next node too. So only the next pod on the same node takes it over.
import { textAt } from '../data';
import type { Json } from '../data';
import { except, get } from './api';
import type { Api } from './api';
import { createLease, LEASES, microTime, NAMESPACE } from './fleet';

export const REPAIR_LEASE = 'repair';
export const CLEAR_COMMAND = `kubectl --namespace ${NAMESPACE} delete lease ${REPAIR_LEASE}`;

const PATH = `${LEASES}/${REPAIR_LEASE}`;
const RUN = 'kubeadm-patcher/run';
const FAILURE = 'kubeadm-patcher/failure';
const FAILED_NODE = 'kubeadm-patcher/failed-node';

export interface Claimant {
  node: string;
  /** Tells an agent from its predecessor on the node, which may not have ended yet. */
  run: string;
}

export interface RepairLease extends Claimant {
  /** By the holder's clock, in milliseconds. It only tells an operator whether the holder is alive. */
  renewed: number;
  /** Once there is one, nobody takes the Lease or gives it up. */
  failure: { node: string; reason: string } | undefined;
  resourceVersion: string;
}

export async function readRepairLease(api: Api): Promise<RepairLease | undefined> {
  const lease = await get(api, PATH).catch(except(404));
  if (lease === undefined) return undefined;
  const annotation = (key: string): string | undefined => textAt(lease, 'metadata', 'annotations', key);
  const reason = annotation(FAILURE);
  return {
    node: textAt(lease, 'spec', 'holderIdentity') ?? '',
    run: annotation(RUN) ?? '',
    renewed: Date.parse(textAt(lease, 'spec', 'renewTime') ?? ''),
    failure: reason === undefined ? undefined : { node: annotation(FAILED_NODE) ?? '', reason },
    resourceVersion: textAt(lease, 'metadata', 'resourceVersion') ?? '',
  };
}

/** Of any number of claimants that have `seen` the same state, one succeeds. */
export async function acquire(api: Api, by: Claimant, seen: RepairLease | undefined): Promise<boolean> {
  if (seen && (seen.failure || seen.node !== by.node)) return false;
  const annotations = { [RUN]: by.run };
  const spec = { holderIdentity: by.node, renewTime: microTime() };
  const write = seen
    ? patch(api, { metadata: { resourceVersion: seen.resourceVersion, annotations }, spec })
    : createLease(api, { name: REPAIR_LEASE, annotations }, { ...spec, acquireTime: spec.renewTime });
  return (await write.catch(except(404, 409))) !== undefined;
}

export async function renew(api: Api, by: Claimant): Promise<void> {
  const lease = await readRepairLease(api);
  if (lease?.run === by.run) await acquire(api, by, lease);
}

export async function release(api: Api, by: Claimant): Promise<void> {
  const lease = await readRepairLease(api);
  if (lease?.run !== by.run || lease.failure) return;
  const body = { preconditions: { resourceVersion: lease.resourceVersion } };
  await api.call({ method: 'DELETE', path: PATH, body }).catch(except(404));
}

/** A failure stops the fleet even if the Lease has been cleared or has changed hands meanwhile. */
export async function recordFailure(api: Api, { node }: Claimant, reason: string): Promise<void> {
  const metadata = { name: REPAIR_LEASE, annotations: { [FAILURE]: reason, [FAILED_NODE]: node } };
  const marked = await patch(api, { metadata }).catch(except(404));
  if (marked === undefined) await createLease(api, metadata, { holderIdentity: node });
}

function patch(api: Api, body: Json): Promise<Json> {
  return api.call({ method: 'PATCH', path: PATH, body });
}
