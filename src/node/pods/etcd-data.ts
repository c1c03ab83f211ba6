import { flagOf } from '../../formats/located';
import { cleanPath } from '../../host/files';
import { hostPathOf, mountHolding } from '../component';
import type { Component, HostMount } from '../component';

/** Where the host has etcd's --data-dir, and the mount that brings it. Nothing if no hostPath does. */
export function etcdDataOf({ flags, mounts }: Component): { hostPath: string; mount: HostMount } | undefined {
  const path = cleanPath(flagOf(flags, 'data-dir')?.value ?? '');
  const mount = mountHolding(mounts, path);
  return mount && { hostPath: hostPathOf(mount, path), mount };
}
