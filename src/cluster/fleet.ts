// The fleet's place in a cluster. All of it is in one namespace, and goes when that does.
import { listAt, textAt, valueAt } from '../data';
import type { Json } from '../data';
import { except, get, listOf } from './api';
import type { Api } from './api';

export const NAMESPACE = 'kubeadm-patcher';
/** Of the DaemonSet, its ServiceAccount, its Role and their binding. */
export const AGENT = 'kubeadm-patcher';
export const LEASES = `/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases`;

export interface Rollout {
  /** Whether a controller manager has looked at the DaemonSet's present version. */
  isObserved: boolean;
  desiredPods: number;
  scheduledPods: number;
  /** The --kubernetes-version that the agents were given. */
  target?: string | undefined;
}

/** Nothing if the fleet is not installed. */
export async function readRollout(api: Api): Promise<Rollout | undefined> {
  const path = `/apis/apps/v1/namespaces/${NAMESPACE}/daemonsets/${AGENT}`;
  const daemonSet = await get(api, path).catch(except(404));
  if (daemonSet === undefined) return undefined;
  const count = (...field: string[]): number => Number(valueAt(daemonSet, field) ?? 0);
  return {
    isObserved: count('status', 'observedGeneration') >= count('metadata', 'generation'),
    desiredPods: count('status', 'desiredNumberScheduled'),
    scheduledPods: count('status', 'currentNumberScheduled'),
    target: listAt(daemonSet, 'spec', 'template', 'spec', 'containers', 0, 'args')
      .map((word) => /^--kubernetes-version=(.*)/.exec(textAt(word) ?? '')?.[1])
      .find(Boolean),
  };
}

/** Each node's name, with its kubelet's version. Asks for a table, whose row is a hundredth of the size of a Node. */
export async function readKubeletVersions(api: Api, labelSelector = ''): Promise<Map<string, string>> {
  const query = new URLSearchParams({ labelSelector, includeObject: 'None' }).toString();
  const headers = { Accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' };
  const rows = await listOf(api, `/api/v1/nodes?${query}`, headers, (page) => {
    const column = listAt(page, 'columnDefinitions').findIndex((each) => textAt(each, 'name') === 'Version');
    return listAt(page, 'rows').map((row): [string, string] => [
      textAt(row, 'cells', 0) ?? '',
      textAt(row, 'cells', column) ?? '',
    ]);
  });
  return new Map(rows);
}

export async function readServerVersion(api: Api): Promise<string | undefined> {
  return textAt(await get(api, '/version'), 'gitVersion');
}

export function createLease(api: Api, metadata: Json, spec: Json): Promise<Json> {
  const body = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata, spec };
  return api.call({ method: 'POST', path: LEASES, body });
}

/** Now, with the six decimals that a Lease demands. */
export function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}
