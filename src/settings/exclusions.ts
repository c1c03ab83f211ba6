// The settings that a program takes one at a time, and exits on together.
import { listAt, textAt } from '../data';
import { flagName } from '../formats/command-line';
import { ETCD } from '../kubeadm/components';
import type { ComponentName, Flag } from '../kubeadm/components';
import { factsOf } from '../kubeadm/flags';
import { flagSetBy } from './setting';
import type { Setting, Settings } from './setting';

export type Exclusion = readonly [Setting, Setting];

/** Whether the program exits if it has `flag` beside this use of another. */
export function excludes(
  component: ComponentName,
  flag: string,
  { name, value }: { name: string; value: string },
): boolean {
  const spellings = [name, ...value.split(',').map((item) => `${name}=${item.replace(/=.*/s, '').trim()}`)];
  return factsOf(component, flag).excludes?.some((each) => spellings.includes(each)) ?? false;
}

/** Tells from the flags alone, without reading a whole pod. etcd also takes each flag from a variable. */
export function mayExclude(component: ComponentName, flags: readonly Flag[]): boolean {
  return component === ETCD || flags.some(({ name }) => factsOf(component, flagName(name)).excludes);
}

export function exclusionsIn(component: ComponentName, settings: Settings): Exclusion[] {
  const given = [...settings.values()].flatMap((setting) => {
    const name = flagSetBy(component, setting);
    const uses = setting.kind === 'flag' ? listAt(setting.meaning) : [textAt(setting.value, 'value') ?? null];
    const value = uses.map((use) => textAt(use) ?? '').join(',');
    // An empty path turns a flag off.
    return name === undefined || (value === '' && factsOf(component, name).path)
      ? []
      : [{ setting, name, value }];
  });
  return given.flatMap(({ setting, name }) => {
    // etcd also refuses a variable that one of its flags shadows.
    const shadow = setting.kind === 'env' ? settings.get(`--${name}`) : undefined;
    const others = factsOf(component, name).excludes
      ? given.filter((each) => excludes(component, name, each))
      : [];
    return [...(shadow ? [shadow] : []), ...others.map((each) => each.setting)].map((other): Exclusion => [
      setting,
      other,
    ]);
  });
}

/** The name of a setting beside which the program rejects this one. */
export function rivalOf(exclusions: readonly Exclusion[], name: string): string | undefined {
  return exclusions
    .find((pair) => pair.some((each) => each.name === name))
    ?.find((each) => each.name !== name)?.name;
}

/** The flags whose default gives way to this one. */
export function replacedBy(component: ComponentName, flag: string): string[] {
  const { excludes: all = [], replacesDefault } = factsOf(component, flag);
  return replacesDefault ? all.map((each) => each.replace(/=.*/, '')) : [];
}
