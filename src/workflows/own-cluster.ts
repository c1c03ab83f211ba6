import { PatcherError, unlessFailed } from '../errors';
import { bytesOf } from '../model/host-view';
import { DEFAULT_PKI } from '../model/kubeadm/values';
import { nodeNameOf } from '../model/node-name';
import type { Snapshot } from '../model/snapshot';
import type { Inspection } from './inspection';

/** Another CA alone proves nothing, since a proxy may stand in between. Nor does a Node that has yet to register. */
export async function refuseForeignCluster({ cluster }: Inspection, snapshot: Snapshot): Promise<void> {
  const name = nodeNameOf(snapshot);
  if (!cluster?.api?.authority || cluster.nodes?.some((node) => node.name === name)) return;
  const own = certificatesIn(
    unlessFailed(() => bytesOf(snapshot.host, `${DEFAULT_PKI}/ca.crt`))?.toString() ?? '',
  );
  const trusted = certificatesIn(await cluster.api.authority());
  if (own.length === 0 || own.some((certificate) => trusted.includes(certificate))) return;
  throw new PatcherError(
    'usage',
    `the cluster at ${cluster.api.server} is not this node's: it has another CA, and shows no Node ${name ?? 'of this host'}`,
    "Name this node's own cluster with --kubeconfig, or use --offline.",
  );
}

function certificatesIn(pem: string): string[] {
  return pem.replace(/\s/g, '').match(/(?<=BEGINCERTIFICATE-----)[^-]+/g) ?? [];
}
