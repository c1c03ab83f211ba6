import type { Command } from 'commander';
import type { HookOptions } from '../../commands/hook';
import { examples, having, withIgnore, withOutput, withRoot, withDesired } from '../options';
import type { OutputOptions } from '../options';
import { printReport } from '../terminal';

type Flags = Omit<HookOptions, 'self'> & OutputOptions;

export function addHook(program: Command, self: readonly string[]): void {
  const hook = program
    .command('hook')
    .description('have systemd run post-init whenever kubeadm writes its files')
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher hook install',
        'kubeadm-patcher hook install --root /mnt/image --executable /opt/bin/kubeadm-patcher',
        'kubeadm-patcher hook print --butane',
      ),
    );
  const withExecutable = (command: Command): Command =>
    command.option(
      '--executable <path>',
      "the command's path on the host (default: this one, or /opt/bin in an image)",
    );

  having(
    hook.command('install').description('write the units and start watching'),
    withExecutable,
    withDesired,
    withIgnore,
    withRoot,
    withOutput,
  ).action(async (options: Flags) => {
    const { installHook } = await import('../../commands/hook');
    printReport(await installHook({ ...options, self }), { ...options, hasVerdict: false });
  });
  having(
    hook.command('uninstall').description('stop watching and remove the units'),
    withRoot,
    withOutput,
  ).action(async (options: Flags) => {
    const { uninstallHook } = await import('../../commands/hook');
    printReport(uninstallHook(options), { ...options, hasVerdict: false });
  });
  having(
    hook
      .command('print')
      .description('print the units')
      .option('--butane', 'as a fragment of a Butane config'),
    withExecutable,
    withDesired,
    withIgnore,
    withRoot,
  ).action(async (options: Flags) => {
    const { printHook } = await import('../../commands/hook');
    process.stdout.write(printHook({ ...options, self }));
  });
}
