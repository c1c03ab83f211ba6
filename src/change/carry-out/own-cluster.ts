// A named kubeconfig may be another cluster's, and nodes of the same name are common.
import { readPublishedCas } from '../../cluster/config-maps';
import { PatcherError, unlessFailed } from '../../errors';
import { bytesOf } from '../../host/view';
import { DEFAULT_PKI } from '../../kubeadm/values';
import { nodeNameOf } from '../../node/snapshot';
import type { Inspection } from '../inspection';
import type { ClusterOptions } from '../options';
import { emptyPlan } from '../plan';

/** A proxy may stand in between, so another CA in the kubeconfig proves nothing. The cluster's own word does. */
export async function refuseForeignCluster(
  inspection: Inspection,
  { kubeconfig }: ClusterOptions,
): Promise<void> {
  const { api, nodes } = inspection.cluster ?? {};
  if (kubeconfig === undefined || !api) return;
  const own = certificatesIn(
    unlessFailed(() => bytesOf(inspection.host, `${DEFAULT_PKI}/ca.crt`))?.toString() ?? '',
  );
  const isOwn = (pem: string): boolean =>
    certificatesIn(pem).some((certificate) => own.includes(certificate));
  if (own.length === 0 || isOwn((await api.authority?.()) ?? '')) return;
  const published = await readPublishedCas(api);
  const name = nodeNameOf(inspection.snapshot(emptyPlan));
  const isListed = nodes?.some((node) => node.name === name) ?? false;
  if (published.length > 0 ? published.some(isOwn) : isListed || !api.authority) return;
  throw new PatcherError(
    'usage',
    `the cluster at ${api.server} is not this node's: it has another CA${isListed ? '' : `, and shows no Node ${name ?? 'of this host'}`}`,
    "Name this node's own cluster with --kubeconfig, or use --offline.",
  );
}

function certificatesIn(pem: string): string[] {
  return pem.replace(/\s/g, '').match(/(?<=BEGINCERTIFICATE-----)[^-]+/g) ?? [];
}
