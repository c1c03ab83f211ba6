import { emptyPlan } from '../../change/plan';
import { PatcherError } from '../../errors';
import type { Finding } from '../../finding';
import { referenceOf } from '../../model/drift';
import type { DriftedSetting, Reference } from '../../model/drift/drift';
import type { Loss } from '../../model/drift/losses';
import { isVersionChange, kubeadmSteps } from '../../model/reconfigure/kubeadm-steps';
import { nodeFileOf } from '../../model/reconfigure/node-file';
import type { NodeFile } from '../../model/reconfigure/node-file';
import { usage } from '../../model/reconfigure/request';
import type { Snapshot } from '../../model/snapshot';
import { configDrift } from '../../rules/config-drift';
import { componentsNamed } from '../adopt/job';
import { inspect } from '../inspection';
import type { Inspection } from '../inspection';
import { refuseForeignCluster } from '../own-cluster';
import type { Report } from '../report';
import { reconfigure } from './carry-out';
import type { ApplyOptions } from './options';
import { planFiles } from './plan';
import type { NewFile, Reconfiguration } from './plan';

/** Brings the stored configuration and the patches to this node. Hand edits stay, unless they are to be pruned. */
export async function apply(options: ApplyOptions = {}): Promise<Report> {
  componentsNamed(options);
  return reconfigure('apply', options, async () => {
    const inspection = await inspect(options);
    if (options.kubeconfig !== undefined)
      await refuseForeignCluster(inspection, inspection.snapshot(emptyPlan));
    return planApply(inspection, options);
  });
}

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
  const files = results.flatMap(({ file }) =>
    typeof file === 'object' ? [applied(snapshot, reference, file, options)] : [],
  );
  return {
    ...planFiles(inspection, snapshot, files, emptyPlan, options),
    findings: results.flatMap(({ name, file }): Finding[] =>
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
    notes: [...files.flatMap(({ notes }) => notes), ...kubeadmSteps(snapshot, reference)],
    notChecked: [],
  };
}

function applied(
  { node }: Snapshot,
  reference: Reference,
  file: NodeFile,
  { prune, force, components = [] }: ApplyOptions,
): NewFile & { notes: string[] } {
  const generated = file.generate(reference, node?.patches?.all ?? []);
  const withOnly = (settings: readonly DriftedSetting[]): NewFile['data'] =>
    settings.length === 0
      ? (file.field.value ?? null)
      : file.merged(generated, new Set(settings.map(({ name }) => name)));
  const due = file.drifted.filter(
    ({ drift, kind }) => (prune === true || drift !== 'edit') && kind !== 'command',
  );
  const versions = due.filter(isVersionChange);
  const others = due.filter((setting) => !versions.includes(setting));
  const lossesIn = (data: NewFile['data']): Loss[] => file.lossesBetween(file.field.value ?? null, data);
  const all = lossesIn(withOnly(others));
  const [forced, losses] = force && components.includes(file.name) ? [all, []] : [[], all];
  const command = `kubeadm-patcher apply ${file.name}${prune ? ' --prune' : ''} --force`;
  const data = withOnly(others.filter(({ name }) => !losses.some((loss) => loss.name === name)));
  // What is kept may count on something that is not.
  const [remaining] = losses.length > 0 ? lossesIn(data) : [];
  if (remaining)
    throw new PatcherError(
      'unsafe-edit',
      `changing ${remaining.name} is destructive. ${remaining.consequence}`,
      `\`${command}\` does it regardless.`,
    );
  return {
    file,
    data,
    notes: [
      ...losses.map(
        ({ name, consequence }) =>
          `${file.name}: ${name} is left as it is. ${consequence} \`${command}\` changes it regardless.`,
      ),
      ...forced.map(({ name, consequence }) => `${file.name}: ${name} is changed by --force. ${consequence}`),
      ...versions.map(
        () => `${file.name}: its image's version is left as it is. \`kubeadm upgrade node\` changes it.`,
      ),
    ],
  };
}
