import type { Command } from 'commander';
import { PatcherError } from '../../errors';
import type { AgentOptions } from '../../commands/fleet/agent';
import type { ManifestOptions } from '../../commands/fleet/manifest';
import type { StatusOptions } from '../../commands/fleet/status';
import { colorsFor } from '../colors';
import {
  duration,
  examples,
  having,
  withIgnore,
  withMetricsOutput,
  withRequestTimeout,
  withTimeout,
  withVersion,
} from '../options';
import type { MetricsOutputOptions } from '../options';
import { renderFleet } from '../render-fleet';
import { printMetrics } from '../terminal';
import { printable } from '../text';

export function addFleet(program: Command, self: readonly string[]): void {
  const fleet = program
    .command('fleet')
    .description('run on every node through Kubernetes, and collect the results')
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher fleet manifest --image REF | kubectl apply -f -',
        'kubeadm-patcher fleet status -l node-role.kubernetes.io/control-plane',
        'kubeadm-patcher fleet manifest --image REF --repair | kubectl apply -f -',
        'kubeadm-patcher fleet manifest --image REF --repair --apply | kubectl apply -f -',
        'kubeadm-patcher fleet manifest --image REF | kubectl delete -f -',
      ),
    );
  withFleetOptions(
    fleet
      .command('manifest')
      .description('print a DaemonSet that checks every node')
      .requiredOption('--image <ref>', "this program's image, as the nodes can pull it"),
  ).action(printManifest);
  having(
    fleet
      .command('status')
      .description('report what the nodes have found, and exit with the worst status')
      .option('--kubeconfig <file>', 'default: $KUBECONFIG, then ~/.kube/config')
      .option('--context <name>', "default: the kubeconfig's current context")
      .option('-l, --selector <labels>', 'only the nodes with these labels')
      .option('--kubernetes-version <version>', "check the kubelets' skew against this control plane"),
    withRequestTimeout,
    withMetricsOutput,
  ).action(printStatus);
  withFleetOptions(
    fleet
      .command('agent', { hidden: true })
      .description('what the pods run')
      .requiredOption('--root <dir>', 'where the host is mounted')
      .option('--interval <duration>', 'the shortest time between two looks (default: 15s)', duration),
  ).action((flags: AgentFlags) => serve(flags, self));
}

function withFleetOptions(command: Command): Command {
  command
    .option('--repair', 'also fix the nodes, one at a time, until one fails')
    .option('--apply', 'with --repair: also bring the stored configuration to each node');
  return having(command, withVersion, withIgnore, withTimeout);
}

async function printManifest(options: ManifestOptions): Promise<void> {
  const { fleetManifest } = await import('../../commands/fleet/manifest');
  const { stringify } = await import('yaml');
  // Kubernetes reads YAML 1.1.
  const style = { version: '1.1', aliasDuplicateObjects: false, indentSeq: false, lineWidth: 0 } as const;
  process.stdout.write(
    fleetManifest(options)
      .map((object) => stringify(object, style))
      .join('---\n'),
  );
}

async function printStatus(options: StatusOptions & MetricsOutputOptions): Promise<void> {
  const { fleetStatus } = await import('../../commands/fleet/status');
  const report = await fleetStatus(options);
  if (options.output === 'prometheus') {
    printMetrics(report, 'fleet');
    return;
  }
  process.exitCode = report.exitCode;
  process.stdout.write(
    options.output === 'json'
      ? // JSON itself lets some control codes through. Their escapes mean the same to a parser.
        `${printable(JSON.stringify(report, null, 2))}\n`
      : renderFleet(report, colorsFor(process.stdout)),
  );
}

type AgentFlags = Omit<AgentOptions, 'identity' | 'self' | 'signal' | 'log'>;

async function serve(flags: AgentFlags, self: readonly string[]): Promise<void> {
  const { NODE_NAME: node, POD_NAME: pod, POD_UID: podUid } = process.env;
  if (!node || !pod || !podUid) {
    const remedy = 'The agent runs only in the pods of `kubeadm-patcher fleet manifest`.';
    throw new PatcherError('usage', 'NODE_NAME, POD_NAME or POD_UID is not set', remedy);
  }
  const stop = new AbortController();
  process.on('SIGTERM', () => {
    stop.abort();
  });
  const log = (message: string): void => {
    process.stderr.write(`[kubeadm-patcher] ${printable(message)}\n`);
  };
  const { runAgent } = await import('../../commands/fleet/agent');
  await runAgent({ ...flags, identity: { node, pod, podUid }, self, signal: stop.signal, log });
}
