// A default of kubeadm's goes when a flag that replaces it is set, and comes back when that flag is unset.
import { isSameData } from '../../data';
import type { Warning } from '../../finding';
import type { ControlPlaneName } from '../../kubeadm/components';
import type { Component } from '../../node/component';
import { flag, noFlag } from '../../settings/desired';
import { excludes, replacedBy } from '../../settings/exclusions';
import { flagValuesIn } from '../../settings/read';
import type { DesiredSetting } from '../../settings/setting';

export interface ReplacedDefaults {
  flags: DesiredSetting[];
  /** Of stored entries that only repeat the default. */
  removals: DesiredSetting[];
  warnings: Warning[];
}

/** A value of the operator's own stays, and the request is then refused for it. `flags` are those that were named. */
export function replacedDefaults(
  name: ControlPlaneName,
  node: Component,
  flags: ReadonlyMap<string, string[] | undefined>,
  generatedWith: (desired: readonly DesiredSetting[]) => Component,
): ReplacedDefaults {
  const result: ReplacedDefaults = { flags: [], removals: [], warnings: [] };
  const uses = new Map<string, string[]>();
  for (const [flag, values] of flags) {
    for (const other of replacedBy(name, flag).filter((each) => !flags.has(each))) {
      const without = (...names: string[]): string[] | undefined =>
        flagValuesIn(generatedWith(names.map(noFlag)), other);
      const [present, usual, stored] = [flagValuesIn(node, other), without(flag, other), without(flag)];
      // The request is planned again once the node has changed, and has to give the same result then.
      const isAbsentOr = (expected: string[]): boolean => !present || isSameData(present, expected);
      // Left out, --authorization-mode would allow every request.
      if (!values && stored && isAbsentOr(stored)) uses.set(other, stored);
      if (!values || !usual?.some((value) => excludes(name, flag, { name: other, value }))) continue;
      if (!isAbsentOr(usual)) continue;
      uses.set(other, []);
      if (isSameData(stored, usual)) result.removals.push(noFlag(other));
      result.warnings.push({
        message: `--${other}=${usual.join(',')} is removed, since ${name} does not start with it beside --${flag}`,
        remedy: `Make sure that --${flag} does its work. \`unset\` of that flag brings it back.`,
      });
    }
  }
  return { ...result, flags: [...uses].map(([other, values]) => flag(other, ...values)) };
}
