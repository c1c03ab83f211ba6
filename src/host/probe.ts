import { PatcherError } from '../errors';
import { resolve } from './files';
import type { Entry } from './files';
import type { Host } from './host';
import { isVolatile, mountAt } from './mounts';

/** What root could do at a path. Found by reading alone, so every user gets the same answer. */
export interface Probe {
  /** `dangling`: a link leads to a place that could be created, but not through the link. */
  state: 'exists' | 'creatable' | 'dangling' | 'blocked';
  /** After links. */
  resolved: string;
  entry: Entry | undefined;
  isWritable: boolean;
  isPersistent: boolean;
  whyVolatile: string | undefined;
  isExecutable: boolean;
  /** The evidence against the path, or nothing if there is none. */
  reason: string | undefined;
}

export function probe(host: Host, path: string): Probe {
  const { path: resolved, entry, existing, danglingLink, obstacle } = resolve(host.files, path);
  const mounts = host.mounts();
  const mount = mountAt(mounts, resolved);
  if (!mount) {
    const remedy = "Give the host's whole mount table with --mountinfo.";
    throw new PatcherError('unreadable', `no mount in the table holds ${resolved}`, remedy);
  }
  let unwritable = obstacle;
  if (mount.options.includes('ro')) unwritable ??= `${mount.point} is mounted read-only (${mount.type})`;
  else if (host.files.isImmutable(existing)) unwritable ??= `${existing} has the immutable attribute`;
  const unexecutable = mount.options.includes('noexec') ? `${mount.point} is mounted noexec` : undefined;
  const volatile = isVolatile(mounts, mount) ? `${mount.point} is held in memory (${mount.type})` : undefined;
  const dangling = danglingLink && `${danglingLink} is a link, and ${resolved} does not exist`;

  const absent = unwritable ? 'blocked' : dangling ? 'dangling' : 'creatable';
  return {
    state: entry ? 'exists' : absent,
    resolved,
    entry,
    isWritable: !unwritable,
    isPersistent: !volatile,
    whyVolatile: volatile,
    isExecutable: !unexecutable,
    reason: unwritable ?? dangling ?? unexecutable ?? volatile,
  };
}
