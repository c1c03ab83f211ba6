import type { Command } from 'commander';
import type { PreflightOptions } from '../../change/options';
import {
  examples,
  having,
  withCluster,
  withHost,
  withOutput,
  withPatches,
  withRehearsal,
  withRules,
} from '../options';
import type { OutputOptions } from '../options';
import { printReport } from '../terminal';

export function addPreflight(program: Command): void {
  const command = program
    .command('preflight')
    .description('report what is broken now and what the next kubeadm run will break')
    .option('--config <file>', 'also check this kubeadm config; without a cluster, compare the node with it');
  having(command, withPatches, withRehearsal, withRules, withHost, withCluster, withOutput)
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher preflight',
        'kubeadm-patcher preflight --config kubeadm.yaml',
        'kubeadm-patcher preflight --kubernetes-version v1.36.0 -o json',
      ),
    )
    .action(async (options: PreflightOptions & OutputOptions) => {
      const { preflight } = await import('../../commands/preflight');
      printReport(await preflight(options), options);
    });
}
