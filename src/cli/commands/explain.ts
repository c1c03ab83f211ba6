import type { Command } from 'commander';
import { examples, withOutput } from '../options';
import type { OutputOptions } from '../options';
import { printJson } from '../terminal';
import { wrap } from '../text';

export function addExplain(program: Command): void {
  withOutput(program.command('explain'))
    .description('say what a rule checks, why, and how it is fixed')
    .argument('[rule]', 'all of them in short, by default')
    .addHelpText('after', examples('kubeadm-patcher explain', 'kubeadm-patcher explain flex-volume-dir'))
    .action(async (rule: string | undefined, { output }: OutputOptions) => {
      const { explain } = await import('../../commands/explain');
      const rules = explain(rule);
      if (output === 'json') {
        printJson({ version: 1, rules });
        return;
      }
      const sections = rules.flatMap(({ name, summary, why, mending }) => [
        `${name}\n${wrap(summary, '  ')}`,
        ...(rule === undefined ? [] : [`Why\n${wrap(why, '  ')}`, `How it is fixed\n${wrap(mending, '  ')}`]),
      ]);
      process.stdout.write(`${sections.join('\n\n')}\n`);
    });
}
