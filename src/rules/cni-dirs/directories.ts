// Which directories can serve, and what a move between two of them takes.
import { posix } from 'node:path';
import { PatcherError } from '../../errors';
import type { Action } from '../../finding';
import { isWithin } from '../../host/files';
import type { Host } from '../../host/host';
import { filesBelow, has, probe } from '../../host/view';
import { DEFAULT_CNI_BIN_DIR, DEFAULT_CNI_CONF_DIR } from '../../kubeadm/paths';
import type { Snapshot } from '../../node/snapshot';
import { filesIn } from '../../settings/cni/loader';
import type { CniLoader } from '../../settings/cni/loader';

export const BIN_CANDIDATES = [DEFAULT_CNI_BIN_DIR, '/var/lib/cni/bin', '/home/kubernetes/bin'];
const CONF_CANDIDATES = [DEFAULT_CNI_CONF_DIR, '/etc/kubernetes/cni/net.d', '/var/lib/cni/net.d'];

export function whyUnusableConfDir(host: Host, directory: string): string | undefined {
  if (!directory.startsWith('/')) return `"${directory}" is not an absolute path`;
  const { state, entry, reason = '' } = probe(host, directory);
  if (entry && entry.kind !== 'directory') return `${directory} is not a directory`;
  return state === 'blocked' ? `${reason}, and ${directory} does not exist` : undefined;
}

/** A read-only directory that holds plugins can serve: they run. */
export function whyUnusableBinDir(host: Host, directory: string): string | undefined {
  const cause = whyUnusableConfDir(host, directory);
  if (cause !== undefined) return cause;
  const { isExecutable, isWritable, reason = '' } = probe(host, directory);
  if (!isExecutable) return `${directory} lies on a noexec mount`;
  return isWritable || filesIn(host, directory).length > 0
    ? undefined
    : `${reason}, and ${directory} is empty`;
}

/** The directory that an unusable one moves to: one that has plugins already, if any does. */
export function binDirFor({ host, node }: Snapshot): string | undefined {
  const usable = BIN_CANDIDATES.filter(
    (directory) => !whyUnusableBinDir(host, directory) && probe(host, directory).reason === undefined,
  );
  return usable.find((directory) => node && filesIn(host, directory).length > 0) ?? usable[0];
}

export function confDirFor({ host }: Snapshot): string | undefined {
  return CONF_CANDIDATES.find(
    (directory) => !whyUnusableConfDir(host, directory) && probe(host, directory).isWritable,
  );
}

/** A host that keeps even /etc in memory is set up afresh at each boot, and so loses nothing. */
export function isLostAtReboot(host: Host, directory: string): boolean {
  return !probe(host, directory).isPersistent && probe(host, '/etc').isPersistent;
}

export function checkDesiredDirectories({ host, desired }: Snapshot): void {
  const check = (
    option: string,
    directory: string | undefined,
    whyUnusable: typeof whyUnusableBinDir,
  ): void => {
    if (directory === undefined) return;
    const { isWritable, reason } = probe(host, directory);
    const cause =
      whyUnusable(host, directory) ?? (isWritable && !isLostAtReboot(host, directory) ? undefined : reason);
    if (cause !== undefined) {
      throw new PatcherError(
        'unusable-value',
        `${option} cannot work on this host: ${cause}`,
        'Name another directory.',
      );
    }
  };
  check('--cni-bin-dir', desired.cniBinDir, whyUnusableBinDir);
  check('--cni-conf-dir', desired.cniConfDir, whyUnusableConfDir);
}

/** Creates `to`, and copies what it lacks. Of two files with one name, the first stays. */
export function fill({ host, node }: Snapshot, sources: readonly string[], to: string): Action[] {
  if (!node) return [];
  const { resolved } = probe(host, to);
  const copies = new Map<string, Action>();
  for (const from of sources.filter(
    (each) => each.startsWith('/') && probe(host, each).resolved !== resolved,
  )) {
    if (isWithin(resolved, probe(host, from).resolved)) {
      throw new PatcherError(
        'unusable-value',
        `${to} lies inside ${from}, which it is to replace`,
        'Name a directory elsewhere.',
      );
    }
    for (const name of filesBelow(host, from).filter(
      (each) => !copies.has(each) && !has(host, posix.join(to, each)),
    )) {
      copies.set(name, { kind: 'copy', from: posix.join(from, name), to: posix.join(resolved, name) });
    }
  }
  return [...(has(host, to) ? [] : [{ kind: 'mkdir', path: resolved } as const]), ...copies.values()];
}

export function restartLoader({ unit }: CniLoader): Action[] {
  return unit === undefined ? [] : [{ kind: 'restart', unit }];
}

export function wouldStopLoading(file: string, cause: string, directory: string): PatcherError {
  const message = `the network in ${file} would stop loading: ${cause}`;
  return new PatcherError(
    'unusable-value',
    message,
    `Clear that out of ${directory}, or name another directory.`,
  );
}
