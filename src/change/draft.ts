import { posix } from 'node:path';
import { resolve, unfollowed } from '../host/files';
import type { Entry, FileSystem } from '../host/files';
import type { Host } from '../host/host';
import type { Plan } from './plan';

const DIRECTORY: Entry = { kind: 'directory', mode: 0o755, uid: 0 };
const FILE: Entry = { kind: 'file', mode: 0o644, uid: 0 };

interface Drafted {
  /** Nothing if it is gone. */
  entry: Entry | undefined;
  read?: () => Buffer;
}

/** The host as a plan would leave it, so that later rules can look at what earlier ones did. */
export function draftHost(host: Host, plan: Plan): Host {
  const { files } = host;
  const drafts = new Map<string, Drafted>();
  const add = (path: string, draft: Drafted): void => {
    drafts.set(path, draft);
    const parent = posix.dirname(path);
    if (!drafts.has(parent) && !files.entry(parent)) add(parent, { entry: DIRECTORY });
  };
  for (const change of plan.changes.values()) {
    if (change.kind === 'write' && change.home.kind === 'host-file') {
      add(change.home.path, {
        entry: files.entry(change.home.path) ?? FILE,
        read: () => Buffer.from(change.after),
      });
    } else if (change.kind === 'mkdir') {
      add(change.path, { entry: DIRECTORY });
    } else if (change.kind === 'copy-tree') {
      add(change.to, { entry: DIRECTORY });
    } else if (change.kind === 'copy') {
      const { path, entry } = resolve(files, change.from);
      add(resolve(files, change.to).path, { entry, read: () => files.read(path) });
    } else if (change.kind === 'move' && !change.givesWayToMount) {
      const from = unfollowed(files, change.from);
      const entry = files.entry(from);
      drafts.set(from, { entry: undefined });
      if (entry?.kind === 'file') add(unfollowed(files, change.to), { entry, read: () => files.read(from) });
    }
  }
  return drafts.size === 0 ? host : { ...host, files: overlay(files, drafts) };
}

function overlay(files: FileSystem, drafts: ReadonlyMap<string, Drafted>): FileSystem {
  const entry = (path: string): Entry | undefined =>
    drafts.has(path) ? drafts.get(path)?.entry : files.entry(path);
  return {
    entry,
    read: (path) => drafts.get(path)?.read?.() ?? files.read(path),
    isImmutable: (path) => files.isImmutable(path),
    list: (path) => {
      const drafted = [...drafts.keys()]
        .filter((each) => posix.dirname(each) === path)
        .map((each) => posix.basename(each));
      const names = new Set([...(files.entry(path) ? files.list(path) : []), ...drafted]);
      return [...names].filter((name) => !drafted.includes(name) || entry(posix.join(path, name)));
    },
  };
}
