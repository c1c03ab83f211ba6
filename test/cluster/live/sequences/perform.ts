// Carries out one step.
import { parse, stringify } from 'yaml';
import type { Report } from '../../../../src';
import { eventually, type ControlPlane } from '../../bed';
import { patcher, storedTexts } from '../../operator';
import type { Cluster } from './cluster';
import type { Setting } from './settings';
import type { Step } from './steps';

export const PATCHES = '/etc/kubernetes/patches';
const FILE = '/root/cluster.yaml';
const WAITING_COMMANDS = ['set', 'unset', 'apply'];

async function editByHand(
  node: ControlPlane,
  { component, name, values, isVariable }: Setting,
): Promise<void> {
  const path = `/etc/kubernetes/manifests/${component}.yaml`;
  const pod = parse(await node.read(path));
  const [container] = pod.spec.containers;
  if (isVariable) container.env = [{ name, value: values[0] }];
  else {
    const others = container.command.filter((word: string) => !word.startsWith(`--${name}=`));
    container.command = [...others, ...values.map((value) => `--${name}=${value}`)];
  }
  await node.write(path, stringify(pod), 0o600);
}

async function fileWith(node: ControlPlane, setting: Setting, isRemoved: boolean): Promise<string> {
  const { component, name, values, isVariable } = setting;
  const config = parse((await eventually(() => storedTexts(node))).kubeadm);
  const section = {
    etcd: config.etcd.local,
    'kube-apiserver': config.apiServer,
    'kube-scheduler': config.scheduler,
  }[component];
  const list = isVariable ? 'extraEnvs' : 'extraArgs';
  const others = (section[list] ?? []).filter((each: { name: string }) => each.name !== name);
  section[list] = [...others, ...(isRemoved ? [] : values.map((value) => ({ name, value })))];
  return stringify(config);
}

export async function runCommand(node: ControlPlane, args: string[]) {
  const timeout = WAITING_COMMANDS.includes(args[0]) ? ['--timeout=40s'] : [];
  const { status, stdout } = await patcher(
    node,
    ...args,
    ...timeout,
    '--request-timeout=6s',
    '--output=json',
  );
  const report: Report = JSON.parse(stdout);
  const { error, transaction } = report;
  const outcome = [`exit ${status}`, transaction && `transaction ${transaction}`, error?.message];
  return { report, outcome: outcome.filter(Boolean).join(', ') };
}

const readsStoredConfig = async (node: ControlPlane): Promise<boolean> =>
  (await node.run('kubectl -n kube-system get configmap kubeadm-config', { timeout: 5 })).status === 0;

async function join({ nodes, equip }: Cluster): Promise<string> {
  let joiner: ControlPlane | undefined;
  const outcome = await nodes[0]
    .join((node) => equip((joiner = node)), { timeout: 45 })
    .then(
      () => 'done',
      (error: Error) => `failed: ${error.message.split('\n')[0]}`,
    );
  // One that failed late has an API server, and is held to the invariants too.
  if (joiner && (await joiner.run('test -e /var/lib/kubelet/config.yaml')).status === 0) nodes.push(joiner);
  else await joiner?.destroy();
  return outcome;
}

/** Says what came of it. Any step may fail, on a cluster that earlier ones have broken. */
export async function perform(cluster: Cluster, step: Step): Promise<string> {
  const { nodes } = cluster;
  if (step.kind === 'edit') {
    await Promise.all(step.nodes.map((index) => editByHand(nodes[index], step.setting)));
    return 'done';
  }
  const node = nodes[step.kind === 'join' ? 0 : step.node];
  if (step.kind === 'command') return (await runCommand(node, step.args)).outcome;
  if (!(await readsStoredConfig(node))) return 'kubeadm cannot read the stored configuration';
  if (step.kind === 'join') return join(cluster);
  if (step.kind === 'file') {
    await node.write(FILE, await fileWith(node, step.setting, step.isRemoved));
    return (await runCommand(node, ['apply', '-f', FILE])).outcome;
  }
  const hasPatches = step.hasPatches && (await node.run(['test', '-d', PATCHES])).status === 0;
  await node.regenerate({ patches: hasPatches ? PATCHES : undefined });
  return 'done';
}

/** Waits for each API server to be ready or to crash. One that cannot read its Secrets does neither. */
export async function awaitApiServers({ nodes }: Cluster): Promise<void> {
  const hasOutcome = async (node: ControlPlane): Promise<boolean> => {
    const pods = (await node.pods()).filter(({ name }) => name === 'etcd' || name === 'kube-apiserver');
    if (pods.some(({ isReady, failures }) => !isReady && failures > 0)) return true;
    if (pods.every(({ isReady, isMirrored }) => isReady && isMirrored)) return true;
    const { stdout } = await node.run('curl --silent --insecure --max-time 2 https://127.0.0.1:6443/readyz');
    return (
      /^\[-\]informer-sync.*\n(?![^]*^\[-\])/m.test(stdout) && pods.every(({ isMirrored }) => isMirrored)
    );
  };
  await Promise.all(nodes.map((node) => eventually(() => hasOutcome(node), { timeout: 15 }).catch(() => {})));
}
