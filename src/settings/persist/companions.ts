// The other settings that a flag cannot do without, and so has to be stored with.
import { flagName } from '../../formats/command-line';
import { cleanPath, isWithin } from '../../host/files';
import type { Host } from '../../host/host';
import { KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import { mountHolding } from '../../kubeadm/volume';
import type { Component } from '../../node/component';
import { allPathsOf } from '../../node/named-paths';
import { settingsByEffect } from '../effects';
import { settingsOf } from '../read';
import { factsOfSetting } from '../setting';
import type { Difference } from '../setting';

interface Named {
  name: ComponentName;
  actual: Component;
}

/** The names of all the settings that these need. */
export function neededBy(component: Named, settings: readonly Difference[], host: Host): Set<string> {
  return new Set(
    settings
      .filter(({ actual }) => actual)
      .flatMap((each) => [...mountsOf(component, each, host), ...companionsOf(component, each, host)]),
  );
}

/** The mounts that hold its paths, and the paths in the files that it names. */
export function mountsOf(
  { name, actual: container }: Named,
  { kind, key }: Difference,
  host: Host,
): string[] {
  if (name === KUBELET || kind !== 'flag') return [];
  const named = allPathsOf(container, name, host).filter(({ flag }) => flagName(flag.name) === key[0]);
  const own = container.uses(String(key[0])).filter(({ value }) => value.startsWith('/'));
  return [...named.map(({ path }) => path), ...own.map(({ value }) => cleanPath(value))].flatMap((path) => {
    const mountPath =
      container.otherMountPaths.find((each) => isWithin(path, cleanPath(each))) ??
      mountHolding(container.mounts, path)?.mountPath;
    return mountPath === undefined ? [] : [`mount ${cleanPath(mountPath)}`];
  });
}

/** The variables that it refers to, the flags without which it is rejected, and the containers that serve it. */
export function companionsOf(drift: Named, difference: Difference, host: Host): string[] {
  if (difference.kind !== 'flag') return [];
  const references = [...JSON.stringify(difference.actual?.value ?? '').matchAll(/\$\(([\w.-]+)\)/g)];
  return [
    ...references.map(([, variable = '']) => `env ${variable}`),
    ...(factsOfSetting(drift.name, difference).needs ?? []).map((flag) => `--${flag}`),
    ...serversOf(drift, difference, host),
  ];
}

function serversOf({ name, actual }: Named, difference: Difference, host: Host): string[] {
  if (name === KUBELET) return [];
  const pods = new Map([[name, actual]]);
  return settingsByEffect({ host, pods, etcdAddresses: [] }, name)
    .filter((settings) => settings.includes(difference.name))
    .flat()
    .filter((setting) => settingsOf(actual).get(setting)?.kind === 'container');
}
