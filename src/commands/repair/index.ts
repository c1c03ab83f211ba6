import { refuseByRehearsal } from '../../change/carry-out/gate';
import { checkAgainstHook } from '../hook/flags';
import { inspect } from '../../change/inspection';
import { checkRestartOption, waitPolicyOf } from '../../change/options';
import { diagnose } from '../preflight';
import type { Report, ReportedFinding } from '../report';
import { combine, diffOf, reportedChanges, restartsOf, withFindings } from '../reporting';
import { runningKubeadm } from '../../node/running-kubeadm';
import { watchKubeadm } from './watch';
import { planRepair, repairOnce, tryOptions } from './once';
import type { RepairContext, RepairOptions } from './once';

const KUBEADM_IS_RUNNING: ReportedFinding = {
  rule: 'kubeadm',
  severity: 'at-risk',
  message: 'kubeadm is still running, and will store the configuration that it started with',
  remedy: 'Only what blocks it has been fixed. Run the command again when it has finished.',
  location: null,
};

/** Fixes this node, the named config and the cluster's stored configuration, as one transaction. */
export async function repair(options: RepairOptions = {}): Promise<Report> {
  checkRestartOption(options);
  checkAgainstHook(options);
  return options.dryRun ? dryRun(options) : repairAfterKubeadm(options, { command: 'repair', scope: 'all' });
}

async function dryRun(options: RepairOptions): Promise<Report> {
  const inspection = await inspect(options);
  const planned = planRepair(inspection, options, 'all');
  await refuseByRehearsal(planned, inspection.rehearsals);
  const { plan, refusals } = planned;
  const units = options.restart ? plan.restarts.map(({ unit }) => unit) : [];
  return {
    ...(await diagnose(inspection, options)),
    changes: [...reportedChanges(plan.changes.values()), ...restartsOf(units)],
    diff: diffOf(plan.changes.values()),
    notes: [
      ...new Set(
        [...refusals.values()].map(
          ({ location, message }) => `${location?.file ?? 'One fix'} would be left alone: ${message}.`,
        ),
      ),
    ],
  };
}

/** If kubeadm is running, only what blocks it is fixed at once. The rest follows when it exits. */
export async function repairAfterKubeadm(
  given: RepairOptions,
  context: RepairContext,
  limit?: number,
): Promise<Report> {
  const run = given.root === undefined ? runningKubeadm() : undefined;
  const options = { ...given, patches: given.patches ?? run?.patches };
  if (!run) return repairOnce(options, context);
  await tryOptions(options);
  const early = await watchKubeadm(
    run,
    options,
    context.command,
    limit ?? (options.wait === false ? 0 : waitPolicyOf(options).timeout),
  );
  if (!run.isRunning())
    return combine(
      early,
      await repairOnce(options, { ...context, givenConfig: run.config, continues: early.transaction }),
    );
  const state = await diagnose(await inspect(options, { isLocalOnly: true }), options);
  return combine(early, withFindings(state, [...state.findings, KUBEADM_IS_RUNNING]));
}
