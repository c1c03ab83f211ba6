// The order in which a plan is carried out on a node, and what is awaited after each part.
import { readAwaitedRestarts } from '../awaited-restarts';
import type { AwaitedRestart } from '../awaited-restarts';
import type { Change } from '../plan';
import { isUnitChange } from '../transaction';
import type { Stage } from '../transaction';
import { isSameData } from '../../data';
import { PatcherError } from '../../errors';
import { actionsOf } from '../../finding';
import { invocationOf } from '../../host/services';
import { KUBELET_UNIT } from '../../kubeadm/paths';
import type { StaticPod } from '../../node/pods/static-pods';
import { isKubeletRunning, podCheck, serviceCheck, whyNotRestart } from './health-checks';
import type { Planned } from './planned';

export interface RestartPolicy {
  /** `own`: only for what this run fixes. `all`: also for what an earlier one left waiting. */
  restarts: 'none' | 'own' | 'all';
  waits: boolean;
  /** A restart that cannot be made is a failure, and not just a finding. */
  isStrict?: boolean;
}

export interface Schedule {
  stages: Stage[];
  /** Every restart that a fix needs, now or from an earlier run. */
  needed: AwaitedRestart[];
  /** Why a unit that should be restarted is not. */
  obstacles: Map<string, string>;
}

export function schedule(planned: Planned, { restarts, waits, isStrict }: RestartPolicy): Schedule {
  const { before, after, plan } = planned;
  const isLive = before.host.kind === 'live';
  const kubelet = after.node?.kubelet;
  const needed = isLive ? neededRestarts(planned) : [];
  const obstacles = new Map<string, string>();
  // The runtime first: the kubelet needs it to come up.
  const due = { none: [], own: isLive ? plan.restarts : [], all: needed }[restarts];
  const units = [...new Set(due.map(({ unit }) => unit))]
    .sort((a, b) => Number(a === KUBELET_UNIT) - Number(b === KUBELET_UNIT))
    .filter((unit) => {
      const obstacle = whyNotRestart(unit, kubelet);
      if (obstacle !== undefined && isStrict)
        throw new PatcherError('usage', obstacle.replace(/\.$/, ''), "Finish the kubelet's upgrade first.");
      if (obstacle !== undefined) obstacles.set(unit, obstacle);
      return obstacle === undefined;
    });

  const unscheduled = new Set(plan.changes.values());
  const take = (belongs: (change: Change) => boolean): Change[] =>
    [...unscheduled].filter((change) => belongs(change) && unscheduled.delete(change));
  const watchesPods = isLive && waits && (isKubeletRunning() || units.includes(KUBELET_UNIT));
  const podStages = (before.node?.staticPods ?? []).map((pod): Stage => {
    const fixed = after.node?.staticPods.find(({ original }) => original.pod.id === pod.original.pod.id)
      ?.running.pod;
    const isReplaced = fixed !== undefined && !isSameData(fixed.field.value, pod.running.pod.field.value);
    return {
      // The original is fixed before its copy goes, so that the pod is replaced only once.
      changes: [
        ...take((change) => change.kind === 'write' && change.name === pod.original.path),
        ...take((change) => isCopyOf(pod, change)),
      ],
      check: watchesPods && isReplaced ? podCheck(fixed, kubelet, pod.running.pod) : undefined,
    };
  });
  const stages: Stage[] = [
    { changes: take(({ kind }) => kind === 'mkdir' || kind === 'copy') },
    { changes: take((change) => change.kind === 'write' && change.home.kind === 'configmap') },
    { changes: take((change) => change.kind === 'write' && !isUnitChange(change)) },
    // After the files that it holds are fixed, and before a unit makes the kubelet use the copy.
    { changes: take(({ kind }) => kind === 'copy-tree') },
    { changes: take(() => true) },
    ...units.map((unit) => {
      const expectations = needed.flatMap((each) => (each.unit === unit && each.expect ? [each.expect] : []));
      // Before kubeadm has run, the kubelet cannot stay up.
      const canBeHealthy = unit !== KUBELET_UNIT || kubelet?.isConfigured === true;
      return {
        changes: [],
        restart: unit,
        check: waits && canBeHealthy ? serviceCheck(unit, kubelet, expectations) : undefined,
      };
    }),
    ...podStages,
  ];
  return {
    stages: stages.filter(({ changes, restart }) => changes.length > 0 || restart !== undefined),
    needed,
    obstacles,
  };
}

function isCopyOf({ copies }: StaticPod, change: Change): boolean {
  return change.kind === 'move' && copies.some(({ path }) => path === change.from);
}

function neededRestarts({ fixed }: Planned): AwaitedRestart[] {
  const fresh = fixed.flatMap((finding) =>
    actionsOf(finding)
      .filter((action) => action.kind === 'restart')
      .map(({ unit, expect }) => ({
        unit,
        invocation: invocationOf(unit) ?? '',
        rule: finding.rule,
        severity: finding.severity,
        message: finding.message,
        ...(expect && { expect }),
      })),
  );
  // A new value for a setting supersedes the one that an earlier run was waiting for.
  const earlier = readAwaitedRestarts().filter(
    (old) => !fresh.some(({ rule, unit }) => rule === old.rule && unit === old.unit),
  );
  return [...earlier, ...fresh];
}
