// The upgrade that kubeadm is about to make, as a plan, and the gate's verdict on it.
import { judge } from '../../change/gate';
import { emptyPlan, extend } from '../../change/plan';
import { attempt, PatcherError } from '../../errors';
import { actionsOf, refusalOf } from '../../finding';
import type { Action } from '../../finding';
import { whyUnreadable } from '../../model/adoption/adoptable';
import { API_SERVER, CONTROL_PLANE, ETCD } from '../../model/component';
import type { ControlPlaneName } from '../../model/component';
import { controlPlanesOf } from '../../model/effects/control-planes';
import { documentIn } from '../../model/kubeadm/command';
import type { KubeadmCommand } from '../../model/kubeadm/command';
import { MANIFESTS_DIR } from '../../model/paths';
import { isRejected, podOf } from '../../model/pods/pod';
import type { Snapshot } from '../../model/snapshot';
import { configDrift } from '../../rules/config-drift';
import { errorsAfter } from '../carry-out/gate';
import type { Inspection } from '../inspection';
import type { RuleOptions } from '../options';
import type { ReportedFinding } from '../report';

const FIRST_WITH_UPGRADE_CONFIGURATION = 30;

const regardless = (rule: string): string => `To upgrade regardless, pass \`--ignore ${rule}\`.`;

export function notStarted(
  cause: string,
  lines: readonly string[],
  remedy: string,
  rule = configDrift.name,
): ReportedFinding {
  return {
    rule,
    severity: 'at-risk',
    message: `kubeadm was not started, because ${cause}`,
    detail: [...new Set(lines)].join('\n'),
    remedy: `${remedy} ${regardless(rule)}`,
    location: null,
  };
}

export function unjudged(causes: readonly string[]): ReportedFinding {
  return notStarted('what the upgrade would destroy is not known', causes, 'Correct that first.');
}

/** Why kubeadm must not be started. Nothing if it may. */
export function verdictOn(
  inspection: Inspection,
  { upgradesEtcd, config }: KubeadmCommand,
  getsPatches: boolean,
  options: RuleOptions,
): ReportedFinding | undefined {
  const before = inspection.snapshot(emptyPlan);
  const { running, next, shared } = controlPlanesOf(withGivenConfig(before, config));
  const { pods } = getsPatches ? next : shared;
  const names = CONTROL_PLANE.filter((name) => running.pods.get(name) && (name !== ETCD || upgradesEtcd));
  // Only these two hold what cannot be had back.
  const causes = names
    .filter((name) => name === API_SERVER || name === ETCD)
    .flatMap((name) => {
      const generated = pods.get(name);
      const cause = whyUnknown(before, name) ?? (typeof generated === 'string' ? generated : undefined);
      return cause === undefined ? [] : [`${name}: ${cause}`];
    });
  if (causes.length > 0) return unjudged([...causes, ...inspection.findings.map(({ message }) => message)]);

  const writes = names.flatMap((name): Action[] => {
    const view = pods.get(name);
    const path = `${MANIFESTS_DIR}/${name}.yaml`;
    return typeof view === 'object' ? [{ kind: 'create', path, text: JSON.stringify(view.pod.value) }] : [];
  });
  const after = attempt(() => inspection.snapshot(extend(emptyPlan, before.host, writes)));
  if (after instanceof PatcherError) return unjudged([after.message]);
  const refusals = judge(before, after);
  if (refusals.length > 0)
    return notStarted(
      'the upgrade would destroy something',
      refusals.map(
        ({ component, settings: [name], consequence }) =>
          `${component}: ${name ?? 'its pod'}. ${consequence}`,
      ),
      "`kubeadm-patcher adopt` stores the node's value, and `apply COMPONENT --force` writes the stored one.",
    );

  // What has a fix gets it while kubeadm waits for the pod.
  const [first, ...others] = errorsAfter(before, after, options).filter(
    (finding) => actionsOf(finding).length === 0 || refusalOf(finding),
  );
  if (!first) return undefined;
  const remedy = typeof first.remedy === 'string' ? first.remedy : 'Correct that first.';
  const lines = [first, ...others].flatMap(({ message, detail }) => [message, ...(detail ? [detail] : [])]);
  return notStarted(
    'a pod could not start after the upgrade',
    lines,
    remedy,
    first.rule === 'input' ? undefined : first.rule,
  );
}

/** Before 1.30, a ClusterConfiguration that `upgrade apply` is given takes the place of the stored one. */
function withGivenConfig(snapshot: Snapshot, given: KubeadmCommand['config']): Snapshot {
  const config = snapshot.node?.reference;
  const isRead =
    documentIn(given, 'ClusterConfiguration') &&
    (snapshot.version?.minor ?? 0) < FIRST_WITH_UPGRADE_CONFIGURATION;
  return isRead ? { ...snapshot, cluster: undefined, configs: config ? [config] : [] } : snapshot;
}

function whyUnknown(snapshot: Snapshot, name: ControlPlaneName): string | undefined {
  const pod = podOf(snapshot.pods, name);
  return whyUnreadable(snapshot, name) ?? (pod && isRejected(pod) ? 'its manifest is invalid' : undefined);
}
