// What an operator runs on a node, and how they check it with tools other than ours.
import { parse } from 'yaml';
import type { AdoptReport } from '../../src';
import { MANIFEST } from '../support/node-paths';
import type { Host } from './bed';

export { DEFAULT_DIR, KUBELET_CONFIG, MANIFEST } from '../support/node-paths';

export async function patcher(host: Host, ...args: string[]) {
  const result = await host.run(['kubeadm-patcher', ...args]);
  const output = result.stdout + result.stderr;
  if (process.env.KUBEADM_BED_VERBOSE) {
    process.stderr.write(
      `$ kubeadm-patcher ${args.join(' ')}\n${result.stderr}${result.stdout}(exit ${result.status})\n\n`,
    );
  }
  return { ...result, output };
}

/** Fails with the command's whole output if its status is another. */
export async function expectStatus(host: Host, status: number, ...args: string[]) {
  const result = await patcher(host, ...args);
  if (result.status !== status)
    throw new Error(`${args.join(' ')} exited ${result.status}, not ${status}:\n${result.output}`);
  return result.output;
}

export async function storedTexts(host: Host) {
  const { items } = JSON.parse(
    await host.kubectl(
      '-n',
      'kube-system',
      'get',
      'configmap',
      'kubeadm-config',
      'kubelet-config',
      '-o',
      'json',
    ),
  );
  return { kubeadm: items[0].data.ClusterConfiguration, kubelet: items[1].data.kubelet };
}

/** The FlexVolume directory in each of the two ConfigMaps. */
export async function storedDirectories(host: Host) {
  const { kubeadm, kubelet } = await storedTexts(host);
  const args = parse(kubeadm).controllerManager.extraArgs ?? [];
  return [args.find(({ name }) => name === 'flex-volume-plugin-dir')?.value, parse(kubelet).volumePluginDir];
}

/** The flag, the mountPath and the hostPath. */
export async function manifestDirectories(host: Host) {
  const { containers, volumes } = parse(await host.read(MANIFEST)).spec;
  return [
    containers[0].command.find((word) => word.startsWith('--flex-volume-plugin-dir='))?.split('=')[1],
    containers[0].volumeMounts.find(({ name }) => name === 'flexvolume-dir')?.mountPath,
    volumes.find(({ name }) => name === 'flexvolume-dir')?.hostPath.path,
  ];
}

export async function reportOf(host: Host, ...args: string[]): Promise<AdoptReport> {
  return JSON.parse((await host.run(['kubeadm-patcher', ...args, '-o', 'json'])).stdout);
}

/** One rule's findings in `preflight`, each as "severity: message". */
export async function findingsOf(host: Host, rule: string, ...args: string[]) {
  const { findings } = await reportOf(host, 'preflight', '--no-rehearsal', ...args);
  return findings
    .filter((each) => each.rule === rule)
    .map(({ severity, message }) => `${severity}: ${message}`);
}
