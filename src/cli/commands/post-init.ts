import { Option } from 'commander';
import type { Command } from 'commander';
import type { PostInitOptions } from '../../commands/post-init/options';
import {
  examples,
  having,
  withCluster,
  withHost,
  withOutput,
  withPatches,
  withRehearsal,
  withRules,
  withWaiting,
} from '../options';
import type { OutputOptions } from '../options';
import { showProgress } from '../progress';
import { printReport } from '../terminal';

export type PostInitFlags = PostInitOptions & OutputOptions & { fromHook?: boolean };

export function addPostInit(program: Command): void {
  const command = program
    .command('post-init')
    .description('fix the node while kubeadm runs, or after it has ended')
    .usage('[options] [-- kubeadm init|join|upgrade ...]')
    .argument('[command...]', 'the kubeadm command to run; with --resume, the one that failed')
    .passThroughOptions()
    .option('--config <file>', 'also fix this kubeadm config')
    .option('--resume', 'finish a failed `kubeadm init`, without a reset')
    .addOption(new Option('--from-hook').hideHelp());
  having(command, withPatches, withRehearsal, withWaiting, withRules, withHost, withCluster, withOutput)
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher post-init -- kubeadm init --config kubeadm.yaml',
        'kubeadm-patcher post-init -- kubeadm join --config join.yaml',
        'kubeadm-patcher post-init --config kubeadm.yaml --resume',
      ),
    )
    .action(runPostInit);
}

export async function runPostInit(kubeadm: string[], flags: PostInitFlags): Promise<void> {
  const { postInit, runHook } = await import('../../commands/post-init');
  // JSON needs standard output to itself.
  const kubeadmOutput = flags.output === 'json' ? 'stderr' : 'stdout';
  const options = { ...flags, command: kubeadm, kubeadmOutput, onProgress: showProgress } as const;
  const report = await (flags.fromHook ? runHook : postInit)(options);
  // What kubeadm printed last, such as its own error, should stay in sight.
  const isQuiet =
    'kubeadmStatus' in report && report.changes.length + report.findings.length + report.mended.length === 0;
  printReport(report, { ...flags, tense: 'did', isQuiet });
}
