// One model of a setting: what a component has, and what it should have.
import { isSameData, listAt, textAt } from '../data';
import type { Json, Path } from '../data';
import type { Field } from '../formats/document';
import { ETCD } from '../kubeadm/components';
import type { ComponentName, KubeletOption } from '../kubeadm/components';
import { factsOf } from '../kubeadm/flags';
import type { FlagFacts } from '../kubeadm/flags/facts';
import type { HostMount } from '../kubeadm/volume';

export interface Setting {
  /** Unique in its component, and for people: `--audit-log-path`, `mount /var/log`, `resources.requests.cpu`. */
  name: string;
  kind: 'flag' | 'env' | 'mount' | 'container' | 'command' | 'field';
  /** The flag, variable or container's name, or the mountPath. For a field, its path in the container or the document. */
  key: Path;
  /** As it is written. For a flag, the values of its uses; for a mount, the mount with its volume. */
  value: Json;
  /** Equal for values that have the same effect. Nothing for one that might as well be left out. */
  meaning: Json | undefined;
  field: Field;
}

/** What `write` takes. Without a value the setting goes, and with a `field` it is laid out as it is there. */
export interface DesiredSetting extends Pick<Setting, 'kind' | 'key'>, Partial<Pick<Setting, 'field'>> {
  value: Json | undefined;
  /** Of a mount: those whose place it takes. The first is moved to serve as it, and the others go. */
  replaces?: readonly HostMount[];
  /** Of a kubelet's field: the flag that is written instead, where the field would have no effect. */
  option?: KubeletOption;
}

export type Settings = ReadonlyMap<string, Setting>;

export interface Difference {
  name: string;
  kind: Setting['kind'];
  key: Path;
  generated: Setting | undefined;
  actual: Setting | undefined;
}

export function settingsFrom(list: readonly Setting[]): Settings {
  return new Map(list.map((setting) => [setting.name, setting]));
}

export function isSame(a: Setting | undefined, b: Setting | undefined): boolean {
  return isSameData(a?.meaning, b?.meaning);
}

/** In the order of the actual file, and then what it lacks. */
export function compare(generated: Settings, actual: Settings): Difference[] {
  return [...new Map([...actual, ...generated]).values()]
    .map(({ name, kind, key }) => ({
      name,
      kind,
      key,
      generated: generated.get(name),
      actual: actual.get(name),
    }))
    .filter((pair) => !isSame(pair.generated, pair.actual));
}

/** The flag that a setting gives a value to. etcd also takes each of its flags from a variable. */
export function flagSetBy(
  component: ComponentName,
  { kind, key }: Pick<Setting, 'kind' | 'key'>,
): string | undefined {
  const name = String(key[0]);
  if (kind === 'flag') return name;
  const isFlag = component === ETCD && kind === 'env' && name.startsWith('ETCD_');
  return isFlag ? name.slice('ETCD_'.length).toLowerCase().replaceAll('_', '-') : undefined;
}

export function factsOfSetting(component: ComponentName, setting: Pick<Setting, 'kind' | 'key'>): FlagFacts {
  return factsOf(component, flagSetBy(component, setting) ?? '');
}

/** The values of a flag's uses that count. */
export function valuesIn(setting: Setting | undefined): string[] | undefined {
  return setting && textsIn(setting.meaning);
}

export function textsIn(list: Json | undefined): string[] {
  return listAt(list).map((value) => textAt(value) ?? '');
}

export function namesAmong(settings: readonly { name: string }[]): Set<string> {
  return new Set(settings.map(({ name }) => name));
}
