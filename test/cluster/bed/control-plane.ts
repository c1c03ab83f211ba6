// Sandboxes in which real kubeadm runs a real control plane, under a stand-in for the kubelet.
import { stringify } from 'yaml';
import { eventually } from './eventually';
import { Host, type Transport, type Usr } from './host';
import { CONFIG, initConfig, joinConfig, PATCHES, PLUGIN_DIR, upgradeConfig } from './kubeadm-config';
import { KUBELET_LOG } from './kubelet/log';
import { HEALTHZ_PORT, STAND_IN, type PodState } from './kubelet/paths';
import { openNetwork } from './network';
import { sandboxParts } from './sandbox';
import { loadImages, startStandIn } from './stand-in';
import { kubernetes, OLD_VERSION } from './tools';

const PODS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
// Its checks need a container runtime.
const SKIPPED = ['preflight', 'addon'];
// In seconds. Other tests may be using the processors.
const PATIENCE = 180;

export interface ControlPlaneOptions {
  count?: number;
  version?: string;
  /** With a read-only /usr, the cluster starts from `CONFIG.initFixed`. */
  usr?: Usr;
}

interface Cluster {
  version: string;
  usr: Usr;
  size: number;
  plugIn(pid: number): Promise<void>;
}

const addressOf = (index: number): string => `192.0.2.${10 + index}`;

export class ControlPlane extends Host {
  constructor(
    transport: Transport,
    environment: Record<string, string>,
    readonly name: string,
    readonly address: string,
    private readonly cluster: Cluster,
    /** What goes before a command, for a program on the machine to run it in this node. */
    readonly entrance: string[],
  ) {
    super(transport, environment);
  }

  /** The state of the pod of each manifest, as the manifest is now. */
  async pods(): Promise<PodState[]> {
    return JSON.parse(await this.must(['curl', '-sS', `http://127.0.0.1:${HEALTHZ_PORT}/pods`]));
  }

  /** Waits until the four pods run what their manifests say, are ready, and have their mirror pods. */
  async settled({ timeout = PATIENCE } = {}): Promise<void> {
    const check = async (): Promise<void> => {
      const ready = (await this.pods()).filter(({ isReady, isMirrored }) => isReady && isMirrored);
      const late = PODS.filter((name) => !ready.some((pod) => pod.name === name));
      if (late.length > 0) throw new Error(`${this.name} still waits for ${late.join(', ')}`);
    };
    await eventually(check, { timeout }).catch(async (error: Error) => {
      throw new Error(`${error.message}\n${await this.logs()}`);
    });
  }

  /** The last lines of the stand-in and of the newest containers. */
  async logs(): Promise<string> {
    const newest = '$(ls -t /var/log/pods/*/*/*.log | head -6)';
    return (await this.run(`tail -n 4 ${KUBELET_LOG} ${STAND_IN}/stderr ${newest} | cut -c-400`)).stdout;
  }

  /**
   * Has kubeadm write the four manifests from the stored configuration and the directory `patches`, as an upgrade does.
   * Unlike an upgrade, it neither waits for the pods nor rolls back.
   */
  async regenerate({ patches }: { patches?: string } = {}): Promise<void> {
    const init = stringify({
      apiVersion: 'kubeadm.k8s.io/v1beta4',
      kind: 'InitConfiguration',
      localAPIEndpoint: { advertiseAddress: this.address },
      nodeRegistration: { criSocket: 'unix:///run/containerd/containerd.sock' },
      patches: patches && { directory: patches },
    });
    const stored = await eventually(() =>
      this.kubectl(
        '-n',
        'kube-system',
        'get',
        'cm/kubeadm-config',
        '-o=jsonpath={.data.ClusterConfiguration}',
      ),
    );
    await this.must(
      `cat >/run/regenerate.yaml
       for phase in 'etcd local' 'control-plane all'; do kubeadm init phase $phase --config /run/regenerate.yaml; done`,
      { input: `${init}---\n${stored}` },
    );
  }

  /** Installs a release's kubeadm, kubectl and images, as one does before `kubeadm upgrade`. */
  async stage(version: string): Promise<void> {
    const directory = await kubernetes(version);
    await this.must(['ln', '-sf', `${directory}/kubeadm`, `${directory}/kubectl`, '/opt/bin']);
    await loadImages(this, version);
  }

  /** Adds a control plane to this one's cluster. `prepare` can give it files before `kubeadm join` runs. */
  async join(
    prepare?: (node: ControlPlane) => Promise<unknown>,
    { timeout = PATIENCE } = {},
  ): Promise<ControlPlane> {
    await this.must(`kubeadm init phase upload-certs --upload-certs --config ${CONFIG.init}`, { timeout });
    // kubeadm would try again too, but only every five seconds.
    const isSigned = 'kubectl -n kube-public get cm/cluster-info -o yaml | grep jws-kubeconfig';
    await eventually(() => this.must(isSigned), { timeout });
    const node = await openNode(this.cluster);
    await prepare?.(node);
    await runKubeadm(node, 'join', CONFIG.joinControlPlane, timeout);
    return node;
  }
}

async function openNode(cluster: Cluster): Promise<ControlPlane> {
  const { version, usr } = cluster;
  const index = cluster.size++;
  const [name, address] = [`node${index + 1}`, addressOf(index)];
  const [namespaces, environment] = await sandboxParts({ version, usr, storage: 'disk' }, { name, address });
  const node = new ControlPlane(namespaces, environment, name, address, cluster, [
    ...['nsenter', '--all', `--target=${namespaces.pid}`, '/usr/bin/env', '--ignore-environment'],
    ...Object.entries(environment).map((pair) => pair.join('=')),
  ]);
  await Promise.all([
    cluster.plugIn(namespaces.pid),
    startStandIn(node, version),
    node.write(CONFIG.init, initConfig(version, addressOf(0))),
    node.write(CONFIG.initFixed, initConfig(version, addressOf(0), PLUGIN_DIR)),
    node.write(CONFIG.joinControlPlane, joinConfig(addressOf(0), 'control-plane', {})),
    node.write(CONFIG.upgrade, upgradeConfig(undefined, SKIPPED)),
    node.must(`mkdir -p ~/.kube ${PATCHES}; ln -s /etc/kubernetes/admin.conf ~/.kube/config`),
  ]);
  return node;
}

async function runKubeadm(
  node: ControlPlane,
  command: 'init' | 'join',
  config: string,
  timeout = PATIENCE,
): Promise<void> {
  const skipped = command === 'init' ? SKIPPED : ['preflight'];
  await node
    .must(['kubeadm', command, `--config=${config}`, `--skip-phases=${skipped}`], { timeout })
    .catch(async (error: Error) => {
      throw new Error(`${error.message}\n${await node.logs()}`);
    });
  await node.settled({ timeout });
}

/** A cluster of `count` control planes, just after `kubeadm init` and `join`. The first is the cluster's endpoint. */
export async function startControlPlanes({
  count = 1,
  version = OLD_VERSION,
  usr = 'writable',
}: ControlPlaneOptions = {}): Promise<ControlPlane[]> {
  const first = await openNode({ version, usr, size: 0, plugIn: await openNetwork(version) });
  await runKubeadm(first, 'init', usr === 'writable' ? CONFIG.init : CONFIG.initFixed);
  const nodes = [first];
  while (nodes.length < count) nodes.push(await first.join());
  return nodes;
}
