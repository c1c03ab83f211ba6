// Carries out a `set`, `unset` or `apply`, and tells how it left things.
import { carryOut } from '../../change/carry-out';
import type { Result, Planner } from '../../change/carry-out';
import { forcedNotes } from '../../change/carry-out/gate';
import { isKubeletRunning } from '../../change/carry-out/health-checks';
import type { RestartPolicy } from '../../change/carry-out/stages';
import { inspect } from '../../change/inspection';
import { emptyPlan } from '../../change/plan';
import { updateRecords } from '../../change/record';
import type { Finding } from '../../finding';
import { diagnose } from '../preflight';
import { unhealthyFinding } from '../repair/report';
import type { Report } from '../report';
import { diffOf, reported, reportedChanges, restartsOf, withFindings } from '../reporting';
import { unusedConfig } from '../unused-config';
import { refuseWhileKubeadmRuns } from '../../node/running-kubeadm';
import type { ReconfigureOptions, SetReport } from './options';
import type { Reconfiguration } from './plan';

const NOT_STORED =
  "The change is in this node's file, but is not stored. Run the same command again once the control plane is healthy.";

export async function reconfigure(
  { command, restarts }: Pick<RestartPolicy, 'restarts'> & { command: string },
  options: ReconfigureOptions,
  planner: Planner<Reconfiguration>,
): Promise<SetReport> {
  refuseWhileKubeadmRuns(options);
  const restartPolicy = { restarts, waits: true, isStrict: true };
  const outcome = await carryOut(options, { command, restartPolicy }, planner);
  const { first, last, transaction } = outcome;
  const { inspection, before, whole, stages } = first;
  const afterwards = transaction ? await inspect(options, { rehearsals: inspection.rehearsals }) : inspection;
  const warnings = [
    ...unusedConfig(before, options.config),
    ...(options.dryRun
      ? []
      : await updateRecords(afterwards, transaction ? afterwards.snapshot(emptyPlan) : before)),
  ];
  if (!transaction) {
    const units = restartsOf(stages.flatMap(({ restart }) => restart ?? []));
    return reportOn(outcome, warnings, await diagnose(inspection, options, whole), {
      changes: [...reportedChanges(whole.changes.values()), ...units],
      diff: diffOf(whole.changes.values()),
    });
  }
  const { made, restarted, stillUnhealthy, id } = transaction;
  const isStored = stillUnhealthy.length === 0 && !last.awaitsCluster;
  const unstored = last.stored.changes.size === 0 && !last.awaitsCluster ? [] : [NOT_STORED];
  const isProved = inspection.host.kind !== 'live' || isKubeletRunning();
  const report = reportOn(outcome, warnings, await diagnose(afterwards, options), {
    changes: [...reportedChanges(made), ...restartsOf(restarted)],
    diff: diffOf(made),
    ...(id !== undefined && !first.onlyRestarts && { transaction: id }),
  });
  return {
    ...withFindings(report, [
      ...stillUnhealthy.map((each) => reported(unhealthyFinding(each))),
      ...report.findings,
    ]),
    applied: report.applied,
    adopted: isStored ? report.adopted : [],
    notes: isStored ? report.notes : unstored,
    notChecked: [...report.notChecked, ...(isProved ? [] : ['that the change works (no kubelet runs)'])],
  };
}

function reportOn(
  { first, last }: Result<Reconfiguration>,
  warnings: readonly Finding[],
  state: Report,
  done: Partial<Report>,
): SetReport {
  return {
    ...withFindings(state, [
      ...[...first.warnings, ...warnings].map((finding) => reported(finding)),
      ...state.findings,
    ]),
    ...done,
    applied: first.applied,
    adopted: last.adopted ?? [],
    notes: [...forcedNotes(first.overruled), ...last.notes],
    notChecked: [...state.notChecked, ...first.notChecked],
  };
}
