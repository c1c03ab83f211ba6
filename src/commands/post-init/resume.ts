import { hasClusterInfo } from '../../cluster/config-maps';
import { PatcherError } from '../../errors';
import { resumedInit, skippedPhases } from '../../kubeadm/command';
import { repairAfterKubeadm } from '../repair';
import { combine } from '../reporting';
import { readKubeadmCommand } from '../../node/running-kubeadm';
import { stateOfInit } from './afterwards';
import { POST_INIT } from './options';
import type { PostInitOptions, PostInitReport } from './options';
import { wrap } from './wrap';

/** Fixes the node, and runs the phases that a failed `kubeadm init` never reached. */
export async function resumeInit(
  options: PostInitOptions,
  given: readonly string[],
): Promise<PostInitReport> {
  const original =
    given.length > 0 || options.config === undefined
      ? given
      : ['kubeadm', 'init', '--config', options.config];
  const kubeadm = readKubeadmCommand(original, process.cwd());
  if (kubeadm.verb !== 'init' || kubeadm.phase !== undefined) {
    const remedy =
      'Give its config with `--config FILE`, or its whole command line after `--`. With any other, kubeadm would store the wrong configuration.';
    throw new PatcherError('usage', '--resume needs to know how `kubeadm init` was run', remedy);
  }
  const { config, configPath } = kubeadm;
  if (configPath !== undefined && !config) {
    throw new PatcherError(
      'unreadable',
      'cannot read the original config',
      'Name the file that init was given.',
      { file: configPath },
    );
  }
  if ((await stateOfInit(options)).pods.length === 0) {
    throw new PatcherError(
      'usage',
      'there is nothing to resume: kubeadm has written no control plane',
      'Run `kubeadm-patcher post-init -- kubeadm init` instead.',
    );
  }

  const patches = options.patches ?? kubeadm.configuredPatches;
  const fixed = await repairAfterKubeadm({ ...options, patches }, { ...POST_INIT, givenConfig: config });
  const { hasUploaded, api } = await stateOfInit(options);
  // Only the add-ons come later, and one that is missing may have been removed on purpose.
  const isJoinable = async (): Promise<boolean> =>
    skippedPhases(original, config).includes('bootstrap-token') || !api || (await hasClusterInfo(api));
  if (hasUploaded && (await isJoinable())) {
    const note =
      'There was nothing to resume. If an add-on is missing, `kubeadm init phase addon` installs it.';
    return { ...fixed, notes: [...fixed.notes, note] };
  }
  if (fixed.status === 'error') return fixed;
  const resumed = await wrap(options, resumedInit(original, config, hasUploaded), fixed.transaction);
  return { ...resumed, ...combine(fixed, resumed) };
}
