// A default of kubeadm's goes when a flag that replaces it is set, and comes back when that flag is unset.
import { isSameData } from '../../data';
import type { Action } from '../../finding';
import type { Component } from '../../node/component';
import type { PodView } from '../../settings/drift/pods';
import { excludes, replacedBy } from '../../settings/exclusions';
import type { Advice } from './desired';
import { usesIn } from './flag-values';

export interface ReplacedDefaults {
  /** What each of them is to have. */
  uses: Map<string, string[]>;
  /** Of stored entries that only repeat the default. */
  removals: Action[];
  warnings: Advice[];
}

/** A value of the operator's own stays, and the request is then refused for it. `flags` are those that were named. */
export function replacedDefaults(
  { name, settings }: PodView,
  config: Component,
  flags: ReadonlyMap<string, string[] | undefined>,
  generatedWith: (actions: readonly Action[]) => PodView,
): ReplacedDefaults {
  const result: ReplacedDefaults = { uses: new Map(), removals: [], warnings: [] };
  for (const [flag, values] of flags) {
    for (const other of replacedBy(name, flag).filter((each) => !flags.has(each))) {
      const without = (...names: string[]): string[] | undefined =>
        usesIn(generatedWith(names.flatMap((each) => config.flags.remove(each))).settings, other);
      const [present, usual, stored] = [usesIn(settings, other), without(flag, other), without(flag)];
      // The request is planned again once the node has changed, and has to give the same result then.
      const isAbsentOr = (uses: string[]): boolean => !present || isSameData(present, uses);
      // Left out, --authorization-mode would allow every request.
      if (!values && stored && isAbsentOr(stored)) result.uses.set(other, stored);
      if (!values || !usual?.some((value) => excludes(name, flag, { name: other, value }))) continue;
      if (!isAbsentOr(usual)) continue;
      result.uses.set(other, []);
      if (isSameData(stored, usual)) result.removals.push(...config.flags.remove(other));
      result.warnings.push({
        message: `--${other}=${usual.join(',')} is removed, since ${name} does not start with it beside --${flag}`,
        remedy: `Make sure that --${flag} does its work. \`unset\` of that flag brings it back.`,
      });
    }
  }
  return result;
}
