// Running control planes, kept so that most tests need no `kubeadm init` of their own.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { onMachine } from '../../cluster/bed/job';
import { CHECKOUT } from '../../cluster/bed/paths';
import { VERSION } from '../../cluster/bed/tools';
import { diskOf } from './disk';
import { cachedBy, contentsOf } from './keyed-cache';
import { bootNode, newNode, type Node, type NodeOptions } from './node';
import { awaitSettling } from './settling';

const SOURCES = [
  'nodes/bed/hardware.ts',
  'nodes/bed/node.ts',
  'nodes/bed/snapshots.ts',
  'nodes/bed/tuning.ts',
  'cluster/bed/kubeadm-config.ts',
];

/** A control plane with a read-only /usr, just after `init()`. It has to be the first guest. */
export async function resumeControlPlane({
  version = VERSION,
  cpus = 2,
}: Pick<NodeOptions, 'version' | 'cpus'> = {}): Promise<Node> {
  const inputs = [
    statSync(join(await diskOf('debian'), 'ready.qcow2')).mtimeMs,
    SOURCES.map((path) => contentsOf(join(CHECKOUT, 'test', path))),
    await onMachine(['qemu-system-x86_64', '--version']),
    // kubeadm's certificates last a year.
    new Date().getUTCFullYear(),
  ];
  const directory = await cachedBy(
    `snapshots/control-plane-${version}-${cpus}`,
    inputs,
    async (directory) => {
      const blank = await bootNode({ version, cpus });
      await blank.init();
      // A node can join once the controller manager has signed this.
      await blank.must(
        'until kubectl -n kube-public get configmap cluster-info -o yaml | grep -q jws; do sleep 5; done',
      );
      await blank.save(join(directory, blank.name));
      await blank.destroy();
    },
  );
  const node = await newNode({ cpus });
  await node.resume(join(directory, node.name));
  await node.installCommand();
  await awaitSettling(node);
  return node;
}
