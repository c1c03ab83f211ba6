// What goes before a `kubeadm upgrade`, which overwrites whatever is only in this node's files.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { emptyPlan } from '../../change/plan';
import { attempt, PatcherError } from '../../errors';
import { child, rootOf, set, textOf } from '../../formats/field';
import { rewrite } from '../../formats/rewrite';
import { parseDocuments } from '../../formats/source';
import { CONTROL_PLANE, KUBELET } from '../../model/component';
import type { ComponentName } from '../../model/component';
import { driftOf, referenceOf } from '../../model/drift';
import { describe } from '../../model/drift/describe';
import type { Drift } from '../../model/drift/drift';
import { kubeletSettings } from '../../model/drift/kubelet-settings';
import { viewOf } from '../../model/drift/pods';
import { isSame } from '../../model/drift/settings';
import type { Settings } from '../../model/drift/settings';
import { withFlagValue } from '../../model/kubeadm/command';
import type { KubeadmCommand } from '../../model/kubeadm/command';
import type { Snapshot } from '../../model/snapshot';
import { configDrift } from '../../rules/config-drift';
import { adoptOnce } from '../adopt';
import { inspect } from '../inspection';
import { ownSource, selectedRules } from '../options';
import { repairOnce, waitPolicyOf } from '../repair/once';
import type { ReportedFinding } from '../report';
import { combine, withFindings } from '../reporting';
import type { LaunchPlan } from './launch-plan';
import { POST_INIT } from './options';
import type { PostInitOptions } from './options';

// The other phases refuse patches, and write none of the files.
const PATCHED_PHASES = [undefined, 'control-plane', 'kubelet-config'];

/** Fixes the node, stores its edits, and has kubeadm take the patches. `scratch` is a private directory. */
export async function beforeUpgrade(
  options: PostInitOptions,
  kubeadm: KubeadmCommand,
  unchanged: LaunchPlan,
  scratch: string,
): Promise<LaunchPlan> {
  const context = { ...POST_INIT, reference: unchanged.config, isUpgrade: true };
  const repaired = await repairOnce(options, context);
  const read = async (): Promise<Snapshot> => (await inspect(options, context)).snapshot(emptyPlan);
  if (!selectedRules(options).includes(configDrift) || !PATCHED_PHASES.includes(kubeadm.phase))
    return { ...unchanged, report: repaired };
  const { onProgress } = waitPolicyOf(options);
  const adoption = await adoptOnce(options, { ...context, yieldsInConflict: true }).catch(
    (error: unknown) => {
      // Whether the upgrade may go on depends on what it would destroy, which is judged below.
      if (!(error instanceof PatcherError)) throw error;
      onProgress({ message: `cannot store this node's edits: ${error.message}` });
      return undefined;
    },
  );
  const adopted = adoption?.adopted ?? [];
  const report = { ...(adoption ? combine(repaired, adoption) : repaired), adopted };
  for (const { component, name, storedIn } of adopted)
    if (storedIn !== null) onProgress({ message: `${component}: ${name} is stored in ${storedIn}` });

  const snapshot = await read();
  const patched = withPatches(unchanged, kubeadm, snapshot, scratch);
  const reference = referenceOf(snapshot);
  const drifts =
    typeof reference === 'string'
      ? []
      : driftOf(snapshot, reference).filter((each): each is Drift => 'settings' in each);
  const losses = drifts.flatMap(({ component, settings, patched: fromPatches }) =>
    [...settings, ...(patched ? [] : fromPatches)].map((setting) => ({ component, ...setting })),
  );
  const destructive = losses.filter(({ consequence }) => consequence);
  if (destructive.length > 0) {
    const stop = finding(
      'kubeadm was not started, because the upgrade would destroy something',
      destructive.map(({ component, name, consequence = '' }) => `${component}: ${name}. ${consequence}`),
      "`kubeadm-patcher adopt` stores the node's value. To upgrade regardless, pass `--ignore config-drift`.",
    );
    return { ...unchanged, isStopped: true, report: { ...withFindings(report, [stop]), adopted } };
  }
  const changes = losses.map(
    ({ component, name, actual, after }) =>
      `${component}: ${name} changes from ${describe(actual) ?? 'not set'} to ${describe(after) ?? 'not set'}`,
  );
  for (const message of changes) onProgress({ message });
  const kept = adopted.filter(({ storedIn }) => storedIn !== null);
  const expected = [
    ...kept,
    ...drifts.flatMap(({ component, patched: settings }) =>
      patched ? settings.map(({ name }) => ({ component, name })) : [],
    ),
  ];
  return {
    ...(patched ?? unchanged),
    report: { ...report, notes: changes.map((line) => `${line}.`) },
    verify: async () => lostFindings(expected, snapshot, await read()),
  };
}

/** Nothing if kubeadm cannot be told. It refuses `--patches` beside a config, so it gets a copy that names them. */
function withPatches(
  plan: LaunchPlan,
  kubeadm: KubeadmCommand,
  { node }: Snapshot,
  scratch: string,
): LaunchPlan | undefined {
  const { command, config } = plan;
  if (!node?.patches || node.patches.all.length === 0) return plan;
  const { directory } = node.patches;
  if (kubeadm.config === undefined) return { ...plan, command: withFlagValue(command, 'patches', directory) };
  const rewritten = attempt(() => {
    const root =
      config &&
      parseDocuments(config)
        .map(rootOf)
        .find((each) => textOf(each, 'kind') === 'UpgradeConfiguration');
    return (
      root &&
      (rewrite([set(child(root, kubeadm.step ?? 'apply', 'patches', 'directory'), directory)])[0]?.text ??
        config.text)
    );
  });
  if (typeof rewritten !== 'string') return undefined;
  const copy = join(scratch, 'upgrade.yaml');
  writeFileSync(copy, rewritten);
  return { ...plan, command: withFlagValue(command, 'config', copy), config: ownSource(copy) };
}

function lostFindings(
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
  const remedy = 'kubeadm has kept the old files in /etc/kubernetes/tmp. Restore these settings from there.';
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
