import { InvalidArgumentError } from 'commander';
import type { Command } from 'commander';
import type { ApplyOptions, SetOptions } from '../../commands/reconfigure/options';
import {
  COMPONENTS,
  examples,
  having,
  repeatable,
  withCluster,
  withHost,
  withIgnore,
  withOutput,
  withPatches,
  withRehearsal,
  withQuorum,
  withTimeout,
  withVersion,
} from '../options';
import type { OutputOptions } from '../options';
import { showProgress } from '../progress';
import { printReport } from '../terminal';

type SetFlags = Omit<SetOptions, 'component'> & OutputOptions;

export function addSet(program: Command): void {
  const command = program
    .command('set')
    .description('set flags with the volumes that they need, on this node and in the stored configuration')
    .argument('<component>', COMPONENTS)
    .argument(
      '[settings...]',
      'NAME=VALUE; for a list, NAME+=ITEM or NAME-=ITEM; for the kubelet, NAME is a field',
    )
    .option('--volume <host[:container][:ro]>', 'also mount this path (repeatable)', repeatable)
    .option('--env <name=value>', 'also set this variable (repeatable)', repeatable)
    .option('--cluster-wide', 'share a value with all nodes although it may be a secret');
  changing(command, 'set').addHelpText(
    'after',
    examples(
      'kubeadm-patcher set kube-apiserver audit-policy-file=/etc/kubernetes/audit/policy.yaml audit-log-path=/var/log/kubernetes/audit.log',
      'kubeadm-patcher set kube-apiserver enable-admission-plugins+=AlwaysPullImages',
      'kubeadm-patcher set kube-scheduler --local -- --v=4',
      'kubeadm-patcher set kubelet maxPods=200 --restart',
    ),
  );
}

export function addUnset(program: Command): void {
  const command = program
    .command('unset')
    .description("return flags to kubeadm's defaults, and drop the volumes that only they needed")
    .argument('<component>', COMPONENTS)
    .argument('[names...]', 'flags; for the kubelet, fields')
    .option('--volume <path>', 'also drop the volume at this path in the container (repeatable)', repeatable)
    .option('--env <name>', 'also remove this variable (repeatable)', repeatable);
  changing(command, 'unset').addHelpText(
    'after',
    examples(
      'kubeadm-patcher unset kube-apiserver audit-policy-file audit-log-path',
      'kubeadm-patcher unset kubelet maxPods --restart',
    ),
  );
}

/** What a file lacks is removed, so two cannot be applied in turn, as kubectl would. */
function onlyOnce(file: string, earlier: string | undefined): string {
  if (earlier === undefined) return file;
  throw new InvalidArgumentError('Give one file. It can hold both documents, with a line --- between them.');
}

export function addApply(program: Command): void {
  const command = program
    .command('apply')
    .description('bring the stored configuration and the patches to this node; with -f, store a new one')
    .argument('[components...]', `${COMPONENTS} (default: all)`)
    .option(
      '-f, --filename <file>',
      'apply this kubeadm config here, and then store it; - for standard input',
      onlyOnce,
    )
    .option('--check', 'change nothing, and exit 1 if something would change')
    .option('--cluster-wide', 'with -f: share a value with all nodes although it may be a secret')
    .option('--prune', "also erase this node's hand edits");
  withShared(command, 'also restart the kubelet if its config changed, and each pod whose files did')
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher apply --dry-run',
        'kubeadm-patcher apply -f cluster.yaml',
        'kubeadm-patcher apply --restart',
        'kubeadm-patcher apply kube-scheduler --prune',
      ),
    )
    .action(async (components: string[], options: ApplyOptions & OutputOptions) => {
      const { apply } = await import('../../commands/apply');
      const report = await apply({ ...options, components, onProgress: showProgress });
      const tense = options.dryRun || options.check ? 'would' : 'did';
      printReport(report, { ...options, tense, hasVerdict: !options.check || report.changes.length === 0 });
    });
}

function changing(command: Command, verb: 'set' | 'unset'): Command {
  command.option('--local', "keep the change in this node's patches, and share it with no other node");
  return withShared(command, 'restart the kubelet if its config changed').action(
    async (component: string, settings: string[], options: SetFlags) => {
      const workflows = await import('../../commands/set');
      const report = await workflows[verb]({ ...options, component, settings, onProgress: showProgress });
      printReport(report, { ...options, tense: options.dryRun ? 'would' : 'did' });
    },
  );
}

function withShared(command: Command, restart: string): Command {
  command
    .option('--config <file>', 'without a cluster, this kubeadm config is the stored configuration')
    .option('--dry-run', 'print the diff, and change nothing')
    .option('--restart', restart)
    .option('--force', 'allow a destructive change, such as turning encryption off');
  return having(
    command,
    withQuorum,
    withPatches,
    withRehearsal,
    withTimeout,
    withIgnore,
    withVersion,
    withHost,
    withCluster,
    withOutput,
  );
}
