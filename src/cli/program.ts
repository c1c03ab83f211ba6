import { Command } from 'commander';
import { version } from '../../package.json';
import { addAdopt } from './commands/adopt';
import { addCompletion } from './commands/completion';
import { addExplain } from './commands/explain';
import { addFleet } from './commands/fleet';
import { addHook } from './commands/hook';
import { addPatch } from './commands/patch';
import { addPostInit } from './commands/post-init';
import { addPreflight } from './commands/preflight';
import { addApply, addSet, addUnset } from './commands/reconfigure';
import { addRepair } from './commands/repair';
import { addRollback } from './commands/rollback';
import { addUpgrade } from './commands/upgrade';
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
    .description("Keeps a kubeadm control plane's flags, volumes and stored configuration in agreement.")
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => undefined })
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher preflight                  what is broken, and what kubeadm will break',
        'kubeadm-patcher upgrade apply v1.34.3      upgrade, and keep the hand edits',
        'kubeadm-patcher repair --restart           fix this node and its cluster',
        'kubeadm-patcher adopt                      store hand edits, so that upgrades keep them',
        'kubeadm-patcher set kube-scheduler v=4     change a flag here and in the cluster',
        'kubeadm-patcher post-init -- kubeadm init  let an unmodified init succeed',
      ) + `\n${EXIT_CODES}`,
    );
  addPreflight(program);
  addPatch(program);
  addRepair(program);
  addAdopt(program);
  addSet(program);
  addUnset(program);
  addApply(program);
  addUpgrade(program);
  addPostInit(program);
  addHook(program, self);
  addRollback(program);
  addFleet(program, self);
  addExplain(program);
  addCompletion(program);
  return program;
}
