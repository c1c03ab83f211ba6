// A control plane's files beside a real API server. No kubelet runs, so its Node and mirror pods are made by hand.
import { parse, stringify } from 'yaml';
import type { AdoptReport } from '../../src';
import { PODS } from '../support/generated';
import { CONFIG, startApiServer } from './bed';
import type { Data } from './dry-run';
import { KUBELET_CONFIG, patcher, storedTexts } from './operator';

export const PATCHES = '/etc/kubernetes/patches';
export const manifestOf = (name: string) => `/etc/kubernetes/manifests/${name}.yaml`;
const CONTROL_PLANE = { 'node-role.kubernetes.io/control-plane': '' };
const FILES = '/etc/kubernetes /var/lib/kubelet';

export async function startControlPlane(...options: Parameters<typeof startApiServer>) {
  const api = await startApiServer(...options);
  for (const phase of ['control-plane all', 'etcd local', 'kubelet-start'])
    await api.must(`kubeadm init phase ${phase} --config ${CONFIG.init}`);
  await api.must(`tar -cPf /run/node.tar ${FILES}`);
  const original = await storedTexts(api);
  const read = async (path: string): Promise<Data> => parse(await api.read(path));
  const create = (items: object[]) =>
    api.must('kubectl create --validate=false -f -', {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    });

  /** Of this node's manifests as they are now. */
  async function mirrorPods(nodeName: string, labels = {}) {
    const pods = await Promise.all(PODS.map((name) => read(manifestOf(name))));
    return pods.map(({ metadata, spec }) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: {
        ...metadata,
        name: `${metadata.name}-${nodeName}`,
        labels: { ...metadata.labels, ...labels },
        annotations: { ...metadata.annotations, 'kubernetes.io/config.mirror': 'hash' },
      },
      spec: { ...spec, nodeName },
    }));
  }
  await create(await mirrorPods('node1'));
  await api.kubectl('label', 'node', 'node1', 'node-role.kubernetes.io/control-plane=');

  async function edit(path: string, change: (data: Data) => unknown) {
    const data = await read(path);
    change(data);
    await api.write(path, stringify(data), 0o600);
  }
  const store = ({ kubeadm, kubelet }: typeof original) =>
    api.apply({
      apiVersion: 'v1',
      kind: 'List',
      items: Object.entries({
        'kubeadm-config': { ClusterConfiguration: kubeadm },
        'kubelet-config': { kubelet },
      }).map(([name, data]) => ({
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name, namespace: 'kube-system' },
        data,
      })),
    });

  return {
    api,
    original,
    read,
    edit,
    store,
    addFlags: (name: string, ...flags: string[]) =>
      edit(manifestOf(name), (pod) => pod.spec.containers[0].command.push(...flags)),
    setMaxPods: () => edit(KUBELET_CONFIG, (config) => (config.maxPods = 250)),
    /** A control plane runs what this node runs now. */
    async addPeer(name: string, role: 'control-plane' | 'worker', annotations = {}) {
      const labels = { added: 'yes', ...(role === 'control-plane' && CONTROL_PLANE) };
      const pods = role === 'control-plane' ? await mirrorPods(name, { added: 'yes' }) : [];
      await create([{ apiVersion: 'v1', kind: 'Node', metadata: { name, labels, annotations } }, ...pods]);
    },
    /** A sandbox keeps its files in memory, which two rules would report. */
    async run(command: string, ...args: string[]) {
      const result = await patcher(
        api,
        command,
        '--ignore=volatile-state,flex-volume-dir',
        '--output=json',
        ...args,
      );
      return { ...result, report: JSON.parse(result.stdout) as AdoptReport };
    },
    /** kubeadm writes the manifests from the stored configuration, as a plain upgrade does. */
    regenerate: () =>
      api.must(`{ sed '/^---/q' ${CONFIG.init}
          kubectl -n kube-system get configmap kubeadm-config -o 'jsonpath={.data.ClusterConfiguration}'
        } >/run/stored.yaml
        kubeadm init phase control-plane all --config /run/stored.yaml`),
    patches: () => api.must(`cat ${PATCHES}/* 2>/dev/null || true`),
    async reset() {
      await api.must(`rm -rf ${FILES} /var/lib/kubeadm-patcher; tar -xPf /run/node.tar`);
      await Promise.all([
        store(original),
        api.must('kubectl -n kube-system delete nodes,pods -l added --force'),
        api.must('kubectl -n kube-system delete configmap kubeadm-patcher-record --ignore-not-found'),
      ]);
    },
  };
}

export type ControlPlane = Awaited<ReturnType<typeof startControlPlane>>;
