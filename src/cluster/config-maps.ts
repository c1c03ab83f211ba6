import { textAt } from '../data';
import { ApiError, except, get } from './api';
import type { Api } from './api';

const CLUSTER_INFO = '/api/v1/namespaces/kube-public/configmaps/cluster-info';

/** One key of a ConfigMap in kube-system. */
export interface StoredText {
  name: string;
  key: string;
  text: string;
  resourceVersion: string;
  /** Another cluster's ConfigMap of the same name has another. */
  uid?: string | undefined;
}

/** For messages. */
export function storedName({ name, key }: Pick<StoredText, 'name' | 'key'>): string {
  return `configmap/${name}[${key}]`;
}

function pathOf(name: string): string {
  return `/api/v1/namespaces/kube-system/configmaps/${encodeURIComponent(name)}`;
}

/** Reads the first of `keys` that the ConfigMap has. */
export async function readStored(api: Api, name: string, keys: readonly string[]): Promise<StoredText> {
  const configMap = await get(api, pathOf(name)).catch((error: unknown) => {
    if (!(error instanceof ApiError) || error.status !== 404) throw error;
    const remedy =
      'If `kubeadm init` failed, finish it with `kubeadm-patcher post-init --config FILE --resume`.';
    throw new ApiError(404, `the ConfigMap kube-system/${name} does not exist`, remedy);
  });
  const resourceVersion = textAt(configMap, 'metadata', 'resourceVersion') ?? '';
  for (const key of keys) {
    const text = textAt(configMap, 'data', key);
    if (text !== undefined)
      return { name, key, text, resourceVersion, uid: textAt(configMap, 'metadata', 'uid') };
  }
  const remedy = 'Restore it with `kubeadm init phase upload-config all --config FILE`.';
  throw new ApiError(200, `the ConfigMap kube-system/${name} has no key ${keys.join(' or ')}`, remedy);
}

/**
 * Fails with 409 if anyone has written the ConfigMap since it was read. kubeadm's hash annotation is left stale
 * on purpose: a matching one would let kubeadm discard the kubelet's configuration as its own.
 */
export async function writeStored(api: Api, { name, key, text, resourceVersion }: StoredText): Promise<void> {
  const body = { metadata: { resourceVersion }, data: { [key]: text } };
  await api.call({ method: 'PATCH', path: pathOf(name), body });
}

/** A node that joins by token needs it. `kubeadm init` makes it in its bootstrap-token phase. */
export async function hasClusterInfo(api: Api): Promise<boolean> {
  return (await get(api, CLUSTER_INFO).catch(except(404))) !== undefined;
}

/** The CAs that the cluster calls its own, as PEM. Those that cannot be read are left out. */
export async function readPublishedCas(api: Api): Promise<string[]> {
  const [root, info] = await Promise.all(
    [pathOf('kube-root-ca.crt'), CLUSTER_INFO].map((path) => get(api, path).catch(except(403, 404))),
  );
  const encoded = /certificate-authority-data: *(\S+)/.exec(textAt(info, 'data', 'kubeconfig') ?? '')?.[1];
  return [textAt(root, 'data', 'ca.crt') ?? '', Buffer.from(encoded ?? '', 'base64').toString()].filter(
    Boolean,
  );
}
