// The options that several commands share.
import { InvalidArgumentError, Option } from 'commander';
import type { Command } from 'commander';

export interface OutputOptions {
  output: 'text' | 'json';
}

export type MetricsOutputOptions = OutputOptions | { output: 'prometheus' };

export const COMPONENTS = 'etcd, kube-apiserver, kube-controller-manager, kube-scheduler or kubelet';

const UNITS: Record<string, number | undefined> = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000 };

/** As Go and kubectl write them, such as `90s` or `1m30s`. */
export function duration(text: string): number {
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)/g)];
  const total = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
  if (total > 0 && parts.map(([part]) => part).join('') === text) return total;
  throw new InvalidArgumentError('Write it with a unit, as 90s or 4m.');
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function commaSeparated(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...(value.match(/[^\s,]+/g) ?? [])];
}

export function withOutput(command: Command, formats = ['text', 'json']): Command {
  const option = new Option('-o, --output <format>', 'format of the report').choices(formats).default('text');
  const choose = option.parseArg;
  // kubectl takes -o=json too.
  option.argParser((value, earlier) => choose?.(value.replace(/^=/, ''), earlier));
  return command.optionsGroup('Options:').addOption(option);
}

export function withMetricsOutput(command: Command): Command {
  return withOutput(command, ['text', 'json', 'prometheus']);
}

export function withRoot(command: Command): Command {
  return command
    .optionsGroup('The host:')
    .option('--root <dir>', "the host's filesystem is at this directory; nothing is run or awaited");
}

export function withHost(command: Command): Command {
  return withRoot(command)
    .option('--mountinfo <file>', "take the host's mounts from this file")
    .option('--os <name>', "assume a distribution's mounts, such as fedora-coreos");
}

export function withCluster(command: Command): Command {
  command
    .optionsGroup('The cluster:')
    .option('--kubeconfig <file>', "default: the node's admin.conf, super-admin.conf or kubelet.conf")
    .option('--offline', 'do not use a cluster');
  return withRequestTimeout(command);
}

export function withRequestTimeout(command: Command): Command {
  // As in kubectl, a bare number is seconds.
  const parse = (text: string): number =>
    /^\d+$|^0[hms]$/.test(text) ? parseInt(text) * 1_000 : duration(text);
  return command.option(
    '--request-timeout <duration>',
    'how long the API may take for one request; 0 for no limit (default: 15s)',
    parse,
  );
}

export function withQuorum(command: Command): Command {
  return command.option('--ignore-quorum', 'restart etcd although the cluster is down meanwhile');
}

export function withRehearsal(command: Command): Command {
  return command.option('--no-rehearsal', 'start no container to ask a program about its configuration');
}

export function withPatches(command: Command): Command {
  return command.option(
    '--patches <dir>',
    "this node's kubeadm patches, by their path on the host (default: those that a config names, or /etc/kubernetes/patches)",
  );
}

export function withIgnore(command: Command): Command {
  return command
    .optionsGroup('Options:')
    .option('--ignore <rules>', 'neither report nor fix these, separated by commas', commaSeparated);
}

export function withDesired(command: Command): Command {
  return command
    .optionsGroup('Desired values, set everywhere whether or not the present ones work:')
    .option('--flex-volume-dir <dir>', 'directory of FlexVolume drivers')
    .option('--cni-bin-dir <dir>', 'directory of CNI plugins')
    .option('--cni-conf-dir <dir>', 'directory of CNI networks')
    .option('--cni-conf-template <file>', "containerd's CNI template; empty for none")
    .option('--node-ip <address>', 'one address, or a dual-stack pair')
    .option('--kubelet-root-dir <dir>', "keep the kubelet's data here, bind-mounted at /var/lib/kubelet")
    .option('--env-file <file>', 'take desired values from provisioning variables (repeatable)', repeatable);
}

export function withVersion(command: Command): Command {
  return command.option('--kubernetes-version <version>', 'the version that kubeadm will install next');
}

export function withRules(command: Command): Command {
  return having(command, withDesired, withIgnore, withVersion);
}

export function withTimeout(command: Command): Command {
  const description = 'how long a changed pod or service may take to be healthy (default: 4m)';
  return command.optionsGroup('Options:').option('--timeout <duration>', description, duration);
}

export function withWaiting(command: Command): Command {
  return withTimeout(command).option('--no-wait', 'do not wait for health, and so undo nothing');
}

export function having(command: Command, ...groups: ((command: Command) => Command)[]): Command {
  return groups.reduce((each, group) => group(each), command);
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}
