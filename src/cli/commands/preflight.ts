import type { Command } from 'commander';
import type { PreflightOptions } from '../../change/options';
import {
  examples,
  having,
  withCluster,
  withHost,
  withMetricsOutput,
  withPatches,
  withRehearsal,
  withRules,
} from '../options';
import type { MetricsOutputOptions } from '../options';
import { showProgress } from '../progress';
import { printMetrics, printReport } from '../terminal';

export function addPreflight(program: Command): void {
  const command = program
    .command('preflight')
    .description('report what is broken now and what the next kubeadm run will break')
    .option('--config <file>', 'also check this kubeadm config; without a cluster, compare the node with it');
  having(command, withPatches, withRehearsal, withRules, withHost, withCluster, withMetricsOutput)
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher preflight',
        'kubeadm-patcher preflight --config kubeadm.yaml',
        'kubeadm-patcher preflight --kubernetes-version v1.36.0 -o json',
        'kubeadm-patcher preflight --no-rehearsal -o prometheus',
      ),
    )
    .action(async (options: PreflightOptions & MetricsOutputOptions) => {
      const { preflight } = await import('../../commands/preflight');
      const report = await preflight({ ...options, onProgress: showProgress });
      if (options.output === 'prometheus') printMetrics(report, 'preflight');
      else printReport(report, options);
    });
}
