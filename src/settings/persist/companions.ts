// The other settings that a flag cannot do without, and so has to be stored with.
import { flagName } from '../../formats/command-line';
import { rootOf } from '../../formats/field';
import { cleanPath, isWithin } from '../../host/files';
import type { Host } from '../../host/host';
import { factsOfSetting } from '../../kubeadm/flags';
import { KUBELET, mountHolding } from '../../node/component';
import { allPathsOf } from '../../node/named-paths';
import { readPod } from '../../node/pods/pod';
import { viewOf } from '../drift/pods';
import { settingsByEffect } from '../effects';
import type { Difference } from '../setting';
import type { Adoptable } from './adoptable';

/** The mounts that hold its paths, and the paths in the files that it names. */
export function mountsOf({ name, container }: Adoptable, { kind, key }: Difference, host: Host): string[] {
  if (name === KUBELET || !container || kind !== 'flag') return [];
  const named = allPathsOf(container, name, host).filter(({ flag }) => flagName(flag.name) === key[0]);
  const own = container.flags.all(String(key[0])).filter(({ value }) => value.startsWith('/'));
  return [...named.map(({ path }) => path), ...own.map(({ value }) => cleanPath(value))].flatMap((path) => {
    const mountPath =
      container.otherMountPaths.find((each) => isWithin(path, cleanPath(each))) ??
      mountHolding(container.mounts, path)?.mountPath;
    return mountPath === undefined ? [] : [`mount ${cleanPath(mountPath)}`];
  });
}

/** The variables that it refers to, the flags without which it is rejected, and the containers that serve it. */
export function companionsOf(adoptable: Adoptable, difference: Difference, host: Host): string[] {
  if (difference.kind !== 'flag') return [];
  const references = [...JSON.stringify(difference.actual?.value ?? '').matchAll(/\$\(([\w.-]+)\)/g)];
  return [
    ...references.map(([, variable = '']) => `env ${variable}`),
    ...(factsOfSetting(adoptable.name, difference).needs ?? []).map((flag) => `--${flag}`),
    ...serversOf(adoptable, difference, host),
  ];
}

function serversOf({ name, container, actual }: Adoptable, difference: Difference, host: Host): string[] {
  if (name === KUBELET || !container) return [];
  const pods = new Map([[name, viewOf(name, readPod(rootOf(container.field.document)))]]);
  return settingsByEffect({ host, pods, etcdAddresses: [] }, name)
    .filter((settings) => settings.includes(difference.name))
    .flat()
    .filter((setting) => actual.get(setting)?.kind === 'container');
}
