// Which of a node's settings an upgrade will change, and afterwards whether the others have survived.
import { CONTROL_PLANE, KUBELET } from '../../node/component';
import type { ComponentName } from '../../node/component';
import { driftOf, referenceOf } from '../../settings/drift';
import { describe } from '../../settings/describe';
import type { Drift } from '../../settings/drift/drift';
import { kubeletSettings } from '../../settings/kubelet-settings';
import { viewOf } from '../../settings/drift/pods';
import { isSame } from '../../settings/setting';
import type { Settings } from '../../settings/setting';
import type { Snapshot } from '../../node/snapshot';
import { configDrift } from '../../rules/config-drift';
import type { ReportedFinding } from '../report';

export interface Forecast {
  /** The settings that will change, in words. */
  changes: string[];
  /** Those that the patches keep. */
  patched: { component: string; name: string }[];
}

export function forecastFor(snapshot: Snapshot, getsPatches: boolean): Forecast {
  const reference = referenceOf(snapshot);
  const results = typeof reference === 'string' ? [] : driftOf(snapshot, reference);
  const drifts = results.filter((each): each is Drift => 'settings' in each);
  return {
    changes: drifts.flatMap(({ component, settings, patched }) =>
      [...settings, ...(getsPatches ? [] : patched)].map(
        ({ name, actual, after }) =>
          `${component}: ${name} changes from ${describe(actual) ?? 'not set'} to ${describe(after) ?? 'not set'}`,
      ),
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
  const message = 'the upgrade has changed settings that were stored';
  return [
    { rule: configDrift.name, severity: 'error', message, detail: lines.join('\n'), remedy, location: null },
  ];
}

function settingsOf({ pods, node }: Snapshot): Map<string, Settings> {
  const views = pods.flatMap((pod) => CONTROL_PLANE.flatMap((name) => viewOf(name, pod) ?? []));
  const all = views.map(({ name, settings }): [ComponentName, Settings] => [name, settings]);
  return new Map(node?.kubelet?.config ? [...all, [KUBELET, kubeletSettings(node.kubelet.config)]] : all);
}
