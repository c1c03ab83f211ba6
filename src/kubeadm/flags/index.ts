import { ETCD } from '../../node/component';
import type { ComponentName } from '../../node/component';
import type { NamedSetting } from '../../settings/setting';
import type { FlagFacts } from './facts';
import { FLAGS } from './table';

/** Empty for a flag of which nothing is known. */
export function factsOf(component: ComponentName, flag: string): FlagFacts {
  return (Object.hasOwn(FLAGS[component], flag) ? FLAGS[component][flag] : undefined) ?? {};
}

/** The flag that a setting gives a value to. etcd also takes each of its flags from a variable. */
export function flagSetBy(
  component: ComponentName,
  { kind, key }: Pick<NamedSetting, 'kind' | 'key'>,
): string | undefined {
  const name = String(key[0]);
  if (kind === 'flag') return name;
  const isFlag = component === ETCD && kind === 'env' && name.startsWith('ETCD_');
  return isFlag ? name.slice('ETCD_'.length).toLowerCase().replaceAll('_', '-') : undefined;
}

export function factsOfSetting(
  component: ComponentName,
  setting: Pick<NamedSetting, 'kind' | 'key'>,
): FlagFacts {
  return factsOf(component, flagSetBy(component, setting) ?? '');
}

export function itemsIn({ repeats }: FlagFacts, uses: readonly string[]): string[] {
  return uses.flatMap((use) => (repeats === 'items' ? use : use.split(','))).filter(Boolean);
}
