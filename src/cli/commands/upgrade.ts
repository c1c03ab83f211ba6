import { Argument, Option } from 'commander';
import type { Command } from 'commander';
import {
  examples,
  having,
  withOutput,
  withRehearsal,
  withRequestTimeout,
  withRules,
  withWaiting,
} from '../options';
import { runPostInit } from './post-init';
import type { PostInitFlags } from './post-init';

export function addUpgrade(program: Command): void {
  // No option of ours here may have the name of one of kubeadm's, such as --config, --patches or --kubeconfig.
  const command = program
    .command('upgrade')
    .description("run `kubeadm upgrade`, and keep this node's hand edits")
    .addArgument(
      new Argument('<step>', 'apply on the first control plane, node elsewhere').choices(['apply', 'node']),
    )
    .argument('[args...]', "kubeadm's own arguments: all that is not listed below")
    .allowUnknownOption()
    // Known only to be refused. Left to kubeadm, they would fail after this node had been changed.
    .addOption(new Option('--root <dir>').hideHelp())
    .addOption(new Option('--offline').hideHelp());
  having(command, withRehearsal, withWaiting, withRequestTimeout, withRules, withOutput)
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher upgrade apply v1.34.3',
        'kubeadm-patcher upgrade apply --config upgrade.yaml --yes',
        'kubeadm-patcher upgrade node',
      ),
    )
    .action((step: string, args: string[], flags: PostInitFlags) =>
      runPostInit(['kubeadm', 'upgrade', step, ...args], flags),
    );
}
