// Writes to the kubelet that runs on this node: a flag to its unit, and a field to its config.
import { textAt } from '../../data';
import type { Action } from '../../finding';
import { child, set } from '../../formats/field';
import { KUBELET } from '../../kubeadm/components';
import { factsOf } from '../../kubeadm/flags';
import { flagOf } from '../../node/component';
import { winningFile } from '../../node/kubelet';
import type { Kubelet } from '../../node/kubelet';
import { textsIn } from '../setting';
import type { DesiredSetting } from '../setting';
import { writeField } from './field';
import { canEdit, removeServiceFlag, setServiceFlag } from './service';

export function writeToKubelet(kubelet: Kubelet, setting: DesiredSetting): Action[] {
  const { kind, key, value, option } = setting;
  if (kind === 'flag') return writeFlag(kubelet, String(key[0]), textsIn(value).at(-1));
  if (!option) return writeField(kubelet, setting);
  const file = flagOf(kubelet, option.flag) ? undefined : winningFile(kubelet, option);
  return file && canEdit(kubelet.host, file)
    ? [set(child(file, option.field), value ?? null)]
    : writeFlag(kubelet, option.flag, textAt(value));
}

function writeFlag(kubelet: Kubelet, name: string, value: string | undefined): Action[] {
  const { host, service } = kubelet;
  if (value === undefined) return removeServiceFlag(host, service, name);
  // Where several texts hold a list, each would go on adding its items.
  const isSpread = factsOf(KUBELET, name).repeats !== undefined && kubelet.uses(name).length > 1;
  return [
    ...(isSpread ? removeServiceFlag(host, service, name) : []),
    ...setServiceFlag(host, service, name, value),
  ];
}
