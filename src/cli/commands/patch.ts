import { isatty } from 'node:tty';
import type { Command } from 'commander';
import { PatcherError } from '../../errors';
import type { PatchOptions } from '../../commands/patch';
import { examples, having, repeatable, withHost, withOutput, withRules } from '../options';
import type { OutputOptions } from '../options';
import { printPatchReport } from '../terminal';

export function addPatch(program: Command): void {
  const command = program
    .command('patch')
    .description('rewrite the named files and nothing else')
    .argument('[paths...]', 'files, directories, or - for standard input (the default)')
    .option('-i, --in-place', 'write the files instead of printing them')
    .option('--diff', 'print a diff that `git apply` accepts')
    .option('--check', 'change nothing, and exit 1 if something would change')
    .option('--exclude <path>', 'leave out this file or directory (repeatable)', repeatable)
    .option('--emit-patches <dir>', 'write the fix as a kubeadm patches directory');
  having(command, withRules, withHost, withOutput)
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher patch --os fedora-coreos kubeadm.yaml',
        'kubeadm-patcher patch --os fedora-coreos --in-place clusters/',
        'kustomize build . | kubeadm-patcher patch --flex-volume-dir /var/lib/kubelet/volumeplugins',
      ),
    )
    .action(async (paths: string[], options: PatchOptions & OutputOptions) => {
      if (paths.length === 0 && options.emitPatches === undefined && isatty(0)) {
        throw new PatcherError(
          'usage',
          'there is nothing to patch',
          'Name a file or a directory, or pipe one in.',
        );
      }
      const { patch } = await import('../../commands/patch');
      printPatchReport(patch({ ...options, paths }), options);
    });
}
