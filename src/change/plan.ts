// What a set of fixes comes to: the new text of each file, written once, and the other steps.
import { posix } from 'node:path';
import { PatcherError } from '../errors';
import type { Action } from '../finding';
import type { Home } from '../formats/document';
import { rewrite } from '../formats/rewrite';
import type { DocumentPatch } from '../formats/rewrite';
import { decode } from '../formats/text';
import { isWithin, readFile, resolve } from '../host/files';
import type { Host } from '../host/host';
import { probe } from '../host/probe';

export interface Write {
  kind: 'write';
  home: Home;
  name: string;
  /** Nothing if the file is new. */
  before: string | undefined;
  after: string;
  patches: DocumentPatch[];
  isConfidential: boolean;
  /** If the file is new, only root may read it. */
  isPrivate?: boolean | undefined;
}

export type Restart = Extract<Action, { kind: 'restart' }>;
export type Change = Write | Extract<Action, { kind: 'mkdir' | 'move' | 'copy' | 'copy-tree' }>;
export type Caveat = Extract<Action, { kind: 'caveat' }>;

export interface Plan {
  changes: ReadonlyMap<string, Change>;
  restarts: readonly Restart[];
  caveats: readonly Caveat[];
}

export const emptyPlan: Plan = { changes: new Map(), restarts: [], caveats: [] };

export function keyOf(home: Home): string {
  return home.kind === 'configmap' ? `configmap:${home.name}` : `${home.kind}:${home.path}`;
}

function keyOfChange(change: Change): string {
  return change.kind === 'write'
    ? keyOf(change.home)
    : `${change.kind}:${'path' in change ? change.path : change.to}`;
}

/** Of two changes to one place, the later one counts. */
export function planOf(changes: readonly Change[]): Plan {
  return { ...emptyPlan, changes: new Map(changes.map((change) => [keyOfChange(change), change])) };
}

/** The text that the plan leaves there, if it changes it. */
export function plannedText(plan: Plan, home: Home): string | undefined {
  const change = plan.changes.get(keyOf(home));
  return change?.kind === 'write' ? change.after : undefined;
}

/**
 * Adds actions to a plan. `host` is the host as the plan leaves it. Gives the same plan back if they change
 * nothing, and throws if one cannot be made.
 */
export function extend(plan: Plan, host: Host, actions: readonly Action[]): Plan {
  const additions: Change[] = rewrite(actions.filter((action) => action.kind === 'edit')).map(
    ({ source, home, text, patches }) => ({
      kind: 'write',
      home,
      name: source.name,
      before: home.kind === 'host-file' && !resolve(host.files, home.path).entry ? undefined : source.text,
      after: text,
      patches,
      isConfidential: source.isConfidential ?? false,
    }),
  );
  for (const action of actions) {
    if (action.kind === 'refuse') throw action.error;
    if (action.kind === 'create')
      additions.push({ ...creation(host, action.path, action.text), isPrivate: action.isPrivate });
    else if (action.kind !== 'edit' && action.kind !== 'restart' && action.kind !== 'caveat')
      additions.push(action);
  }

  const changes = new Map(plan.changes);
  let isChanged = false;
  for (const change of additions) {
    const key = keyOfChange(change);
    const earlier = changes.get(key);
    if (change.kind === 'write' ? change.before === change.after : earlier) continue;
    checkWritable(host, change);
    const isRewritten = change.kind === 'write' && earlier?.kind === 'write';
    changes.set(
      key,
      isRewritten
        ? { ...change, before: earlier.before, patches: [...earlier.patches, ...change.patches] }
        : change,
    );
    isChanged = true;
  }
  if (!isChanged) return plan;
  return {
    changes,
    restarts: [...plan.restarts, ...actions.filter((action) => action.kind === 'restart')],
    caveats: [...new Set([...plan.caveats, ...actions.filter((action) => action.kind === 'caveat')])],
  };
}

function creation(host: Host, name: string, text: string): Write {
  const existing = readFile(host.files, name);
  const home = { kind: 'host-file', path: resolve(host.files, name).path } as const;
  const before = existing && decode(existing.bytes, name);
  return { kind: 'write', home, name, before, after: text, patches: [], isConfidential: false };
}

function checkWritable(host: Host, change: Change): void {
  if (change.kind === 'move') checkWritablePath(host, posix.dirname(change.from), change.from);
  else if (change.kind === 'write' && change.home.kind === 'host-file') {
    const { path } = change.home;
    // The new text is staged in the file's directory.
    for (const each of [path, posix.dirname(path)]) checkWritablePath(host, each, path);
  }
}

function checkWritablePath(host: Host, path: string, file: string): void {
  const { resolved, isWritable, reason = '' } = probe(host, path);
  if (isWritable && !isWithin(resolved, '/usr')) return;
  throw new PatcherError(
    'unsafe-edit',
    `cannot change it: ${isWritable ? '/usr belongs to the distribution' : reason}`,
    'Change it where the host is provisioned, or have its program read a copy in a writable directory.',
    { file },
  );
}
