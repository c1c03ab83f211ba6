import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from './cache';
import { onMachine, TIED_TO_TESTS } from './job';
import { requireMicromamba, requireMmdebstrap } from './requirements';

export const OLD_VERSION = '1.33.4';
export const VERSION = '1.34.3';

const PINNED = {
  'ansible-playbook': ['ansible-core', '2.19.3'],
  etcd: ['etcd', '3.4.16'],
  helm: ['kubernetes-helm', '3.19.0'],
  kustomize: ['kustomize', '5.8.1'],
  node: ['nodejs', '24.16.0'],
  yq: ['go-yq', '4.53.2'],
} as const;

async function fromCondaForge(name: string, packages: string[]): Promise<string> {
  const prefix = await cached(`tools/${name}`, (directory) => {
    requireMicromamba();
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    return onMachine(['micromamba', 'create', '--yes', '--quiet', '-p', directory, ...channel, ...packages]);
  });
  return join(prefix, 'bin');
}

/** The directory that holds one release's kubeadm, kubectl, kubelet and control plane. */
export function kubernetes(version = VERSION): Promise<string> {
  const packages = [`kubernetes-server=${version}`, `kubernetes-client=${version}`];
  return fromCondaForge(`kubernetes-${version}`, packages);
}

/** The path of a program, installed on first use. */
export async function tool(
  name: keyof typeof PINNED | 'kubeadm' | 'kubectl',
  version?: string,
): Promise<string> {
  if (name === 'kubeadm' || name === 'kubectl') return join(await kubernetes(version), name);
  const [source, pinned] = PINNED[name];
  const wanted = version ?? pinned;
  return join(await fromCondaForge(`${source}-${wanted}`, [`${source}=${wanted}`]), name);
}

/** Unpacked rather than installed, so that nothing starts on the machine. */
export function fromDebian(name: string, packages: string[]): Promise<string> {
  return cached(`tools/${name}`, async (directory) => {
    mkdirSync(directory);
    const download = (): Promise<string> => onMachine(['apt-get', 'download', '-qq', ...packages], directory);
    // A new machine has no package lists, and an old one has stale ones.
    await download().catch(() => onMachine(['apt-get', 'update', '-qq']).then(download));
    for (const archive of readdirSync(directory)) {
      await onMachine(['dpkg', '--extract', archive, '.'], directory);
      rmSync(join(directory, archive));
    }
  });
}

/** The etcd that the guests have: 3.5, from Debian 13. It runs on Debian 12, whose own is 3.4. */
export async function debianEtcd(): Promise<string> {
  const root = await cached('tools/etcd-trixie', (directory) => {
    requireMmdebstrap();
    const unshare = ['unshare', '--mount-proc', '--pid', '--kill-child'];
    const extract = [
      'mmdebstrap',
      '--quiet',
      '--variant=extract',
      '--include=etcd-server',
      'trixie',
      directory,
    ];
    return onMachine([...TIED_TO_TESTS, ...unshare, ...extract]);
  });
  return join(root, 'usr/bin/etcd');
}
