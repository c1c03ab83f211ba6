import { Argument, InvalidArgumentError } from 'commander';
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

const STEPS = ['apply', 'node'];

function stepIn(word: string): string {
  if (STEPS.includes(word)) return word;
  throw new InvalidArgumentError(
    'Write apply or node first. To look ahead, run `kubeadm-patcher preflight`.',
  );
}

export function addUpgrade(program: Command): void {
  // No option of ours here may have the name of one of kubeadm's, such as --config, --patches or --kubeconfig.
  const command = program
    .command('upgrade')
    .description("run `kubeadm upgrade`, and keep this node's hand edits")
    .addArgument(
      new Argument('<step>', 'apply on the first control plane, node elsewhere')
        .choices(STEPS)
        .argParser(stepIn),
    )
    .argument('[args...]', "kubeadm's own arguments: all that is not listed below")
    .allowUnknownOption();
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
