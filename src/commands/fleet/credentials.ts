// The kubeconfigs of an agent, which sees its host under a root. `scratch` is a private directory in memory.
import { existsSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { ownKubeconfigs } from '../../change/inspection';
import { ApiError, connect } from '../../cluster/api';
import type { Api } from '../../cluster/api';
import { textAt } from '../../data';
import type { Json } from '../../data';
import { PatcherError, unlessFailed } from '../../errors';
import { yaml } from '../../formats/yaml';
import { withPort } from '../../host/addresses';
import type { Host } from '../../host/host';
import { realPathOf } from '../../host/open';
import { firstRoot, hostSource } from '../../host/view';
import { KUBERNETES_DIR } from '../../kubeadm/paths';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const FILE_KEYS = ['certificate-authority', 'client-certificate', 'client-key'];

/** Those that `preflight` would try on the host, in its order. */
export function hostKubeconfigs(host: Host, scratch: string): string[] {
  return ownKubeconfigs(host).map((path) => rebased(host, posix.basename(path), scratch));
}

/** A kubeconfig that names files, as the kubelet's does, is copied with the paths that they have here. */
function rebased(host: Host, name: string, scratch: string): string {
  const data = dataOf(host, name);
  const text = JSON.stringify(data, (key, value: unknown) =>
    FILE_KEYS.includes(key) && typeof value === 'string'
      ? realPathOf(host, posix.resolve(KUBERNETES_DIR, value))
      : value,
  );
  if (text === JSON.stringify(data)) return realPathOf(host, `${KUBERNETES_DIR}/${name}`);
  writeFileSync(join(scratch, name), text, { mode: 0o600 });
  return join(scratch, name);
}

function dataOf(host: Host, name: string): Json | undefined {
  return unlessFailed(() => firstRoot(hostSource(host, `${KUBERNETES_DIR}/${name}`, yaml)))?.value;
}

/**
 * The API as the pod's service account. It tries the kubelet's server, which needs no kube-proxy, and then the
 * Service: whenever one does not answer, the next call goes to the other.
 */
export async function connectAgent(host: Host, scratch: string): Promise<Api> {
  const servers = [textAt(dataOf(host, 'kubelet.conf'), 'clusters', 0, 'cluster', 'server'), serviceUrl()];
  const apis = await Promise.all(
    servers
      .filter((server) => server !== undefined)
      .filter((server) => URL.canParse(server))
      .map((server, index) => connectAs(server, join(scratch, `agent-${index}.conf`))),
  );
  const [first] = apis;
  if (!first || !existsSync(`${SERVICE_ACCOUNT}/token`)) {
    const remedy = 'The agent runs only in the pods of `kubeadm-patcher fleet manifest`.';
    throw new PatcherError('usage', 'there is no service account, or no API server to use it on', remedy);
  }
  let current = first;
  return {
    server: first.server,
    call: (call) => {
      const asked = current;
      return asked.call(call).catch((error: unknown) => {
        if (error instanceof ApiError && error.status === undefined)
          current = apis.find((other) => other !== asked) ?? asked;
        throw error;
      });
    },
  };
}

function serviceUrl(): string | undefined {
  const { KUBERNETES_SERVICE_HOST: address, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  return address && `https://${withPort(address, port)}`;
}

function connectAs(server: string, kubeconfig: string): Promise<Api> {
  // Given in this way, the client reads the token again as the kubelet renews it.
  const user = { 'auth-provider': { name: 'tokenFile', config: { tokenFile: `${SERVICE_ACCOUNT}/token` } } };
  const config = {
    'current-context': 'agent',
    contexts: [{ name: 'agent', context: { cluster: 'own', user: 'agent' } }],
    clusters: [{ name: 'own', cluster: { server, 'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt` } }],
    users: [{ name: 'agent', user }],
  };
  writeFileSync(kubeconfig, JSON.stringify(config));
  return connect({ kubeconfig });
}
