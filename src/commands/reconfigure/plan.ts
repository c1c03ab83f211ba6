// What `set`, `unset` and `apply` come to: changes to the node's files, and changes to what is stored.
import { emptyPlan, extend } from '../../change/plan';
import type { Plan } from '../../change/plan';
import type { Json } from '../../data';
import { actionsOf } from '../../finding';
import type { Action, Finding } from '../../finding';
import { editsTo } from '../../formats/edits-to';
import { KUBELET } from '../../node/component';
import { KUBELET_UNIT } from '../../kubeadm/paths';
import type { NodeFile } from '../set/node-file';
import type { Snapshot } from '../../node/snapshot';
import { configDrift } from '../../rules/config-drift';
import type { AdoptedSetting } from '../adopt/options';
import type { Planned } from '../../change/carry-out/planned';
import type { Inspection } from '../../change/inspection';

export interface Reconfiguration extends Planned {
  /** `plan` and `stored` together. */
  whole: Plan;
  adopted?: AdoptedSetting[];
  warnings: Finding[];
  notes: string[];
  notChecked: string[];
}

export interface NewFile {
  file: NodeFile;
  data: Json;
}

export function planFiles(
  inspection: Inspection,
  before: Snapshot,
  files: readonly NewFile[],
  stored: Plan,
): Pick<Reconfiguration, 'inspection' | 'before' | 'after' | 'fixed' | 'plan' | 'stored' | 'whole'> {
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
  return { inspection, before, after, fixed, plan: extend(emptyPlan, before.host, actions), stored, whole };
}
