// One file for each transaction, durable before its first write. docs/journal.md describes the format.
import { chmodSync, existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { parseJson, valueAt } from '../data';
import { attempt, PatcherError } from '../errors';
import { limits, mebibytes } from '../formats/limits';
import { makeDirectory, removeFile, sweep, writeAtomically, writing } from '../host/atomic-write';
import { diskAt, reading } from '../host/disk';
import { readFile } from '../host/files';
import type { Host } from '../host/host';
import { realPathOf } from '../host/open';
import { STATE_DIR } from '../kubeadm/paths';
import { KeptText } from './kept-text';

const JOURNAL_DIR = `${STATE_DIR}/journal`;
const MOST_ENTRIES = 50;
const MOST_BYTES = 64 * 1024 * 1024;

const AbsolutePath = v.pipe(
  v.string(),
  v.check((path) => path.startsWith('/') && !path.split('/').includes('..')),
);
const Natural = v.pipe(v.number(), v.integer(), v.minValue(0));
const rewriting = {
  path: AbsolutePath,
  /** Absent if the file was created. */
  before: v.optional(v.object({ text: KeptText, mode: Natural, uid: Natural, gid: Natural })),
  after: v.string(),
};
const Step = v.variant('kind', [
  v.object({ kind: v.literal('host-file'), ...rewriting }),
  /** A file of the caller's, outside the `root` that was given. */
  v.object({ kind: v.literal('file'), root: AbsolutePath, ...rewriting }),
  v.object({
    kind: v.literal('configmap'),
    name: v.string(),
    key: v.string(),
    uid: v.optional(v.string()),
    before: KeptText,
    after: v.string(),
  }),
  v.object({ kind: v.literal('mkdir'), path: AbsolutePath }),
  v.object({ kind: v.literal('move'), from: AbsolutePath, to: AbsolutePath, beside: v.array(v.string()) }),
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
export type StepOf<Kind> = Step & { kind: Kind };
export type Entry = v.InferOutput<typeof Entry>;

export interface Damaged {
  id: string;
  state: 'damaged';
  error: PatcherError;
}

export function isUnitStep(step: Step): step is StepOf<'host-file'> {
  return step.kind === 'host-file' && step.path.includes('/systemd/');
}

function fileOf(id: string): string {
  return `${id.padStart(6, '0')}.json`;
}

function idsIn(directory: string): string[] {
  const names = existsSync(directory) ? readdirSync(directory) : [];
  const numbers = names
    .filter((name) => /^(\d{6}|[1-9]\d{6,14})\.json$/.test(name))
    .map((name) => parseInt(name, 10));
  return numbers.sort((a, b) => a - b).map(String);
}

/** Oldest first. */
export function readJournal(host: Host): (Entry | Damaged)[] {
  return entryIds(host).map((id) => entryOrDamaged(host, id));
}

export function latestEntry(host: Host): Entry | Damaged | undefined {
  const id = entryIds(host).at(-1);
  return id === undefined ? undefined : entryOrDamaged(host, id);
}

function entryIds(host: Host): string[] {
  const directory = realPathOf(host, JOURNAL_DIR);
  if (reading(JOURNAL_DIR, () => existsSync(directory) && !lstatSync(directory).isDirectory()))
    throw inTheWay(JOURNAL_DIR);
  return reading(JOURNAL_DIR, () => idsIn(directory));
}

function entryOrDamaged(host: Host, id: string): Entry | Damaged {
  const entry = attempt(() => readEntry(host, id));
  return entry instanceof PatcherError ? { id, state: 'damaged', error: entry } : entry;
}

function readEntry(host: Host, id: string): Entry {
  const file = join(JOURNAL_DIR, fileOf(id));
  const data = parseJson(readFile(diskAt(host.root), file)?.bytes.toString() ?? '');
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
    for (const each of [STATE_DIR, path]) {
      const real = realPathOf(host, each);
      makeDirectory(real, 0o700);
      const stats = lstatSync(real);
      if (!stats.isDirectory()) throw inTheWay(each);
      if ((stats.mode & 0o077) !== 0) chmodSync(real, 0o700);
    }
    return realPathOf(host, path);
  });
}

function inTheWay(file: string): PatcherError {
  return new PatcherError('journal', 'the journal needs a directory here', 'Move this file aside.', { file });
}

export function saveEntry(host: Host, entry: Entry): void {
  const file = join(JOURNAL_DIR, fileOf(entry.id));
  const bytes = Buffer.from(`${JSON.stringify(entry, null, 2)}\n`);
  if (bytes.length > limits.fileBytes) {
    const message = `the files to be changed come to more than ${mebibytes(limits.fileBytes)}`;
    throw new PatcherError('limit', message, 'Fix the largest with `kubeadm-patcher patch`.', { file });
  }
  const path = join(stateDirectory(host, 'journal'), fileOf(entry.id));
  writing(file, () => {
    writeAtomically(path, bytes, { mode: 0o600 });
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
      const stats = lstatSync(path, { throwIfNoEntry: false });
      bytes += stats?.size ?? 0;
      if (stats?.isFile() && age > 0 && (age >= MOST_ENTRIES || bytes > MOST_BYTES)) removeFile(path);
    }
  });
}
