// Fixes that are on disk, but not yet in the running service. The record is in /run, since a reboot settles them.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { parseJson } from '../data';
import { severities } from '../finding';
import { makeDirectory, writeAtomically, writing } from '../host/atomic-write';
import { invocationOf } from '../host/services';

const FILE = '/run/kubeadm-patcher/awaited-restarts.json';

const AwaitedRestart = v.object({
  unit: v.string(),
  /** The run of the unit that has not seen the fix. */
  invocation: v.string(),
  rule: v.string(),
  severity: v.picklist(severities),
  message: v.string(),
  expect: v.optional(v.object({ flag: v.string(), field: v.optional(v.string()), value: v.string() })),
});
export type AwaitedRestart = v.InferOutput<typeof AwaitedRestart>;

/** `root` is where the running machine's files are seen. */
export function readAwaitedRestarts(root = '/'): AwaitedRestart[] {
  try {
    const all = v.parse(v.array(AwaitedRestart), parseJson(readFileSync(join(root, FILE), 'utf8')));
    return all.filter(({ unit, invocation }) => invocationOf(unit, root) === invocation);
  } catch {
    return [];
  }
}

export function saveAwaitedRestarts(restarts: readonly AwaitedRestart[]): void {
  if (restarts.length === 0 && readAwaitedRestarts().length === 0) return;
  writing(FILE, () => {
    makeDirectory(dirname(FILE));
    writeAtomically(FILE, JSON.stringify(restarts), { mode: 0o644 });
  });
}
