import { closeSync } from 'node:fs';
import { onMachine } from './job';
import { lock } from './lock';
import { openNamespaces, type Namespaces } from './namespaces';
import { CACHE, script } from './paths';

// Not in the cache, whose place can differ from one run to the next.
const MACHINE_LOCK = '/run/lock/kubeadm-patcher-bed.lock';

export const addressOf = (slot: number): string => `192.0.2.${10 + slot}`;

interface Network {
  namespaces: Namespaces;
  lock: number;
}

export interface Port extends Network {
  /** The lowest number that was free. The node in slot 0 is the control plane. */
  slot: number;
  release(): Promise<void>;
}

let network: Promise<Network> | undefined;
const taken = new Set<number>();

async function openNetwork(): Promise<Network> {
  const held = await lock(MACHINE_LOCK);
  try {
    await sweep();
    const command = ['unshare', '--net', '--pid', '--kill-child', 'bash', script('network.sh')];
    return { namespaces: await openNamespaces(command), lock: held };
  } catch (error) {
    closeSync(held);
    throw error;
  }
}

async function closeNetwork({ namespaces, lock }: Network): Promise<void> {
  await namespaces.close();
  await sweep().finally(() => closeSync(lock));
}

const sweep = (): Promise<string> => onMachine(['env', `CACHE=${CACHE}`, 'bash', script('sweep.sh')]);

/** All nodes that are up share one network. It holds the machine's lock: two clusters would starve each other. */
export async function takePort(): Promise<Port> {
  let slot = 0;
  while (taken.has(slot)) slot++;
  taken.add(slot);
  const opening = (network ??= openNetwork());

  const release = async (): Promise<void> => {
    taken.delete(slot);
    if (taken.size > 0) return;
    network = undefined;
    await opening.then(closeNetwork, () => {});
  };
  try {
    return { ...(await opening), slot, release };
  } catch (error) {
    await release();
    throw error;
  }
}
