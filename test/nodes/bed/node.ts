import { join } from 'node:path';
import type { Usr } from '../../cluster/bed/host';
import { CONFIG, initConfig, joinConfig, PLUGIN_DIR, upgradeConfig } from '../../cluster/bed/kubeadm-config';
import { CHECKOUT } from '../../cluster/bed/paths';
import { VERSION } from '../../cluster/bed/tools';
import { diskOf, RELEASES, type Os } from './disk';
import { Guest } from './guest';
import { addressOf } from './hardware';
import { takeSlot } from './slots';
import { tune, tuningFor, UPGRADE_TIMEOUTS } from './tuning';

export interface NodeOptions {
  version?: string;
  usr?: Usr;
  os?: Os;
  /** Give each of two guests one: with more than the machine has, they spin in their kernels. */
  cpus?: 1 | 2;
  /** Provisions an ostree guest at its first boot. */
  ignition?: object;
}

export class Node extends Guest {
  /** Runs `kubeadm init`, by default with a config that works on a read-only /usr. */
  async init(config = CONFIG.initFixed): Promise<void> {
    await this.must(['kubeadm', 'init', '--config', config]);
  }

  /** Installs a release's kubeadm and kubectl, as one does before `kubeadm upgrade`. */
  async stage(version: string): Promise<void> {
    await this.install(version, 'kubeadm', 'kubectl');
  }

  /** Swaps programs on disk. A running kubelet is not restarted. */
  async install(version: string, ...programs: ('kubeadm' | 'kubectl' | 'kubelet')[]): Promise<void> {
    await this.must(['ln', '-sf', ...programs.map((name) => join(RELEASES, version, name)), '/opt/bin']);
  }

  /** Puts this checkout's build on the PATH. No disk or snapshot has to be rebuilt when it changes. */
  async installCommand(): Promise<void> {
    await this.upload(CHECKOUT, ['bin', 'dist', 'package.json'], '/opt/kubeadm-patcher');
    await this.must('ln -sf /opt/kubeadm-patcher/bin/kubeadm-patcher.js /opt/bin/kubeadm-patcher; sync');
  }

  /** What a unit has printed since the boot. */
  log(unit: string): Promise<string> {
    return this.must(['journalctl', '--boot', '--output=cat', '--unit', unit]);
  }
}

/** A node that is not powered on yet. */
export async function newNode({ os = 'debian', usr = 'read-only', cpus = 2 }: NodeOptions): Promise<Node> {
  const disk = await diskOf(os);
  return new Node(await takeSlot(), { disk, usr, cpus });
}

/** Boots a node on which kubeadm has not run yet. The first is the control plane; a second can join it. */
export async function bootNode(options: NodeOptions = {}): Promise<Node> {
  const { version = VERSION, ignition } = options;
  const node = await newNode(options);
  await node.boot({ ignition });
  await node.install(version, 'kubeadm', 'kubectl', 'kubelet');
  await tune(node);
  const tuning = tuningFor(node.hardware.cpus);
  await node.write(CONFIG.init, initConfig(version, node.address, undefined, tuning));
  await node.write(CONFIG.initFixed, initConfig(version, node.address, PLUGIN_DIR, tuning));
  await node.write(CONFIG.join, joinConfig(addressOf(0), 'worker', tuning));
  await node.write(CONFIG.joinControlPlane, joinConfig(addressOf(0), 'control-plane', tuning));
  await node.write(CONFIG.upgrade, upgradeConfig(UPGRADE_TIMEOUTS));
  await node.must('systemctl enable kubelet');
  await node.installCommand();
  return node;
}
