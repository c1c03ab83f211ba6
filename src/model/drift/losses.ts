// The settings whose loss destroys something, and that no command drops or changes unasked.
import { API_SERVER, CONTROLLER_MANAGER, ETCD, hostPathOf, mountHolding } from '../component';
import type { Component } from '../component';
import { cleanPath } from '../host-view';
import type { PodView } from './pods';
import { compare } from './settings';
import type { Difference } from './settings';

const TOKENS = 'The service-account tokens that pods hold now will be rejected.';

const CONSEQUENCES: Record<string, Record<string, string> | undefined> = {
  [API_SERVER]: {
    'encryption-provider-config': 'Encrypted Secrets can no longer be read.',
    'service-account-issuer': TOKENS,
    'service-account-key-file': TOKENS,
    'service-account-signing-key-file': TOKENS,
  },
  [CONTROLLER_MANAGER]: { 'service-account-private-key-file': TOKENS },
  [ETCD]: {
    'data-dir': "etcd will start on another directory, and leave the cluster's data behind.",
    'wal-dir': 'etcd will start without its write-ahead log.',
  },
};

/** Flags that do harm when they are given a new value, whether or not they had one. */
export const HAZARDS = new Map([
  ['--etcd-prefix', 'The API server will see none of the objects that are stored now.'],
  ['--force-new-cluster', 'At every start, etcd will drop all its other members.'],
  [
    '--service-cluster-ip-range',
    "Services, and the API server's certificate, keep their addresses in the old range.",
  ],
]);

export interface Loss {
  name: string;
  consequence: string;
}

export function lossesBetween(now: PodView, after: PodView): Loss[] {
  return compare(after.settings, now.settings).flatMap((difference) => {
    const consequence = consequenceOf(difference, now.container, after.container);
    return consequence === undefined ? [] : [{ name: difference.name, consequence }];
  });
}

/** What it costs if `now` is replaced by `after`. A flag is judged together with the mount that holds its file. */
export function consequenceOf(
  { kind, key }: Difference,
  now: Component,
  after: Component,
): string | undefined {
  const isConcerned = (flag: string): boolean =>
    kind === 'flag'
      ? key[0] === flag
      : kind === 'mount' &&
        now.flags
          .all(flag)
          .some(({ value }) => cleanPath(mountHolding(now.mounts, value)?.mountPath ?? '') === key[0]);
  const isLost = (flag: string): boolean =>
    onHost(now, flag).some((value) => !onHost(after, flag).includes(value));
  return Object.entries(CONSEQUENCES[now.name] ?? {}).find(
    ([flag]) => isConcerned(flag) && isLost(flag),
  )?.[1];
}

/** A flag's values, with each path as the host knows it. A path that is not mounted leads nowhere. */
function onHost({ flags, mounts }: Component, flag: string): string[] {
  return flags.all(flag).map(({ value }) => {
    const mount = value.startsWith('/') ? mountHolding(mounts, cleanPath(value)) : undefined;
    return mount ? hostPathOf(mount, cleanPath(value)) : `container:${value}`;
  });
}
