import { waitFor } from '../change/health-check';
import { emptyPlan } from '../change/plan';
import { attempt, PatcherError } from '../errors';
import { launch } from '../host/launch';
import { openHost } from '../host/host';
import { hasSystemd } from '../host/services';
import { isDryRunConfig, parseKubeadmCommand, resumedInit } from '../model/kubeadm-command';
import type { Kubelet } from '../model/kubelet';
import { kubeadmOutputOf } from '../model/node-snapshot';
import type { Pod } from '../model/pod';
import { attend } from './attend';
import { isKubeletRunning, whyPodUnhealthy } from './health-checks';
import { inspect } from './inspection';
import type { PreflightOptions, WaitOptions } from './options';
import { repairAfterKubeadm } from './repair';
import { patienceOf, planRepair, repairOnce } from './repair-once';
import type { Errand, RepairOptions } from './repair-once';
import type { Report, ReportedFinding } from './report';
import { combine, failureReport, reportOf, withFindings } from './reporting';
import { configOf, runningKubeadm } from './running-kubeadm';

const ERRAND: Errand = { command: 'post-init', scope: 'unattended' };
const MOST_ROUNDS = 10;

export interface PostInitOptions extends PreflightOptions, WaitOptions {
  /** A kubeadm command line to run; or, with `resume`, the one that failed. */
  command?: readonly string[] | undefined;
  /** Finish a failed `kubeadm init`. */
  resume?: boolean | undefined;
  /** Where kubeadm's standard output goes. */
  kubeadmOutput?: 'stdout' | 'stderr' | undefined;
}

export interface PostInitReport extends Report {
  /** kubeadm's own exit status, if it was run. Unless it is 0, `exitCode` is the same. */
  kubeadmStatus?: number;
}

/** Mends the node while kubeadm runs, or after it has ended. */
export async function postInit(options: PostInitOptions = {}): Promise<PostInitReport> {
  const { command = [], resume, root } = options;
  if (root !== undefined && (resume || command.length > 0)) {
    throw new PatcherError(
      'usage',
      'kubeadm cannot be run under --root',
      'Run the command on the node itself.',
    );
  }
  const unattended = withRestarts(options);
  if (resume) return resumeInit(unattended, command);
  return command.length > 0
    ? wrap(unattended, command)
    : afterwards(unattended, await repairAfterKubeadm(unattended, ERRAND));
}

/** What the systemd units run. A path unit is blind while its service runs, so this looks again before it ends. */
export async function runHook(options: PostInitOptions): Promise<Report> {
  let report = reportOf({});
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const seen = kubeadmOutputOf(openHost(options));
    report = combine(
      report,
      await repairAfterKubeadm(withRestarts(options), { ...ERRAND, command: 'hook' }, Infinity),
    );
    if (!runningKubeadm() && kubeadmOutputOf(openHost(options)) === seen) break;
  }
  return report;
}

function withRestarts(options: PostInitOptions): PostInitOptions & RepairOptions {
  return { ...options, restart: options.root === undefined && hasSystemd() };
}

async function wrap(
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

/** Waits for the control plane, and says so if init has left the cluster half made. */
async function afterwards(options: PostInitOptions, report: Report): Promise<Report> {
  if (options.root !== undefined) return report;
  const { hasFailed, pods, kubelet } = await stateOfInit(options);
  const findings = report.findings.filter(({ rule }) => !hasFailed || rule !== 'cluster');
  const isAwaited = options.wait !== false && isKubeletRunning() && report.status !== 'error';
  for (const pod of isAwaited ? pods : []) {
    const objection = await waitFor(pod.name, () => whyPodUnhealthy(pod, kubelet), patienceOf(options));
    if (objection === undefined) continue;
    findings.push(
      finding('health', `${pod.name} is not healthy: ${objection}`, 'Read `journalctl -u kubelet`.'),
    );
    break;
  }
  const remedy =
    'Finish it without a reset: `kubeadm-patcher post-init --config FILE --resume`, or `--resume -- kubeadm init FLAGS`.';
  if (hasFailed)
    findings.push(
      finding(
        'kubeadm',
        '`kubeadm init` did not finish: it has stored no configuration in the cluster',
        remedy,
      ),
    );
  return withFindings(report, findings);
}

function finding(rule: string, message: string, remedy: string): ReportedFinding {
  return { rule, severity: 'error', message, remedy, location: null };
}

interface InitState {
  hasFailed: boolean;
  hasFinished: boolean;
  pods: Pod[];
  kubelet: Kubelet | undefined;
}

async function stateOfInit(options: PostInitOptions): Promise<InitState> {
  const inspection = await inspect(options);
  const { pods, node } = inspection.snapshot(emptyPlan);
  const { cluster } = inspection;
  const controlPlane = pods.filter(({ isControlPlane }) => isControlPlane);
  const isUnstored = cluster?.kubeadm === undefined && cluster?.problems[0]?.status === 404;
  return {
    hasFailed: controlPlane.length > 0 && isUnstored,
    hasFinished: cluster?.kubeadm !== undefined,
    pods: controlPlane,
    kubelet: node?.kubelet,
  };
}

async function resumeInit(options: PostInitOptions, given: readonly string[]): Promise<PostInitReport> {
  const original =
    given.length > 0 || options.config === undefined
      ? given
      : ['kubeadm', 'init', '--config', options.config];
  const kubeadm = parseKubeadmCommand(original);
  if (kubeadm.verb !== 'init' || kubeadm.isPhase) {
    const remedy =
      'Give its config with `--config FILE`, or its whole command line after `--`. With any other, kubeadm would store the wrong configuration.';
    throw new PatcherError('usage', '--resume needs to know how `kubeadm init` was run', remedy);
  }
  const config = configOf(kubeadm, process.cwd());
  if (kubeadm.config !== undefined && !config) {
    throw new PatcherError(
      'unreadable',
      'cannot read the original config',
      'Name the file that init was given.',
      { file: kubeadm.config },
    );
  }
  if ((await stateOfInit(options)).pods.length === 0) {
    throw new PatcherError(
      'usage',
      'there is nothing to resume: kubeadm has written no control plane',
      'Run `kubeadm-patcher post-init -- kubeadm init` instead.',
    );
  }

  const mended = await repairAfterKubeadm(options, { ...ERRAND, reference: config });
  if ((await stateOfInit(options)).hasFinished)
    return {
      ...mended,
      notes: [...mended.notes, '`kubeadm init` had finished, so there was nothing to resume.'],
    };
  if (mended.status === 'error') return mended;
  const resumed = await wrap(options, resumedInit(original, config), mended.transaction);
  return { ...resumed, ...combine(mended, resumed) };
}
