import { Host, type RunOptions, type Transport, type Usr } from './host';
import type { Result } from './job';
import { openNamespaces } from './namespaces';
import { script, SYSTEM_PATH } from './paths';
import { requireNamespaces } from './requirements';
import { kubernetes } from './tools';

export const ADDRESS = '192.0.2.10';

export interface SandboxOptions {
  /** The release of the kubeadm and kubectl on the PATH. */
  version?: string;
  usr?: Usr;
}

export async function sandboxParts({
  version,
  usr = 'writable',
}: SandboxOptions): Promise<[Transport, Record<string, string>]> {
  requireNamespaces();
  const PATH = `${await kubernetes(version)}:${SYSTEM_PATH}`;
  const unshare = ['unshare', '--mount', '--net', '--pid', '--uts', '--ipc', '--kill-child'];
  const variables = { ADDRESS, USR: usr };
  const namespaces = await openNamespaces([...unshare, 'bash', script('sandbox.sh')], variables);
  return [namespaces, { PATH, HOME: '/run/home' }];
}

/** Private mounts and a private network, with no services. Changes to /etc, /home, /opt, /usr and /var are discarded. */
export async function openSandbox(options: SandboxOptions = {}): Promise<Host> {
  return new Host(...(await sandboxParts(options)));
}

/** Runs one script in a sandbox of its own. */
export async function inMountNamespace(
  script: string,
  options?: SandboxOptions & RunOptions,
): Promise<Result> {
  const sandbox = await openSandbox(options);
  return sandbox.sh(script, options).finally(() => sandbox.destroy());
}
