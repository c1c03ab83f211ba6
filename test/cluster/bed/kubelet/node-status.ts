// The Node object.
import { hostname } from 'node:os';
import type { V1Node } from '@kubernetes/client-node';
import { call } from './api';
import { nodeAddress } from './container';

/** Registers the node if need be, and says that it is ready. Gives its UID. */
export async function reportNode(version: string): Promise<string> {
  const name = hostname();
  const status = {
    addresses: [
      { type: 'InternalIP', address: nodeAddress() },
      { type: 'Hostname', address: name },
    ],
    conditions: [{ type: 'Ready', status: 'True', reason: 'KubeletReady', lastHeartbeatTime: new Date() }],
    nodeInfo: { kubeletVersion: `v${version}`, operatingSystem: 'linux', architecture: 'amd64' },
  };
  const metadata = { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux' } };
  const node =
    (await call<V1Node>('PATCH', `/api/v1/nodes/${name}/status`, { status })) ??
    (await call<V1Node>('POST', '/api/v1/nodes', { metadata, status }));
  return node?.metadata?.uid ?? '';
}
