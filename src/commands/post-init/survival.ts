// Which of a node's settings an upgrade will change, and afterwards whether the others have survived.
import { KUBELET } from '../../kubeadm/components';
import { containerAmong } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { configDrift } from '../../rules/config-drift';
import { describe } from '../../settings/describe';
import { nodeDrift } from '../../settings/drift';
import { settingsOf } from '../../settings/read';
import { isSame } from '../../settings/setting';
import type { Setting } from '../../settings/setting';
import type { ReportedFinding } from '../report';

export interface Forecast {
  /** The settings that will change, in words. */
  changes: string[];
  /** Those that the patches keep. */
  patched: { component: string; name: string }[];
}

export function forecastFor(snapshot: Snapshot, getsPatches: boolean): Forecast {
  const { drifts } = nodeDrift(snapshot);
  return {
    changes: drifts.flatMap(({ name: component, settings, patched }) =>
      [...settings, ...(getsPatches ? [] : patched)].map(
        ({ name, actual, after }) =>
          `${component}: ${name} changes from ${describe(actual) ?? 'not set'} to ${describe(after) ?? 'not set'}`,
      ),
    ),
    patched: drifts.flatMap(({ name: component, patched }) =>
      getsPatches ? patched.map(({ name }) => ({ component, name })) : [],
    ),
  };
}

export function lostFindings(
  expected: readonly { component: string; name: string }[],
  before: Snapshot,
  after: Snapshot,
): ReportedFinding[] {
  const lost = expected.filter(
    ({ component, name }) =>
      !isSame(settingAmong(before, component, name), settingAmong(after, component, name)),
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

function settingAmong({ pods, node }: Snapshot, name: string, setting: string): Setting | undefined {
  const component = name === KUBELET ? node?.kubelet : containerAmong(pods, name);
  return component && settingsOf(component).get(setting);
}
