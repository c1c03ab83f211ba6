import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from './eventually';
import { Host, type Usr } from './host';
import { controlPlaneImages, workerImages } from './images';
import { CONFIG, initConfig, PLUGIN_DIR } from './kubeadm-config';
import { openNamespaces, type Namespaces } from './namespaces';
import { addressOf, takePort } from './network';
import { CACHE, script, SYSTEM_PATH } from './paths';
import { requireNodes } from './requirements';
import { containerRuntime, kubernetes, VERSION } from './tools';

export interface NodeOptions {
  version?: string;
  usr?: Usr;
  /** By default node1, node2 and so on. */
  name?: string;
  /** A bash script that runs in the node before systemd does, while /usr can still be written. */
  beforeBoot?: string;
}

const logsOf = (name: string): string => join(CACHE, 'logs', name);

export class Node extends Host {
  constructor(
    namespaces: Namespaces,
    readonly name: string,
    readonly address: string,
  ) {
    super(namespaces, { PATH: SYSTEM_PATH, HOME: '/root', CONTAINERD_NAMESPACE: 'k8s.io' });
  }

  /** Runs `kubeadm init`, by default with a config that works on a read-only /usr. */
  async init(config = CONFIG.initFixed): Promise<void> {
    await this.must(['kubeadm', 'init', '--config', config]);
  }

  /** Installs a release's kubeadm, kubectl and images, as one does before `kubeadm upgrade`. */
  async stage(version: string): Promise<void> {
    await this.install(version, 'kubeadm', 'kubectl');
    await this.importImages(...(await controlPlaneImages(version)));
  }

  /** Swaps programs on disk. A running kubelet is not restarted. */
  async install(version: string, ...programs: ('kubeadm' | 'kubectl' | 'kubelet')[]): Promise<void> {
    const directory = await kubernetes(version);
    await this.must(['ln', '-sf', ...programs.map((name) => join(directory, name)), '/opt/bin']);
  }

  /** Takes paths in the node, which include everything in the checkout. */
  async importImages(...archives: string[]): Promise<void> {
    await Promise.all(archives.map((archive) => this.must(['ctr', 'images', 'import', archive])));
  }

  /** What a service has printed. Still there after the node is destroyed. */
  log(unit: string): string {
    return readFileSync(join(logsOf(this.name), `${unit}.log`), { encoding: 'utf8', flag: 'a+' });
  }
}

async function powerOn({ name: chosen, usr = 'read-only', beforeBoot = '' }: NodeOptions): Promise<Node> {
  const runtime = await containerRuntime();
  const port = await takePort();
  const name = chosen ?? `node${port.slot + 1}`;
  const address = addressOf(port.slot);
  try {
    rmSync(logsOf(name), { recursive: true, force: true });
    mkdirSync(logsOf(name), { recursive: true });
    const variables = {
      NAME: name,
      ADDRESS: address,
      USR: usr,
      BEFORE_BOOT: beforeBoot,
      RUNTIME: runtime,
      SLOT: String(port.slot),
      STATE: join(CACHE, 'nodes', String(port.slot)),
      LOGS: logsOf(name),
      SWITCH: `/proc/${port.namespaces.pid()}/ns/net`,
    };
    const { pid, close } = await openNamespaces(['bash', script('supervise.sh')], variables, port.lock);
    return new Node({ pid, close: () => close().then(port.release) }, name, address);
  } catch (error) {
    await port.release();
    throw error;
  }
}

/** Boots a node on which kubeadm has not run yet. The first is the control plane; later ones can join it. */
export async function bootNode(options: NodeOptions = {}): Promise<Node> {
  const { version = VERSION } = options;
  requireNodes();
  // Downloads come first, so that nobody waits for the machine's lock meanwhile.
  const forControlPlane = await controlPlaneImages(version);
  const forAll = await workerImages();

  const node = await powerOn(options);
  try {
    await node.install(version, 'kubeadm', 'kubectl', 'kubelet');
    await node.write(CONFIG.init, initConfig(version, node.address));
    await node.write(CONFIG.initFixed, initConfig(version, node.address, PLUGIN_DIR));
    await eventually(() => node.must(['systemctl', 'is-active', 'containerd']), {
      timeout: 30,
      interval: 0.1,
    });
    await node.importImages(...forAll, ...(node.address === addressOf(0) ? forControlPlane : []));
    return node;
  } catch (error) {
    await node.destroy();
    throw error;
  }
}
