import { isAllowed, judge, refusalAbout } from '../../change/gate';
import type { Refusal } from '../../change/gate/refusal';
import type { Inspection } from '../../change/inspection';
import { emptyPlan } from '../../change/plan';
import type { Finding } from '../../finding';
import type { Snapshot } from '../../node/snapshot';
import { configDrift } from '../../rules/config-drift';
import { referenceOf } from '../../settings/drift';
import type { DriftedSetting, Reference } from '../../settings/drift/drift';
import { componentsNamed } from '../adopt/job';
import { reconfigure } from '../reconfigure';
import type { ApplyOptions } from '../reconfigure/options';
import { planFiles } from '../reconfigure/plan';
import type { NewFile, Reconfiguration } from '../reconfigure/plan';
import type { Report } from '../report';
import { nodeFileOf } from '../set/node-file';
import type { NodeFile } from '../set/node-file';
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
  const reference = referenceOf(snapshot);
  if (typeof reference === 'string') {
    const problem =
      inspection.cluster?.problems[0] ??
      snapshot.problems.find(({ location }) => location?.file.startsWith('configmap/'));
    throw (
      problem ??
      usage(
        `there is nothing to apply: ${reference}`,
        "Run this on a node of a cluster, or name the cluster's kubeadm config with --config.",
      )
    );
  }
  const results = componentsNamed(options).map((name) => ({
    name,
    file: nodeFileOf(snapshot, reference, name),
  }));
  const files = results.flatMap(({ file }) => (typeof file === 'object' ? [file] : []));
  const due = (file: NodeFile): DriftedSetting[] =>
    file.drifted.filter(
      ({ drift, kind }) => (options.prune === true || drift !== 'edit') && kind !== 'command',
    );
  const consent = { forced: options.force && options.components?.length ? componentsNamed(options) : [] };
  const planWithout = (refusals: readonly Refusal[]): ReturnType<typeof planFiles> => {
    const isLeft = ({ name }: NodeFile, setting: DriftedSetting): boolean =>
      isVersionChange(setting) || refusalAbout(refusals, name, setting.name) !== undefined;
    const changed = files.map((file) =>
      withSettings(
        snapshot,
        reference,
        file,
        due(file).filter((setting) => !isLeft(file, setting)),
      ),
    );
    return planFiles(inspection, snapshot, changed, emptyPlan);
  };
  const everything = planWithout([]);
  const refusals = judge(snapshot, everything.after).filter((refusal) => !isAllowed(refusal, consent));
  const forcing = (component: string): string =>
    `\`kubeadm-patcher apply ${component}${options.prune ? ' --prune' : ''} --force\` changes it regardless.`;
  return {
    ...(refusals.length > 0 ? planWithout(refusals) : everything),
    consent,
    wayPast: forcing('COMPONENT'),
    warnings: results.flatMap(({ name, file }): Finding[] =>
      typeof file === 'string'
        ? [
            {
              rule: configDrift.name,
              severity: 'unknown',
              message: `${name} was left alone: ${file}`,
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
      ...files
        .filter((file) => due(file).some(isVersionChange))
        .map(
          ({ name }) => `${name}: its image's version is left as it is. \`kubeadm upgrade node\` changes it.`,
        ),
      ...kubeadmSteps(snapshot, reference),
    ],
    notChecked: [],
  };
}

/** The file, with these settings as kubeadm would write them. */
function withSettings(
  { node }: Snapshot,
  reference: Reference,
  file: NodeFile,
  settings: readonly DriftedSetting[],
): NewFile {
  const generated = file.generate(reference, node?.patches?.all ?? []);
  const names = new Set(settings.map(({ name }) => name));
  return { file, data: names.size === 0 ? (file.field.value ?? null) : file.merged(generated, names) };
}
