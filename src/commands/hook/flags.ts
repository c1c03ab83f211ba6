// The options that the hook is given, and what they mean for another command's.
import { realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { selectedRules } from '../../change/options';
import type { RuleOptions } from '../../change/options';
import { PatcherError } from '../../errors';
import { isWithin } from '../../host/files';
import { openHost } from '../../host/open';
import { checkDesired } from '../../node/desired';
import { hookCommandOf } from '../../node/hook';

function desiredFlags(options: RuleOptions): string[] {
  const flagOf = (key: string): string =>
    `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  return Object.entries<string | undefined>({ ...checkDesired(options) }).flatMap(([key, value]) =>
    value === undefined ? [] : [`${flagOf(key)}=${value}`],
  );
}

/** By the host's own paths. One that lies outside --root is taken to be such a path already. */
export function envFilesOf({ envFile = [], root }: RuleOptions): string[] {
  const roots = root === undefined ? [] : [resolve(root), realpathSync(root)];
  return envFile.map((given) => {
    const path = resolve(given);
    const top = roots.find((each) => isWithin(path, each));
    return top === undefined ? path : `/${relative(top, path)}`;
  });
}

export function hookFlags(options: RuleOptions): string[] {
  selectedRules(options);
  const { ignore = [] } = options;
  return [
    ...desiredFlags(options),
    ...envFilesOf(options).map((path) => `--env-file=${path}`),
    ...(ignore.length > 0 ? [`--ignore=${ignore.join(',')}`] : []),
  ];
}

/** Any change wakes the hook, which would put its own value back. */
export function checkAgainstHook(options: RuleOptions): void {
  const nameOf = (flag: string): string => flag.replace(/=.*/s, '');
  const desired = desiredFlags(options);
  const installed = desired.length > 0 ? hookCommandOf(openHost(options)) : undefined;
  const rival = installed?.find((own) =>
    desired.some((flag) => nameOf(flag) === nameOf(own) && flag !== own),
  );
  if (rival === undefined) return;
  const remedy = 'Run `kubeadm-patcher hook install` again first, with the new value or with none.';
  throw new PatcherError('usage', `the installed hook has ${rival}, and would undo this at once`, remedy);
}
