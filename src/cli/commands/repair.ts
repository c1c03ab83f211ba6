import type { Command } from 'commander';
import type { RepairOptions } from '../../commands/repair/once';
import {
  examples,
  having,
  withCluster,
  withHost,
  withOutput,
  withPatches,
  withRehearsal,
  withQuorum,
  withRules,
  withWaiting,
} from '../options';
import type { OutputOptions } from '../options';
import { showProgress } from '../progress';
import { printReport } from '../terminal';

export function addRepair(program: Command): void {
  const command = program
    .command('repair')
    .description("fix this node and the cluster's stored configuration, as one transaction")
    .option('--config <file>', 'also fix this kubeadm config')
    .option('--dry-run', 'print the diff, change nothing, and exit as preflight would')
    .option('--restart', 'restart the kubelet or the runtime if its configuration changed');
  having(
    command,
    withQuorum,
    withPatches,
    withRehearsal,
    withWaiting,
    withRules,
    withHost,
    withCluster,
    withOutput,
  )
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher repair --dry-run',
        'kubeadm-patcher repair --restart',
        'kubeadm-patcher repair --node-ip 192.0.2.10 --restart',
        'kubeadm-patcher repair --root /mnt/image --mountinfo mountinfo',
      ),
    )
    .action(async (options: RepairOptions & OutputOptions) => {
      const { repair } = await import('../../commands/repair');
      const report = await repair({ ...options, onProgress: showProgress });
      printReport(report, { ...options, tense: options.dryRun ? 'would' : 'did' });
    });
}
