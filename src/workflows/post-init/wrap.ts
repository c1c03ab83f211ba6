import { attempt, PatcherError } from '../../errors';
import { launch } from '../../host/launch';
import { isDryRunConfig, namesKubeadm, parseKubeadmCommand } from '../../model/kubeadm/command';
import { watchKubeadm } from '../repair/watch';
import { repairOnce, tryOptions } from '../repair/once';
import { combine, failureReport, reportOf } from '../reporting';
import { configOf, patchesOf } from '../running-kubeadm';
import { POST_INIT } from './options';
import type { PostInitOptions, PostInitReport } from './options';

/** Runs kubeadm, fixes what blocks it meanwhile, and fixes the rest once it has succeeded. */
export async function wrap(
  given: PostInitOptions,
  command: readonly string[],
  continues?: string,
): Promise<PostInitReport> {
  const kubeadm = parseKubeadmCommand(command);
  if (kubeadm.verb === undefined && !namesKubeadm(command)) {
    const remedy =
      'Name kubeadm itself after `--`. For a script that runs it, use `kubeadm-patcher hook install`.';
    throw new PatcherError('usage', `${command[0] ?? ''} is not kubeadm, so nothing would be fixed`, remedy);
  }
  const config = configOf(kubeadm, process.cwd());
  const options = { ...given, patches: given.patches ?? patchesOf(kubeadm, process.cwd()) };
  const context = { ...POST_INIT, reference: config, isUpgrade: kubeadm.verb === 'upgrade' };
  const isHarmless =
    kubeadm.verb === undefined ||
    kubeadm.verb === 'reset' ||
    (config && attempt(() => isDryRunConfig(config)) === true);
  if (!isHarmless) await tryOptions(options);
  // An upgrade overwrites whatever is only in this node's files, and afterwards nothing shows what that was.
  const prior = context.isUpgrade && !isHarmless ? await repairOnce(options, context) : reportOf({});

  const child = await launch(command, options.kubeadmOutput ?? 'stdout');
  if ('error' in child)
    return {
      ...combine(prior, failureReport(child.error)),
      exitCode: child.status,
      kubeadmStatus: child.status,
    };
  const run = { verb: kubeadm.verb, config, patches: options.patches, isRunning: child.isRunning };
  // However the watch ends, kubeadm is never left to run on alone.
  const during = isHarmless
    ? reportOf({})
    : await watchKubeadm(run, options, POST_INIT.command).finally(() => child.status);
  const early = combine(prior, during);
  const kubeadmStatus = await child.status;
  if (kubeadmStatus !== 0)
    return { ...early, findings: [], status: 'failed', exitCode: kubeadmStatus, kubeadmStatus };
  if (isHarmless)
    return { ...early, notChecked: ['the node (this kubeadm command does not set it up)'], kubeadmStatus };

  // After a single phase there may be no cluster yet, and the next phase may be about to start.
  const rest =
    kubeadm.isPhase && kubeadm.verb !== 'upgrade' ? ({ scope: 'blocking', isHurried: true } as const) : {};
  const late = await repairOnce(options, {
    ...context,
    ...rest,
    continues: during.transaction ?? continues,
  });
  return { ...combine(early, late), kubeadmStatus };
}
