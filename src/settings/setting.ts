// A pod or a kubelet config as a flat list of settings, so that two can be compared by meaning and not by text.
import { isObject, isSameData } from '../data';
import type { Json, Path } from '../data';
import type { Field } from '../formats/field';

export interface NamedSetting {
  /** Unique in its file, and for people: `--audit-log-path`, `mount /var/log`, `resources.requests.cpu`. */
  name: string;
  kind: 'flag' | 'env' | 'mount' | 'container' | 'command' | 'field';
  /** The flag, variable or container's name, or the mountPath. For a field, its path in the document. */
  key: Path;
  /** As it is written. For a flag, the values of its uses; for a mount, the mount with its volume. */
  value: Json;
  /** Equal for values that have the same effect. Nothing for one that might as well be left out. */
  meaning: Json | undefined;
  field: Field;
}

export type Settings = ReadonlyMap<string, NamedSetting>;

export interface Difference {
  name: string;
  kind: NamedSetting['kind'];
  key: Path;
  generated: NamedSetting | undefined;
  actual: NamedSetting | undefined;
}

export function settingsFrom(list: readonly NamedSetting[]): Settings {
  return new Map(list.map((setting) => [setting.name, setting]));
}

export function isSame(a: NamedSetting | undefined, b: NamedSetting | undefined): boolean {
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

/** Go cannot tell these from a missing value. */
export function isEmpty(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isObject(value)
    ? Object.keys(value).length === 0
    : value === undefined || value === null || value === '';
}
