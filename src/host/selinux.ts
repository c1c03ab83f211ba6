// Node cannot read or write extended attributes, so labels are left to the host's own programs.
// Without those, a file has the label that it inherits from its directory.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Host } from './host';
import { run } from './programs';

function hasSelinux(): boolean {
  return existsSync('/sys/fs/selinux/enforce');
}

export function copyLabel(from: string, to: string): void {
  if (hasSelinux() && existsSync(from)) run('chcon', [`--reference=${from}`, '--', to]);
}

/** Whatever `create` adds, down to `path`, gets the policy's label. An image's policy is not the loaded one. */
export function withPolicyLabels(host: Host, path: string, create: () => void): void {
  const added = host.kind === 'live' && hasSelinux() ? firstMissing(path) : undefined;
  create();
  if (added !== undefined) run('restorecon', ['-RF', '--', added]);
}

function firstMissing(path: string): string | undefined {
  return existsSync(path) ? undefined : (firstMissing(dirname(path)) ?? path);
}
