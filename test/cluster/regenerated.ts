// A control plane's manifests, beside what real kubeadm writes from the stored configuration and the node's patches.
import { parse, stringify } from 'yaml';
import { eventually, type ControlPlane } from './bed';
import type { Data } from './dry-run';
import { storedTexts } from './operator';

const PODS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
// A joined member lists the others.
const OF_A_JOIN = /--initial-cluster(-state)?=/;

/** Each flag, variable, mount and probe, as a line. */
function linesOf(manifest: string): string[] {
  const { containers, volumes } = parse(manifest).spec;
  const [{ command, env = [], volumeMounts, image, livenessProbe }] = containers;
  const mounts = volumeMounts.map(({ name, ...mount }: Data) => [
    mount,
    volumes.find((volume: Data) => volume.name === name).hostPath,
  ]);
  const sorted = (_: string, value: Data) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
  return [
    ...command,
    image,
    ...[...env, ...mounts, livenessProbe].map((each) => JSON.stringify(each, sorted)),
  ];
}

export async function differencesFromKubeadm(node: ControlPlane): Promise<string[]> {
  const init = stringify({
    apiVersion: 'kubeadm.k8s.io/v1beta4',
    kind: 'InitConfiguration',
    localAPIEndpoint: { advertiseAddress: node.address },
    nodeRegistration: { criSocket: 'unix:///run/containerd/containerd.sock' },
    patches: { directory: '/run/generated/patches' },
  });
  const { kubeadm } = await eventually(() => storedTexts(node));
  await node.must(
    `rm -rf /run/generated; mkdir -p /run/generated/patches; cd /run/generated; cat >config
     if [ -d /etc/kubernetes/patches ]; then cp -r /etc/kubernetes/patches .; fi
     for phase in 'etcd local' 'control-plane all'; do
       KUBEADM_INIT_DRYRUN_DIR=$PWD kubeadm init phase $phase --dry-run --config config
     done`,
    { input: `${init}---\n${kubeadm}` },
  );
  const differences = PODS.map(async (name) => {
    const [own, generated] = await Promise.all(
      ['/etc/kubernetes/manifests', '/run/generated'].map(async (directory) =>
        linesOf(await node.read(`${directory}/${name}.yaml`)).filter((line) => !OF_A_JOIN.test(line)),
      ),
    );
    return [
      ...own.filter((line) => !generated.includes(line)).map((line) => `${node.name} ${name} has ${line}`),
      ...generated.filter((line) => !own.includes(line)).map((line) => `${node.name} ${name} lacks ${line}`),
    ];
  });
  return (await Promise.all(differences)).flat();
}
