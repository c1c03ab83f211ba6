import { resolve } from 'node:path';
import { PatcherError, unlessFailed } from '../errors';
import type { Source } from '../formats/document';
import { ownSource } from '../host/named-file';
import type { HostOptions } from '../host/open';
import { birthOf, processesNamed, workingDirectoryOf } from '../host/processes';
import { KUBEADM_NAME, parseKubeadmCommand } from '../kubeadm/command';
import type { KubeadmCommand } from '../kubeadm/command';

export interface KubeadmRun {
  verb: KubeadmCommand['verb'];
  config: Source | undefined;
  /** The directory that its command line or its config names. */
  patches: string | undefined;
  isRunning(): boolean;
  /** Only for a child of this process. The end of any other has no event. */
  ended?: Promise<unknown>;
}

/** With its paths as they are from `directory`. */
export function readKubeadmCommand(command: readonly string[], directory: string): KubeadmCommand {
  const parsed = parseKubeadmCommand(command, (path) =>
    // A pipe can be read only once, and that is kubeadm's turn.
    /^\/(dev|proc)\//.test(path) ? undefined : unlessFailed(() => ownSource(resolve(directory, path))),
  );
  const [patches, configuredPatches] = [parsed.patches, parsed.configuredPatches].map(
    (path) => path && resolve(directory, path),
  );
  return { ...parsed, patches, configuredPatches };
}

/** A kubeadm that is changing this machine, whoever started it. */
export function runningKubeadm(): KubeadmRun | undefined {
  const found = processesNamed(KUBEADM_NAME)
    .map(({ pid, args }) => ({
      pid,
      birth: birthOf(pid),
      command: readKubeadmCommand(args, workingDirectoryOf(pid)),
    }))
    .find(({ birth, command }) => birth !== undefined && command.verb !== undefined);
  if (!found) return undefined;
  const { pid, birth, command } = found;
  return {
    verb: command.verb,
    config: command.config,
    patches: command.patches ?? command.configuredPatches,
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
