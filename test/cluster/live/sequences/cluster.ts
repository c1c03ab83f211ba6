// Three control planes that can be put back as they began, which is quicker than making new ones.
import { eventually, startControlPlanes, type ControlPlane } from '../../bed';
import { OLD_SECRET, openOracle, type Oracle } from './oracle';
import { filesOf } from './settings';
import { buildWithoutGate } from './without-gate';

const SAVED = '/var/lib/etcd /etc/kubernetes';
const STOP_PODS = `mv /etc/kubernetes/manifests /run/manifests
  while pgrep '^(etcd|kube-)'; do sleep 0.1; done`;

export interface Cluster {
  /** The three, and any that have joined since the last reset. */
  nodes: ControlPlane[];
  oracle: Oracle;
  /** Gives a node the files that the settings name, and the command under test. */
  equip(node: ControlPlane): Promise<void>;
  reset(): Promise<void>;
}

export async function startCluster({ hasGate }: { hasGate: boolean }): Promise<Cluster> {
  const command = hasGate ? undefined : await buildWithoutGate();
  const nodes = await startControlPlanes({ count: 3 });
  const everywhere = (script: string) => Promise.all(nodes.map((node) => node.must(script)));
  const equip = async (node: ControlPlane): Promise<void> => {
    for (const [path, text] of filesOf(node.name)) await node.write(path, text, 0o600);
    if (command) await node.write('/opt/bin/kubeadm-patcher', command, 0o755);
  };

  await Promise.all(nodes.map(equip));
  const oracle = await openOracle(nodes[0]);
  await eventually(() => oracle.write(nodes[0], OLD_SECRET));
  await everywhere(STOP_PODS);
  await everywhere(`mv /run/manifests /root; tar -cSPf /root/saved.tar ${SAVED}`);

  async function reset(): Promise<void> {
    await Promise.all(nodes.splice(3).map((node) => node.destroy()));
    await everywhere(`mkdir -p /etc/kubernetes/manifests; ${STOP_PODS}
      rm -rf ${SAVED} /run/manifests /var/lib/kubeadm-patcher /var/log/pods; tar -xPf /root/saved.tar`);
    await everywhere('cp -a /root/manifests /etc/kubernetes/.manifests; mv /etc/kubernetes/{.,}manifests');
    await Promise.all(nodes.map((node) => node.settled()));
  }
  return { nodes, oracle, equip, reset };
}
