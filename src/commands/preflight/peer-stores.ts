// A control plane that has turned to another store keeps its mirror pods there, so only its API server can show that.
import type { Inspection } from '../../change/inspection';
import type { ClusterOptions } from '../../change/options';
import { ApiError, caught, connect } from '../../cluster/api';
import { readKubeadmConfig } from '../../cluster/state';
import type { Finding } from '../../finding';
import { serverUrl } from '../../host/addresses';
import { whyUnhealthy } from '../../host/health';
import { API_SERVER } from '../../kubeadm/components';
import { nodeFactsOf } from '../../node/config/node-facts';
import { peersOf } from '../../node/peers';
import type { Peer } from '../../node/peers';
import { podOf } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { healthFrom } from './pod-health';
import type { Health } from './pod-health';

export async function healthOfPeers(
  { cluster }: Inspection,
  snapshot: Snapshot,
  { requestTimeout }: ClusterOptions,
): Promise<Health> {
  const peers = snapshot.host.kind === 'live' ? peersOf(snapshot) : undefined;
  const { kubeconfig, kubeadm: own } = cluster ?? {};
  if (!Array.isArray(peers) || kubeconfig === undefined || !own) return healthFrom([]);
  const results = peers
    .filter(({ isControlPlane }) => isControlPlane)
    .map(async (peer): Promise<Finding | string | undefined> => {
      const { name } = peer;
      const server = serverOf(snapshot, peer);
      if (server === undefined) return `the API server on ${name} (its address is not known)`;
      // One that is still starting refuses everyone.
      const unready = await whyUnhealthy(`${server}/readyz`);
      if (unready !== undefined) return `the API server on ${name} (${unready})`;
      const seen = await connect({ kubeconfig, server, requestTimeout })
        .then(readKubeadmConfig)
        .catch(caught);
      // An empty store has no role for us either.
      if (seen instanceof ApiError && seen.status !== 403 && seen.status !== 404)
        return `the API server on ${name} (${seen.message})`;
      if (!(seen instanceof ApiError) && seen.uid === own.uid) return undefined;
      return {
        rule: 'health',
        severity: 'error',
        message: `the API server on ${name} does not show this cluster's objects`,
        detail: seen instanceof ApiError ? seen.message : 'Its kubeadm-config is another object.',
        remedy: `Run \`kubeadm-patcher preflight\` on ${name}, and compare its --etcd-servers and --etcd-prefix with this node's.`,
      };
    });
  return healthFrom(await Promise.all(results));
}

/** Without its mirror pod, it is looked for at its Node's address, on this node's port. */
function serverOf({ host, pods: own }: Snapshot, { pods, address: ofNode }: Peer): string | undefined {
  const { address, port } = podOf(pods, API_SERVER)
    ? nodeFactsOf(host, pods)
    : { address: ofNode, port: nodeFactsOf(host, own).port };
  return address === undefined ? undefined : serverUrl(address, port);
}
