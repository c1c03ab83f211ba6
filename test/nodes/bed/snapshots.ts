// Running clusters, kept so that most tests need no `kubeadm init` of their own.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { onMachine } from '../../cluster/bed/job';
import { CONFIG } from '../../cluster/bed/kubeadm-config';
import { CHECKOUT } from '../../cluster/bed/paths';
import { VERSION } from '../../cluster/bed/tools';
import { diskOf } from './disk';
import { cachedBy, contentsOf, forget } from './keyed-cache';
import { bootNode, newNode, type Node, type NodeOptions } from './node';
import { awaitSettling } from './settling';

const SOURCES = [
  'nodes/bed/hardware.ts',
  'nodes/bed/node.ts',
  'nodes/bed/snapshots.ts',
  'nodes/bed/tuning.ts',
  'cluster/bed/kubeadm-config.ts',
];
const PAIR = 'snapshots/two-control-planes';

async function resume(name: string, each: NodeOptions[], prepare: () => Promise<Node[]>): Promise<Node[]> {
  const inputs = [
    statSync(join(await diskOf('debian'), 'ready.qcow2')).mtimeMs,
    SOURCES.map((path) => contentsOf(join(CHECKOUT, 'test', path))),
    await onMachine(['qemu-system-x86_64', '--version']),
    // kubeadm's certificates last a year.
    new Date().getUTCFullYear(),
  ];
  const directory = await cachedBy(name, inputs, async (directory) => {
    const nodes = await prepare();
    await Promise.all(nodes.map((node) => node.save(join(directory, node.name))));
    await Promise.all(nodes.map((node) => node.destroy()));
  });
  const nodes: Node[] = [];
  for (const options of each) nodes.push(await newNode(options));
  await Promise.all(nodes.map((node) => node.resume(join(directory, node.name))));
  await Promise.all(nodes.map((node) => node.installCommand()));
  await Promise.all(nodes.map(awaitSettling));
  return nodes;
}

/** A control plane with a read-only /usr, just after `init()`. It has to be the first guest. */
export async function resumeControlPlane({
  version = VERSION,
  cpus = 2,
}: Pick<NodeOptions, 'version' | 'cpus'> = {}): Promise<Node> {
  const [node] = await resume(`snapshots/control-plane-${version}-${cpus}`, [{ cpus }], async () => {
    const blank = await bootNode({ version, cpus });
    await blank.init();
    // A node can join once the controller manager has signed this.
    await blank.must(
      'until kubectl -n kube-public get configmap cluster-info -o yaml | grep -q jws; do sleep 5; done',
    );
    return [blank];
  });
  return node!;
}

/** Two control planes, of which the second joined under `post-init`. `afresh` joins it again with this build. */
export async function resumeTwoControlPlanes({ afresh = false } = {}): Promise<[Node, Node]> {
  if (afresh) forget(PAIR);
  const [first, second] = await resume(PAIR, [{ cpus: 1 }, { cpus: 1 }], async () => {
    const founder = await resumeControlPlane({ cpus: 1 });
    await founder.must(`kubeadm init phase upload-certs --upload-certs --config ${CONFIG.initFixed}`);
    const joiner = await bootNode({ cpus: 1 });
    await joiner.must(`kubeadm-patcher post-init -- kubeadm join --config ${CONFIG.joinControlPlane}`);
    return [founder, joiner];
  });
  return [first!, second!];
}
