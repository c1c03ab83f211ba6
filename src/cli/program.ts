import { Command } from 'commander';
import { version } from '../../package.json';
import { addCompletion } from './commands/completion';
import { addExplain } from './commands/explain';
import { addFleet } from './commands/fleet';
import { addHook } from './commands/hook';
import { addPatch } from './commands/patch';
import { addPostInit } from './commands/post-init';
import { addPreflight } from './commands/preflight';
import { addRepair } from './commands/repair';
import { addRollback } from './commands/rollback';
import { examples } from './options';

const EXIT_CODES = `
Exit status:
  0  healthy; there may be warnings
  1  broken now; for \`patch --check\`, something would change
  2  bad usage or input, a failed write, or a change that was undone
  3  works now, but the next kubeadm run will fail or undo the fix
  4  something could not be read or safely edited`;

export function createProgram(self: readonly string[]): Command {
  const program = new Command('kubeadm-patcher')
    .description('Finds and fixes the paths that break kubeadm on hosts with a read-only /usr.')
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => undefined })
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher preflight                  what is broken, and what kubeadm will break',
        'kubeadm-patcher repair --restart           fix this node and its cluster',
        'kubeadm-patcher post-init -- kubeadm init  let an unmodified init succeed',
      ) + `\n${EXIT_CODES}`,
    );
  addPreflight(program);
  addPatch(program);
  addRepair(program);
  addPostInit(program);
  addHook(program, self);
  addRollback(program);
  addFleet(program, self);
  addExplain(program);
  addCompletion(program);
  return program;
}
