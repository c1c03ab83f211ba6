import { readAwaitedRestarts } from '../../change/awaited-restarts';
import type { AwaitedRestart } from '../../change/awaited-restarts';
import { emptyPlan } from '../../change/plan';
import type { Plan } from '../../change/plan';
import { counting } from '../../change/progress';
import { ApiError, caught } from '../../cluster/api';
import { readWorkloads } from '../../cluster/state';
import type { Json } from '../../data';
import { attempt } from '../../errors';
import { actionsOf } from '../../finding';
import type { Finding } from '../../finding';
import { liveWorkload } from '../../node/read-node';
import type { Snapshot } from '../../node/snapshot';
import type { Rule } from '../../rules/rule';
import { caveatFinding, check, coverageOf, distinct, failuresOf } from '../../rules/check';
import { accessToKubelets } from './kubelet-access';
import { measurementsOf } from './measurements';
import { healthOfPeers } from './peer-stores';
import { healthOfPods } from './pod-health';
import { inspect } from '../../change/inspection';
import type { Inspection } from '../../change/inspection';
import { selectedRules } from '../../change/options';
import type { PreflightOptions } from '../../change/options';
import type { Report } from '../report';
import { reported, reportOf, versionPart } from '../reporting';
import { rehearseNode, withRefusals } from './rehearse';
import { asUpgradePlan, looksSeveralAhead } from './upgrade-plan';

/** Reports what is broken now, and what the next kubeadm run will break. Changes nothing. */
export async function preflight(options: PreflightOptions = {}): Promise<Report> {
  return diagnose(await inspect(options), options, emptyPlan, { isThorough: true });
}

/** Of the node as `plan` would leave it. `isThorough` also probes every pod, rehearses what has yet to run, and measures. */
export async function diagnose(
  inspection: Inspection,
  options: PreflightOptions,
  plan: Plan = emptyPlan,
  { isThorough = false } = {},
): Promise<Report> {
  const rules = selectedRules(options);
  const bare = inspection.snapshot(plan);
  const workloads = await liveWorkloads(inspection, bare, rules);
  const isListed = !(workloads instanceof ApiError);
  const snapshot = isListed && workloads.length > 0 ? inspection.snapshot(plan, workloads) : bare;

  const { rehearsals } = inspection;
  const refusals = isThorough ? await rehearseNode(rehearsals, bare) : [];
  const found = rules
    .flatMap((rule) => check(rule, snapshot))
    .filter((finding) => !rehearsals.disproves(finding));
  const caveats = found.flatMap((finding) =>
    actionsOf(finding).flatMap((action) =>
      action.kind === 'caveat' ? [caveatFinding(finding.rule, action)] : [],
    ),
  );
  const awaited = (inspection.isRunning ? readAwaitedRestarts(inspection.host.root) : []).filter(({ rule }) =>
    rules.some(({ name }) => name === rule),
  );
  const probes = Promise.all([
    healthOfPods(bare, isThorough),
    ...(isThorough
      ? [healthOfPeers(inspection, bare, options), accessToKubelets(inspection, bare, options)]
      : []),
  ]);
  const health = await counting({ message: 'probing the control plane' }, options, probes);
  const findings = distinct([
    ...withRefusals([...health.flatMap((each) => each.findings), ...found], refusals),
    ...awaited.map((each) => awaitingRestart(each)),
    ...failuresOf(snapshot),
    ...inspection.findings,
    ...caveats,
  ]);
  const hasOptions =
    options.config !== undefined || Object.values(snapshot.desired).some((value) => value !== undefined);
  const fixer = hasOptions ? 'With the same options, `kubeadm-patcher repair`' : undefined;
  const ordered = looksSeveralAhead(snapshot) ? asUpgradePlan(findings, snapshot) : findings;
  return reportOf({
    findings: ordered.map((finding) => reported(finding, fixer)),
    ...coverageOf(
      snapshot,
      rules,
      [
        ...inspection.notChecked,
        ...health.flatMap((each) => each.notChecked),
        ...(isListed ? [] : [`the cluster's workloads (${workloads.message})`]),
      ],
      rehearsals.coverage(),
    ),
    ...versionPart(snapshot.version),
    ...(isThorough && measurementsOf(snapshot, rules)),
  });
}

/** Listing every pod is costly, and tells nothing unless a directory has moved. */
async function liveWorkloads(
  { cluster }: Inspection,
  snapshot: Snapshot,
  rules: readonly Rule[],
): Promise<Json[] | ApiError> {
  const isNeeded = (): boolean => rules.some((rule) => rule.needsWorkloads?.(snapshot));
  if (!cluster?.api || cluster.isReadOnly || attempt(isNeeded) === false) return [];
  const namesDirectory = (item: Json): boolean =>
    liveWorkload(item).some((each) => each.hostPaths.length + each.pathVariables.length > 0);
  return readWorkloads(cluster.api, namesDirectory).catch(caught);
}

/** A fix that awaits a restart keeps its finding's severity. */
export function awaitingRestart(
  { rule, severity, message, unit }: AwaitedRestart,
  obstacle?: string,
): Finding {
  const command = `\`systemctl restart ${unit.replace(/\.service$/, '')}\``;
  return {
    rule,
    severity,
    message,
    detail: `This is fixed on disk, but ${unit} has not been restarted since.`,
    remedy:
      obstacle === undefined
        ? `Run ${command}, or \`kubeadm-patcher repair --restart\`.`
        : `${obstacle} Run ${command} once the upgrade has reached the kubelet.`,
  };
}
