import { resolve } from 'node:path';
import { PatcherError, unlessFailed } from '../errors';
import type { Source } from '../formats/source';
import type { HostOptions } from '../host/host';
import { birthOf, processesNamed, workingDirectoryOf } from '../host/processes';
import { parseKubeadmCommand } from '../model/kubeadm/command';
import type { KubeadmCommand } from '../model/kubeadm/command';
import { ownSource } from './options';

export interface KubeadmRun {
  verb: KubeadmCommand['verb'];
  config: Source | undefined;
  /** Its `--patches`. */
  patches: string | undefined;
  isRunning(): boolean;
}

export function patchesOf({ patches }: KubeadmCommand, directory: string): string | undefined {
  return patches ? resolve(directory, patches) : undefined;
}

export function configOf({ config }: KubeadmCommand, directory: string): Source | undefined {
  // A pipe can be read only once, and that is kubeadm's turn.
  if (config === undefined || /^\/(dev|proc)\//.test(config)) return undefined;
  return unlessFailed(() => ownSource(resolve(directory, config)));
}

/** A kubeadm that is changing this machine, whoever started it. */
export function runningKubeadm(): KubeadmRun | undefined {
  const found = processesNamed('kubeadm')
    .map(({ pid, args }) => ({ pid, birth: birthOf(pid), command: parseKubeadmCommand(args) }))
    .find(({ birth, command }) => birth !== undefined && command.verb !== undefined);
  if (!found) return undefined;
  const { pid, birth, command } = found;
  const directory = workingDirectoryOf(pid);
  return {
    verb: command.verb,
    config: configOf(command, directory),
    patches: patchesOf(command, directory),
    isRunning: () => birthOf(pid) === birth,
  };
}

export function refuseWhileKubeadmRuns({ root }: HostOptions): void {
  if (root === undefined && runningKubeadm())
    throw new PatcherError(
      'locked',
      'kubeadm is running, and may be rewriting the files',
      'Run the command again when it has finished.',
    );
}
