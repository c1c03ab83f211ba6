// Which of a node's settings an upgrade will change, and afterwards whether the others have survived.
import { KUBELET } from '../../kubeadm/components';
import { containerAmong } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { configDrift } from '../../rules/config-drift';
import { addOnDrifts } from '../../settings/add-ons';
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

/** Of these components and add-ons; or of all, if none is named. */
export function forecastFor(
  snapshot: Snapshot,
  getsPatches: boolean,
  components: readonly string[],
): Forecast {
  const isNamed = (name: string): boolean => components.length === 0 || components.includes(name);
  const drifts = nodeDrift(snapshot).drifts.filter(({ name }) => isNamed(name));
  const addOns = addOnDrifts(snapshot).drifts.filter(({ addOn }) => isNamed(addOn.name));
  const change = (component: string, name: string, now = 'not set', after = 'not set'): string =>
    `${component}: ${name} changes from ${now} to ${after}`;
  const patched = [
    ...drifts.flatMap((drift) => drift.patched.map(({ name }) => ({ component: drift.name, name }))),
    ...addOns.flatMap((drift) => drift.patched.map((name) => ({ component: drift.addOn.name, name }))),
  ];
  return {
    changes: [
      ...drifts.flatMap((drift) =>
        [...drift.settings, ...(getsPatches ? [] : drift.patched)].map(({ name, actual, after }) =>
          change(drift.name, name, describe(actual), describe(after)),
        ),
      ),
      ...addOns.flatMap(({ addOn, settings, returnsIn }) => [
        ...settings.map(({ name, now, after }) => change(addOn.name, name, now, after)),
        ...(returnsIn === undefined ? [] : [`${addOn.name} is installed again`]),
      ]),
    ],
    patched: getsPatches ? patched : [],
  };
}

export function lostFindings(
  expected: readonly { component: string; name: string }[],
  before: Snapshot,
  after: Snapshot,
): ReportedFinding[] {
  const { drifts } = addOnDrifts(after);
  const lost = expected.filter(
    ({ component, name }) =>
      drifts.some(
        ({ addOn, settings }) => addOn.name === component && settings.some((each) => each.name === name),
      ) || !isSame(settingAmong(before, component, name), settingAmong(after, component, name)),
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
