import type { Command } from 'commander';
import type { AdoptOptions } from '../../commands/adopt/options';
import {
  COMPONENTS,
  examples,
  having,
  withCluster,
  withHost,
  withIgnore,
  withOutput,
  withPatches,
  withVersion,
} from '../options';
import type { OutputOptions } from '../options';
import { showProgress } from '../progress';
import { printReport } from '../terminal';

export function addAdopt(program: Command): void {
  const command = program
    .command('adopt')
    .description("store this node's hand edits, so that the next upgrade keeps them")
    .argument('[components...]', `${COMPONENTS}, coredns, kube-proxy (default: all)`)
    .option('--cluster-wide', 'store them for every node, although others lack them')
    .option('--from-backup [dir]', "take the edits from kubeadm's latest backup, or from this directory")
    .option('--config <file>', 'without a cluster, store them in this kubeadm config')
    .option('--dry-run', 'print the diff, and change nothing');
  having(command, withPatches, withIgnore, withVersion, withHost, withCluster, withOutput)
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher adopt --dry-run',
        'kubeadm-patcher adopt kube-apiserver',
        'kubeadm-patcher adopt --offline --config kubeadm.yaml',
        'kubeadm-patcher adopt --from-backup',
      ),
    )
    .action(async (components: string[], options: AdoptOptions & OutputOptions) => {
      const { adopt } = await import('../../commands/adopt');
      // In `--from-backup kubelet`, the word is a component: a backup's directory has a slash.
      const word =
        typeof options.fromBackup === 'string' && !options.fromBackup.includes('/') && options.fromBackup;
      const named = word ? { fromBackup: true, components: [word, ...components] } : { components };
      const report = await adopt({ ...options, ...named, onProgress: showProgress });
      printReport(report, { ...options, tense: options.dryRun ? 'would' : 'did' });
    });
}
