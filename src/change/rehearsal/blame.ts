// The flag or the file that a program's complaint is about.
import type { Location } from '../../errors';
import { flagName } from '../../formats/command-line';
import { whereIs } from '../../formats/located';
import type { Host } from '../../host/host';
import { has } from '../../host/view';
import type { ControlPlaneName, Flag } from '../../kubeadm/components';
import { factsOf } from '../../kubeadm/flags';
import { hostPathIn } from '../../kubeadm/volume';
import type { Component } from '../../node/component';
import { allPathsOf } from '../../node/named-paths';

export interface Blame {
  flag: Flag;
  /** The present pod does not have the flag with this value. */
  isNew: boolean;
  /** The fault is in the file that the flag names. */
  isInFile: boolean;
  location: Location | undefined;
}

/** Nothing if the complaint names none. Of several, one that `present` lacks is the likelier. */
export function blameFor(
  complaint: string,
  component: Component,
  name: ControlPlaneName,
  present: Component | undefined,
  host: Host,
): Blame | undefined {
  const words = new Set(complaint.split(/[\s"'`,;=()[\]\\]+/).map((word) => word.replace(/^-+|[:.]+$/g, '')));
  const isNew = (flag: Flag): boolean =>
    !present?.args.some((each) => each.name === flag.name && each.value === flag.value);
  const paths = allPathsOf(component, name, host);
  // A generated pod stands in no file.
  const inFlag = (flag: Flag): Blame => ({
    flag,
    isNew: isNew(flag),
    isInFile: false,
    location: flag.field.document.index === undefined ? undefined : whereIs(flag),
  });
  const inFile = (flag: Flag, path: string): Blame => {
    const file = hostPathIn(component.mounts, path);
    return file && has(host, file) ? { ...inFlag(flag), isInFile: true, location: { file } } : inFlag(flag);
  };
  // A short name, a number or a truth value may be any word of a sentence.
  const isNamed = ({ name: flag }: Flag): boolean =>
    complaint.includes(`-${flag}`) ? words.has(flag) : flag.includes('-') && words.has(flagName(flag));
  const isQuoted = ({ value }: Flag): boolean =>
    value.split(/[,=]/).some((item) => /^(?!true$|false$)(?=.*[a-z./]).{4}/i.test(item) && words.has(item));

  const suspects = [
    ...paths.filter(({ path }) => words.has(path)).map(({ flag, path }) => inFile(flag, path)),
    ...component.args.filter(isNamed).map(inFlag),
    ...paths
      .filter(({ flag }) => factsOf(name, flagName(flag.name)).config?.complaints.test(complaint))
      .map(({ flag, path }) => inFile(flag, path)),
    ...component.args.filter(isQuoted).map(inFlag),
  ];
  return suspects.find((suspect) => suspect.isNew) ?? suspects[0];
}
