import { isIgnored } from '../../change/options';
import { PatcherError } from '../../errors';
import { launch } from '../../host/launch';
import { inPrivateDirectory } from '../../host/private-directory';
import type { KubeadmCommand } from '../../kubeadm/command';
import { readKubeadmCommand } from '../../node/running-kubeadm';
import { configDrift } from '../../rules/config-drift';
import { repairOnce, tryOptions } from '../repair/once';
import { watchKubeadm } from '../repair/watch';
import { combine, failureReport, reportOf, withFindings } from '../reporting';
import { checkArguments } from './arguments';
import { POST_INIT } from './options';
import type { LaunchPlan, PostInitOptions, PostInitReport } from './options';
import { prevent } from './prevent';
import { beforeUpgrade } from './upgrade';
import { verdictOnRewrite } from './verdict';

const DRY_RUN =
  "this is kubeadm's own dry run, without this node's edits and patches. See `kubeadm-patcher preflight`";

/** Prepares for kubeadm, runs it, fixes what blocks it meanwhile, and fixes the rest once it has succeeded. */
export async function wrap(
  given: PostInitOptions,
  command: readonly string[],
  continues?: string,
): Promise<PostInitReport> {
  const kubeadm = readKubeadmCommand(command, process.cwd());
  refuseUnclassified(kubeadm, command, given);
  const { verb, config } = kubeadm;
  const options = {
    ...given,
    patches: kubeadm.patches ?? given.patches ?? kubeadm.configuredPatches,
    // An upgrade reads the configuration of the cluster that it is given.
    kubeconfig: given.kubeconfig ?? (verb === 'upgrade' && !given.offline ? kubeadm.kubeconfig : undefined),
  };
  const unchanged = { command, config, report: reportOf({}) };
  if (kubeadm.isDryRun && kubeadm.step) options.onProgress?.({ message: DRY_RUN });
  if (verb === undefined || verb === 'reset') return passThrough(options, command);

  if (verb === 'upgrade' && kubeadm.program !== undefined) await checkArguments(kubeadm.program, command);
  await tryOptions(options);
  return inPrivateDirectory(async (scratch) => {
    const stop = verb !== 'upgrade' && (await verdictOnRewrite(options, kubeadm, scratch));
    if (stop) return reportOf({ findings: [stop] });
    const plan = await (verb === 'upgrade' ? beforeUpgrade : prevent)(options, kubeadm, unchanged, scratch);
    const { adopted } = plan.report;
    return plan.isStopped
      ? plan.report
      : { ...(await run(options, kubeadm, plan, continues)), ...(adopted && { adopted }) };
  });
}

/** A command that we do not understand may be an upgrade. */
function refuseUnclassified(
  { program, verb, isUnknown }: KubeadmCommand,
  command: readonly string[],
  options: PostInitOptions,
): void {
  if (program === undefined && verb === undefined)
    throw new PatcherError(
      'usage',
      `${command[0] ?? ''} is not kubeadm, so nothing would be fixed`,
      'Name kubeadm itself after `--`. For a script that runs it, use `kubeadm-patcher hook install`.',
    );
  if (isUnknown && !isIgnored(configDrift, options))
    throw new PatcherError(
      'usage',
      'kubeadm was not started, because what this command does is not known',
      `Put the subcommand first, as in \`kubeadm upgrade node FLAGS\`. To run it as it is, pass \`--ignore ${configDrift.name}\`.`,
    );
}

async function passThrough(options: PostInitOptions, command: readonly string[]): Promise<PostInitReport> {
  const child = await launch(command, options.kubeadmOutput ?? 'stdout');
  const kubeadmStatus = await child.status;
  if ('error' in child) return { ...failureReport(child.error), exitCode: kubeadmStatus, kubeadmStatus };
  if (kubeadmStatus !== 0)
    return { ...reportOf({ status: 'failed' }), exitCode: kubeadmStatus, kubeadmStatus };
  return {
    ...reportOf({ notChecked: ['the node (this kubeadm command does not set it up)'] }),
    kubeadmStatus,
  };
}

async function run(
  options: PostInitOptions,
  { verb, phase, program }: KubeadmCommand,
  plan: LaunchPlan,
  continues: string | undefined,
): Promise<PostInitReport> {
  const { command, config, report: prior } = plan;
  const child = await launch(command, options.kubeadmOutput ?? 'stdout');
  if ('error' in child)
    return {
      ...combine(prior, failureReport(child.error)),
      exitCode: child.status,
      kubeadmStatus: child.status,
    };
  const watched = { verb, config, patches: options.patches, isRunning: child.isRunning, ended: child.status };
  // However the watch ends, kubeadm is never left to run on alone.
  const during = await watchKubeadm(watched, options, POST_INIT.command).finally(() => child.status);
  const early = combine(prior, during);
  const kubeadmStatus = await child.status;
  if (kubeadmStatus !== 0)
    return {
      ...early,
      checked: [],
      notChecked: ['the node (kubeadm has failed)'],
      findings: [],
      status: 'failed',
      exitCode: kubeadmStatus,
      kubeadmStatus,
    };

  // After a single phase there may be no cluster yet, and the next phase may be about to start.
  const rest =
    phase !== undefined && verb !== 'upgrade' ? ({ scope: 'blocking', isLocalOnly: true } as const) : {};
  const lost = (await plan.verify?.()) ?? [];
  const late = await repairOnce(options, {
    ...POST_INIT,
    ...rest,
    givenConfig: config,
    kubeadm: program,
    isUpgrade: verb === 'upgrade',
    rehearsals: plan.rehearsals,
    continues: during.transaction ?? continues,
  });
  const report = withFindings(combine(early, late), [...lost, ...late.findings]);
  return { ...report, notes: [...prior.notes, ...late.notes], kubeadmStatus };
}
