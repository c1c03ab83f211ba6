import { Argument } from 'commander';
import type { Command } from 'commander';
import { examples } from '../options';

const SHELLS = ['bash', 'zsh', 'fish'] as const;

export function addCompletion(program: Command): void {
  program
    .command('completion')
    .description('print a script that completes these commands in a shell')
    .addArgument(new Argument('<shell>', 'the shell that will read it').choices(SHELLS))
    .addHelpText(
      'after',
      examples(
        'source <(kubeadm-patcher completion bash)',
        'kubeadm-patcher completion zsh > "${fpath[1]}/_kubeadm-patcher"',
        'kubeadm-patcher completion fish > ~/.config/fish/completions/kubeadm-patcher.fish',
      ),
    )
    .action(async (shell: (typeof SHELLS)[number]) => {
      const { vocabulary } = await import('../../commands/explain');
      const { grammarOf } = await import('../completion/grammar');
      const scripts = await import('../completion/scripts');
      process.stdout.write(scripts[shell](grammarOf(program, vocabulary())));
    });
}
