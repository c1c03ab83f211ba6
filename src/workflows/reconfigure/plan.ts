// What `set`, `unset` and `apply` come to: changes to the node's files, and changes to what is stored.
import { emptyPlan, extend } from '../../change/plan';
import type { Plan } from '../../change/plan';
import type { Json } from '../../data';
import { PatcherError } from '../../errors';
import { actionsOf } from '../../finding';
import type { Action, Finding } from '../../finding';
import { editsTo } from '../../formats/edits-to';
import { KUBELET } from '../../model/component';
import { KUBELET_UNIT } from '../../model/paths';
import type { NodeFile } from '../../model/reconfigure/node-file';
import type { Snapshot } from '../../model/snapshot';
import { configDrift } from '../../rules/config-drift';
import type { AdoptedSetting } from '../adopt/options';
import { check, problemsOf } from '../check';
import type { Inspection } from '../inspection';
import { selectedRules } from '../options';
import type { RuleOptions } from '../options';
import type { Scheduled } from '../repair/stages';

export interface Reconfiguration {
  inspection: Inspection;
  node: Scheduled;
  /** To the patches and the configuration. It is carried out once the node has proved the change. */
  stored: Plan;
  /** Both together. */
  whole: Plan;
  /** The pods that have to be healthy before anything is stored. */
  proofs?: string[];
  /** The cluster did not answer, perhaps for the very fault that is being corrected. */
  awaitsCluster?: boolean;
  /** The components whose change, once they have run with it, cannot be undone without destroying something. */
  irreversible: string[];
  adopted?: AdoptedSetting[];
  findings: Finding[];
  notes: string[];
  notChecked: string[];
}

export interface NewFile {
  file: NodeFile;
  data: Json;
}

/** Throws if a rule finds that the new files would break something that works now. */
export function planFiles(
  inspection: Inspection,
  before: Snapshot,
  files: readonly NewFile[],
  stored: Plan,
  options: RuleOptions,
): Pick<Reconfiguration, 'inspection' | 'node' | 'stored' | 'whole' | 'irreversible'> {
  const fixed = files.flatMap(({ file, data }): Finding[] => {
    const restart: Action[] = file.name === KUBELET ? [{ kind: 'restart', unit: KUBELET_UNIT }] : [];
    const edits = editsTo(file.field, data);
    const remedy = { does: 'changes it', actions: [...edits, ...restart] };
    const message = `${file.name} does not run with its stored configuration`;
    return edits.length > 0 ? [{ rule: configDrift.name, severity: 'warning', message, remedy }] : [];
  });
  const actions = fixed.flatMap(actionsOf);
  const whole = extend(stored, before.host, actions);
  const after = whole === emptyPlan ? before : inspection.snapshot(whole);
  if (actions.length > 0) refuseNewErrors(before, after, options);
  return {
    inspection,
    node: { before, after, fixed, plan: extend(emptyPlan, before.host, actions) },
    stored,
    whole,
    irreversible: files.flatMap(({ file, data }) =>
      file.lossesBetween(data, file.field.value ?? null).length > 0 ? [file.name] : [],
    ),
  };
}

function refuseNewErrors(before: Snapshot, after: Snapshot, options: RuleOptions): void {
  const errorsIn = (snapshot: Snapshot): Finding[] => [
    ...selectedRules(options)
      .flatMap((rule) => check(rule, snapshot))
      .filter(({ severity }) => severity === 'error'),
    ...problemsOf(snapshot),
  ];
  const found = errorsIn(after);
  const known = found.length > 0 ? errorsIn(before).map(({ message }) => message) : [];
  const error = found.find(({ message }) => !known.includes(message));
  if (!error) return;
  const { message, detail, remedy } = error;
  const advice = [detail, typeof remedy === 'string' && remedy, 'Nothing was changed.'].filter(Boolean);
  throw new PatcherError('unusable-value', `with this change, ${message}`, advice.join(' '));
}
