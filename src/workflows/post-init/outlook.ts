// What an upgrade will do to a node's settings, and afterwards what it has done.
import { API_SERVER, CONTROL_PLANE, ETCD, KUBELET } from '../../model/component';
import type { ComponentName } from '../../model/component';
import { whyUnreadable } from '../../model/adoption/adoptable';
import { driftOf, referenceOf } from '../../model/drift';
import { describe } from '../../model/drift/describe';
import type { Drift } from '../../model/drift/drift';
import { kubeletSettings } from '../../model/drift/kubelet-settings';
import { viewOf } from '../../model/drift/pods';
import { isSame } from '../../model/drift/settings';
import type { Settings } from '../../model/drift/settings';
import type { Snapshot } from '../../model/snapshot';
import { configDrift } from '../../rules/config-drift';
import type { ReportedFinding } from '../report';

export interface Outlook {
  /** Why kubeadm must not be started. */
  stop: ReportedFinding | undefined;
  /** The settings that will change, in words. */
  changes: string[];
  /** Those that the patches keep. */
  patched: { component: string; name: string }[];
}

export function outlookOf(snapshot: Snapshot, getsPatches: boolean): Outlook {
  const reference = referenceOf(snapshot);
  const results = typeof reference === 'string' ? [] : driftOf(snapshot, reference);
  const drifts = results.filter((each): each is Drift => 'settings' in each);
  const losses = drifts.flatMap(({ component, settings, patched }) =>
    [...settings, ...(getsPatches ? [] : patched)].map((setting) => ({ component, ...setting })),
  );
  // Only these two hold what cannot be had back.
  const unknown = ([API_SERVER, ETCD] as const).flatMap((name) => {
    const isInvalid = results.some(
      (each) => each.component === name && 'reason' in each && /invalid|patch/.test(each.reason),
    );
    const cause =
      whyUnreadable(snapshot, name) ?? (isInvalid ? 'its manifest or a patch is invalid' : undefined);
    return cause === undefined ? [] : [`${name}: ${cause}`];
  });
  const destructive = losses.flatMap(({ component, name, consequence }) =>
    consequence ? [`${component}: ${name}. ${consequence}`] : [],
  );
  const regardless = 'To upgrade regardless, pass `--ignore config-drift`.';
  const stops = [
    destructive.length > 0 &&
      finding(
        'kubeadm was not started, because the upgrade would destroy something',
        destructive,
        `\`kubeadm-patcher adopt\` stores the node's value, and \`apply COMPONENT --force\` writes the stored one. ${regardless}`,
      ),
    unknown.length > 0 &&
      finding(
        'kubeadm was not started, because what the upgrade would destroy is not known',
        unknown,
        `Correct that first. ${regardless}`,
      ),
  ];
  return {
    stop: stops.find((each) => each !== false),
    changes: losses.map(
      ({ component, name, actual, after }) =>
        `${component}: ${name} changes from ${describe(actual) ?? 'not set'} to ${describe(after) ?? 'not set'}`,
    ),
    patched: drifts.flatMap(({ component, patched }) =>
      getsPatches ? patched.map(({ name }) => ({ component, name })) : [],
    ),
  };
}

export function lostFindings(
  expected: readonly { component: string; name: string }[],
  before: Snapshot,
  after: Snapshot,
): ReportedFinding[] {
  const [old, now] = [settingsOf(before), settingsOf(after)];
  const lost = expected.filter(
    ({ component, name }) => !isSame(old.get(component)?.get(name), now.get(component)?.get(name)),
  );
  if (lost.length === 0) return [];
  const lines = [...new Set(lost.map(({ component, name }) => `${component}: ${name}`))];
  const remedy =
    'kubeadm has kept the old files in /etc/kubernetes/tmp. `kubeadm-patcher adopt --from-backup` and `apply` restore them.';
  return [
    { ...finding('the upgrade has changed settings that were stored', lines, remedy), severity: 'error' },
  ];
}

function settingsOf({ pods, node }: Snapshot): Map<string, Settings> {
  const views = pods.flatMap((pod) => CONTROL_PLANE.flatMap((name) => viewOf(name, pod) ?? []));
  const all = views.map(({ name, settings }): [ComponentName, Settings] => [name, settings]);
  return new Map(node?.kubelet?.config ? [...all, [KUBELET, kubeletSettings(node.kubelet.config)]] : all);
}

function finding(message: string, lines: readonly string[], remedy: string): ReportedFinding {
  return {
    rule: configDrift.name,
    severity: 'at-risk',
    message,
    detail: lines.join('\n'),
    remedy,
    location: null,
  };
}
