import { isAllowed, refusalAbout } from '../../change/gate';
import { judgeLive } from '../../change/gate/live';
import type { Refusal } from '../../change/gate/refusal';
import type { Inspection } from '../../change/inspection';
import { emptyPlan } from '../../change/plan';
import type { Finding } from '../../finding';
import { hasSystemd } from '../../host/services';
import { COMPONENTS, KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import type { ControlPlaneConfig } from '../../node/config';
import { generate } from '../../node/generate';
import { peersOf } from '../../node/peers';
import type { Snapshot } from '../../node/snapshot';
import { configDrift } from '../../rules/config-drift';
import { comparedConfig, driftOf, whyUnreadable, withFormer } from '../../settings/drift';
import type { Drift } from '../../settings/drift';
import type { DriftedSetting } from '../../settings/drift/compare';
import { namesAmong } from '../../settings/setting';
import { componentsNamed } from '../adopt/job';
import { requiredConfig } from '../adopt/plan';
import { notesOnPeers } from '../reconfigure/notes';
import type { ApplyOptions } from '../reconfigure/options';
import { planWrites } from '../reconfigure/plan';
import type { Reconfiguration } from '../reconfigure/plan';
import { usage } from '../set/request';
import { planFile } from './file';
import type { FileJob } from './file';
import { isVersionChange, kubeadmSteps } from './kubeadm-steps';
import { restartsFor } from './restarts';

/** A stored setting whose change the gate refuses is left as it is. A file is applied whole, or not at all. */
export async function planApply(
  inspection: Inspection,
  options: ApplyOptions,
  given?: Pick<FileJob, 'file' | 'isRepeat'>,
): Promise<Reconfiguration> {
  const now = inspection.snapshot(emptyPlan);
  const config = configToApply(inspection, now, given !== undefined);
  const forced = options.force && options.components?.length ? componentsNamed(options) : [];
  const consent = { forced, isClusterWide: options.clusterWide ?? false };
  const file = given && (await planFile({ ...given, inspection, now, config, forced }));
  const { stored = emptyPlan, changed = [] } = file ?? {};
  const target = stored === emptyPlan ? now : inspection.snapshot(stored);
  const names = file ? COMPONENTS : componentsNamed(options);
  const results = names.map((name) => ({ name, drift: driftTo(target, now, name) }));
  const drifts = results.flatMap(({ drift }) => (typeof drift === 'object' ? [drift] : []));
  const due = ({ settings }: Drift): DriftedSetting[] =>
    settings.filter(({ drift, kind }) => (options.prune === true || drift !== 'edit') && kind !== 'command');

  const planWithout = (refusals: readonly Refusal[]): ReturnType<typeof planWrites> => {
    const isLeft = ({ name }: Drift, setting: DriftedSetting): boolean =>
      isVersionChange(setting) || refusalAbout(refusals, name, setting.name) !== undefined;
    const updates = drifts.map((drift) => ({
      drift,
      source: generate(drift.name, drift.inputs),
      names: namesAmong(due(drift).filter((setting) => !isLeft(drift, setting))),
    }));
    const planned = planWrites(inspection, now, updates, stored);
    const restarts = options.restart ? restartsFor(now, planned.after, names) : [];
    return restarts.length > 0 ? planWrites(inspection, now, updates, stored, restarts) : planned;
  };
  const everything = planWithout([]);
  const refusals = (file ? [] : await judgeLive(now, everything.after)).filter(
    (each) => !isAllowed(each, consent),
  );
  if (options.restart && everything.plan.restarts.length > 0 && !hasSystemd())
    throw usage('--restart cannot work: systemd is not running', 'Leave --restart out, or name only pods.');
  const forcing = (component: string): string => {
    const flags = [
      options.prune && '--prune',
      options.restart && '--restart',
      given && `-f ${options.filename ?? ''}`,
    ];
    return `\`kubeadm-patcher apply ${[component, ...flags.filter(Boolean)].join(' ')} --force\` changes it regardless.`;
  };
  const peers = peersOf(now);
  return {
    ...(refusals.length > 0 ? planWithout(refusals) : everything),
    consent,
    wayPast: forcing('COMPONENT'),
    proofs: changed.filter((name) => name !== KUBELET || hasSystemd()),
    warnings: [
      ...(file?.warnings ?? []),
      ...results.flatMap(({ name, drift }) => (typeof drift === 'string' ? [leftAlone(name, drift)] : [])),
    ],
    notes: [
      ...(file?.notes ?? []),
      ...refusals.map(({ component, settings: [name = 'it'], consequence, steps }) =>
        [`${component}: ${name} is left as it is.`, consequence, steps, forcing(component)]
          .filter(Boolean)
          .join(' '),
      ),
      ...drifts
        .filter((drift) => due(drift).some(isVersionChange))
        .map(
          ({ name }) => `${name}: its image's version is left as it is. \`kubeadm upgrade node\` changes it.`,
        ),
      ...kubeadmSteps(now, config),
      ...(Array.isArray(peers) ? notesOnPeers(changed, peers) : []),
    ],
    notChecked: file?.notChecked ?? [],
  };
}

/** A file is meant for the cluster, so `--config` does not stand in for one that is down. */
function configToApply({ cluster }: Inspection, now: Snapshot, hasFile: boolean): ControlPlaneConfig {
  const isUnread = hasFile && cluster !== undefined && !now.cluster?.config?.inputs;
  const config = isUnread ? 'the stored configuration cannot be read' : comparedConfig(now);
  if (typeof config !== 'string') return config;
  throw (
    cluster?.failures[0] ??
    now.failures.find(({ location }) => location?.file.startsWith('configmap/')) ??
    usage(
      `there is nothing to ${hasFile ? 'store the file in' : 'apply'}: ${config}`,
      "Run this on a node of a cluster, or name the cluster's kubeadm config with --config.",
    )
  );
}

/** How the node differs from `target`. What it has from the configuration that is stored `now` is no edit. */
function driftTo(target: Snapshot, now: Snapshot, name: ComponentName): Drift | string | undefined {
  const drift = whyUnreadable(now, name) ?? driftOf(target, requiredConfig(target), name);
  const present = target === now ? undefined : driftOf(now, requiredConfig(now), name);
  if (typeof drift !== 'object' || typeof present !== 'object') return drift;
  const edits = namesAmong(present.settings.filter((each) => each.drift !== 'pending'));
  return withFormer(drift, now.host, (each) => !edits.has(each.name));
}

function leftAlone(name: ComponentName, reason: string): Finding {
  return {
    rule: configDrift.name,
    severity: 'unknown',
    message: `${name} was left alone: ${reason}`,
    remedy: 'Remove the cause, and run `kubeadm-patcher apply` again.',
  };
}
