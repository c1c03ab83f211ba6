import { tmpdir } from 'node:os';
import { Host, type RunOptions, type Usr } from './host';
import type { Result } from './job';
import { openNamespaces, type Namespaces } from './namespaces';
import { CACHE, script, SYSTEM_PATH } from './paths';
import { requireNamespaces } from './requirements';
import { kubernetes } from './tools';

export const ADDRESS = '192.0.2.10';

export interface SandboxOptions {
  /** The release of the kubeadm and kubectl on the PATH. */
  version?: string;
  usr?: Usr;
  /** A `disk` is an ext4 image in the sandbox's memory, so its files look persistent. /disk is plain ext4. */
  storage?: 'memory' | 'disk';
}

export async function sandboxParts(
  { version, usr = 'writable', storage = 'memory' }: SandboxOptions,
  { name, address } = { name: 'node1', address: ADDRESS },
): Promise<[Namespaces, Record<string, string>]> {
  requireNamespaces();
  const PATH = `/opt/bin:${await kubernetes(version)}:${SYSTEM_PATH}`;
  const unshare = ['unshare', '--mount', '--net', '--pid', '--uts', '--ipc', '--kill-child'];
  const namespaces = await openNamespaces([...unshare, 'bash', script('sandbox.sh')], {
    NAME: name,
    ADDRESS: address,
    USR: usr,
    STORAGE: storage,
    SIZE: '2G',
    CACHE,
    TEMPORARY: tmpdir(),
  });
  return [namespaces, { PATH, HOME: '/run/home' }];
}

/** Private mounts and a private network, with no services. Whatever is written there is discarded. */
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
