import { attempt } from '../../errors';
import { launch } from '../../host/launch';
import { isDryRunConfig, parseKubeadmCommand } from '../../model/kubeadm/command';
import { inspect } from '../inspection';
import { attend } from '../repair/attend';
import { planRepair, repairOnce } from '../repair/once';
import { combine, failureReport, reportOf } from '../reporting';
import { configOf } from '../running-kubeadm';
import { ERRAND } from './options';
import type { PostInitOptions, PostInitReport } from './options';

/** Runs kubeadm, mends what blocks it meanwhile, and mends the rest once it has succeeded. */
export async function wrap(
  options: PostInitOptions,
  command: readonly string[],
  continues?: string,
): Promise<PostInitReport> {
  const kubeadm = parseKubeadmCommand(command);
  const config = configOf(kubeadm, process.cwd());
  const isHarmless =
    kubeadm.verb === undefined ||
    kubeadm.verb === 'reset' ||
    (config && attempt(() => isDryRunConfig(config)) === true);
  // Bad options must fail before kubeadm has begun.
  if (!isHarmless) planRepair(await inspect(options, { isHurried: true }), options, 'blocking');

  const child = await launch(command, options.kubeadmOutput ?? 'stdout');
  if ('error' in child)
    return { ...failureReport(child.error), exitCode: child.status, kubeadmStatus: child.status };
  const run = { verb: kubeadm.verb, config, isRunning: child.isRunning };
  // However the attending ends, kubeadm is never left to run on alone.
  const early = isHarmless
    ? reportOf({})
    : await attend(run, options, ERRAND.command).finally(() => child.status);
  const kubeadmStatus = await child.status;
  if (kubeadmStatus !== 0)
    return { ...early, findings: [], status: 'failed', exitCode: kubeadmStatus, kubeadmStatus };
  if (isHarmless)
    return { ...early, notChecked: ['the node (this kubeadm command does not set it up)'], kubeadmStatus };

  // After a single phase there may be no cluster yet, and the next phase may be about to start.
  const rest =
    kubeadm.isPhase && kubeadm.verb !== 'upgrade' ? ({ scope: 'blocking', isHurried: true } as const) : {};
  const late = await repairOnce(options, {
    ...ERRAND,
    ...rest,
    reference: config,
    continues: early.transaction ?? continues,
  });
  return { ...combine(early, late), kubeadmStatus };
}
