import { isAllowed, judge, refusalAbout } from '../../change/gate';
import type { Refusal } from '../../change/gate/refusal';
import type { Inspection } from '../../change/inspection';
import { emptyPlan } from '../../change/plan';
import type { Finding } from '../../finding';
import { generate } from '../../node/generate';
import { configDrift } from '../../rules/config-drift';
import { comparedConfig, driftOf, whyUnreadable } from '../../settings/drift';
import type { Drift } from '../../settings/drift';
import type { DriftedSetting } from '../../settings/drift/compare';
import { namesAmong } from '../../settings/setting';
import { componentsNamed } from '../adopt/job';
import { reconfigure } from '../reconfigure';
import type { ApplyOptions } from '../reconfigure/options';
import { planWrites } from '../reconfigure/plan';
import type { Reconfiguration } from '../reconfigure/plan';
import type { Report } from '../report';
import { usage } from '../set/request';
import { isVersionChange, kubeadmSteps } from './kubeadm-steps';

/** Brings the stored configuration and the patches to this node. Hand edits stay, unless they are to be pruned. */
export async function apply(options: ApplyOptions = {}): Promise<Report> {
  componentsNamed(options);
  return reconfigure('apply', options, (inspection) => planApply(inspection, options));
}

/** A setting whose change the gate refuses is left as it is. */
export function planApply(inspection: Inspection, options: ApplyOptions): Reconfiguration {
  const snapshot = inspection.snapshot(emptyPlan);
  const config = comparedConfig(snapshot);
  if (typeof config === 'string') {
    const failure =
      inspection.cluster?.failures[0] ??
      snapshot.failures.find(({ location }) => location?.file.startsWith('configmap/'));
    throw (
      failure ??
      usage(
        `there is nothing to apply: ${config}`,
        "Run this on a node of a cluster, or name the cluster's kubeadm config with --config.",
      )
    );
  }
  const results = componentsNamed(options).map((name) => ({
    name,
    drift: whyUnreadable(snapshot, name) ?? driftOf(snapshot, config, name),
  }));
  const drifts = results.flatMap(({ drift }) => (typeof drift === 'object' ? [drift] : []));
  const due = ({ settings }: Drift): DriftedSetting[] =>
    settings.filter(({ drift, kind }) => (options.prune === true || drift !== 'edit') && kind !== 'command');
  const consent = { forced: options.force && options.components?.length ? componentsNamed(options) : [] };
  const planWithout = (refusals: readonly Refusal[]): ReturnType<typeof planWrites> => {
    const isLeft = ({ name }: Drift, setting: DriftedSetting): boolean =>
      isVersionChange(setting) || refusalAbout(refusals, name, setting.name) !== undefined;
    const updates = drifts.map((drift) => ({
      drift,
      source: generate(drift.name, drift.inputs),
      names: namesAmong(due(drift).filter((setting) => !isLeft(drift, setting))),
    }));
    return planWrites(inspection, snapshot, updates, emptyPlan);
  };
  const everything = planWithout([]);
  const refusals = judge(snapshot, everything.after).filter((refusal) => !isAllowed(refusal, consent));
  const forcing = (component: string): string =>
    `\`kubeadm-patcher apply ${component}${options.prune ? ' --prune' : ''} --force\` changes it regardless.`;
  return {
    ...(refusals.length > 0 ? planWithout(refusals) : everything),
    consent,
    wayPast: forcing('COMPONENT'),
    warnings: results.flatMap(({ name, drift }): Finding[] =>
      typeof drift === 'string'
        ? [
            {
              rule: configDrift.name,
              severity: 'unknown',
              message: `${name} was left alone: ${drift}`,
              remedy: 'Remove the cause, and run `kubeadm-patcher apply` again.',
            },
          ]
        : [],
    ),
    notes: [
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
      ...kubeadmSteps(snapshot, config),
    ],
    notChecked: [],
  };
}
