// The API, with the kubelet's credentials.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { parse, stringify } from 'yaml';
import { send } from './http';

const KUBECONFIG = '/etc/kubernetes/kubelet.conf';
const BOOTSTRAP_KUBECONFIG = '/etc/kubernetes/bootstrap-kubelet.conf';

/** In place of the TLS bootstrap: a joining control plane has the CA's key. */
export function bootstrap(): void {
  if (existsSync(KUBECONFIG) || !existsSync(BOOTSTRAP_KUBECONFIG)) return;
  const identity = [`--client-name=system:node:${hostname()}`, '--org=system:nodes'];
  const minted = parse(execFileSync('kubeadm', ['kubeconfig', 'user', ...identity], { encoding: 'utf8' }));
  minted.clusters[0].cluster = parse(readFileSync(BOOTSTRAP_KUBECONFIG, 'utf8')).clusters[0].cluster;
  writeFileSync(`${KUBECONFIG}.new`, stringify(minted), { mode: 0o600 });
  renameSync(`${KUBECONFIG}.new`, KUBECONFIG);
}

/** Gives nothing for an object that is not there, and throws on any other failure. */
export async function call<T>(method: string, path: string, body?: object): Promise<T | undefined> {
  const { clusters, users } = parse(readFileSync(KUBECONFIG, 'utf8'));
  const [{ cluster }, { user }] = [clusters[0], users[0]];
  const options = {
    method,
    ca: atob(cluster['certificate-authority-data']),
    cert: atob(user['client-certificate-data']),
    key: atob(user['client-key-data']),
    headers: { 'Content-Type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json' },
  };
  const reply = await send(cluster.server + path, options, body && JSON.stringify(body));
  if (reply.status === 404 && method !== 'POST') return undefined;
  if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.body}`);
  return JSON.parse(reply.body);
}
