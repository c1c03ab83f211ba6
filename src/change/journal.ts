// One file for each transaction, durable before its first write. docs/journal.md describes the format.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { parseJson, valueAt } from '../data';
import { attempt, PatcherError } from '../errors';
import { makeDirectory, removeFile, sweep, writeAtomically, writing } from '../host/atomic-write';
import { reading, readRegularFile } from '../host/disk';
import { realPathOf } from '../host/host';
import type { Host } from '../host/host';
import { KeptText } from './kept-text';

export const STATE_DIR = '/var/lib/kubeadm-patcher';
const JOURNAL_DIR = `${STATE_DIR}/journal`;
const MOST_ENTRIES = 50;
const MOST_BYTES = 64 * 1024 * 1024;

const AbsolutePath = v.pipe(v.string(), v.startsWith('/'));
const Step = v.variant('kind', [
  v.object({
    kind: v.picklist(['host-file', 'file']),
    path: AbsolutePath,
    /** Absent if the file was created. */
    before: v.optional(v.object({ text: KeptText, mode: v.number(), uid: v.number(), gid: v.number() })),
    after: v.string(),
  }),
  v.object({
    kind: v.literal('configmap'),
    name: v.string(),
    key: v.string(),
    before: KeptText,
    after: v.string(),
  }),
  v.object({ kind: v.literal('mkdir'), path: AbsolutePath }),
  v.object({ kind: v.literal('move'), from: AbsolutePath, to: AbsolutePath }),
  v.object({ kind: v.literal('copy'), from: AbsolutePath, to: AbsolutePath, after: v.string() }),
  v.object({
    kind: v.literal('copy-tree'),
    from: AbsolutePath,
    to: AbsolutePath,
    changed: v.optional(v.number()),
  }),
  v.object({ kind: v.literal('restart'), unit: v.string() }),
]);
const Entry = v.object({
  version: v.literal(1),
  id: v.pipe(v.string(), v.digits()),
  time: v.string(),
  command: v.string(),
  /** A `started` one may have made any number of its steps. */
  state: v.picklist(['started', 'applied', 'undone']),
  steps: v.array(Step),
});
export type Step = v.InferOutput<typeof Step>;
export type Entry = v.InferOutput<typeof Entry>;

export interface Damaged {
  id: string;
  state: 'damaged';
  error: PatcherError;
}

function fileOf(id: string): string {
  return `${id.padStart(6, '0')}.json`;
}

function idsIn(directory: string): string[] {
  const names = existsSync(directory) ? readdirSync(directory) : [];
  const numbers = names.filter((name) => /^\d{6,15}\.json$/.test(name)).map((name) => parseInt(name, 10));
  return numbers.sort((a, b) => a - b).map(String);
}

/** Oldest first. */
export function readJournal(host: Host): (Entry | Damaged)[] {
  const directory = realPathOf(host, JOURNAL_DIR);
  return reading(JOURNAL_DIR, () => idsIn(directory)).map((id) => {
    const entry = attempt(() => readEntry(host, id));
    return entry instanceof PatcherError ? { id, state: 'damaged', error: entry } : entry;
  });
}

function readEntry(host: Host, id: string): Entry {
  const file = join(JOURNAL_DIR, fileOf(id));
  const data = parseJson(reading(file, () => readRegularFile(realPathOf(host, file), file)).toString());
  const result = v.safeParse(Entry, data);
  if (result.success && result.output.id === id) return result.output;
  if (Number(valueAt(data, ['version'])) > 1) {
    throw new PatcherError(
      'journal',
      `transaction ${id} was written by a newer release`,
      'Use that release to undo it.',
      { file },
    );
  }
  const remedy =
    'It cannot be undone. The others can, by their ids; delete the file to be rid of this message.';
  throw new PatcherError('journal', `the journal entry of transaction ${id} is damaged`, remedy, { file });
}

export function newEntry(previous: Entry | Damaged | undefined, command: string): Entry {
  const id = String(Number(previous?.id ?? 0) + 1);
  return { version: 1, id, time: new Date().toISOString(), command, state: 'started', steps: [] };
}

/** Only root may look into it: the entries hold whole files. */
export function stateDirectory(host: Host, name: string): string {
  const path = join(STATE_DIR, name);
  return writing(path, () => {
    makeDirectory(realPathOf(host, STATE_DIR), 0o700);
    const real = realPathOf(host, path);
    makeDirectory(real, 0o700);
    return real;
  });
}

export function saveEntry(host: Host, entry: Entry): void {
  const path = join(stateDirectory(host, 'journal'), fileOf(entry.id));
  writing(join(JOURNAL_DIR, fileOf(entry.id)), () => {
    writeAtomically(path, `${JSON.stringify(entry, null, 2)}\n`, { mode: 0o600 });
  });
}

/** Drops the oldest entries, though never the latest. */
export function prune(host: Host): void {
  const directory = stateDirectory(host, 'journal');
  writing(JOURNAL_DIR, () => {
    sweep(directory);
    let bytes = 0;
    for (const [age, id] of idsIn(directory).reverse().entries()) {
      const path = join(directory, fileOf(id));
      const stats = statSync(path, { throwIfNoEntry: false });
      bytes += stats?.size ?? 0;
      if (stats?.isFile() && age > 0 && (age >= MOST_ENTRIES || bytes > MOST_BYTES)) removeFile(path);
    }
  });
}
