// The test bed, bundled because it is TypeScript, and a memory of what the pinned programs have answered.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';

// Delete it after changing how a question is asked.
const CACHE = resolve('node_modules/.cache/tables');

const contents = "export * from './index'; export { kubernetes } from './tools';";
const outfile = join(CACHE, 'bed.cjs');
mkdirSync(CACHE, { recursive: true });
buildSync({ stdin: { contents, resolveDir: 'test/cluster/bed' }, bundle: true, platform: 'node', outfile });

export const bed = createRequire(import.meta.url)(outfile);

/** Returns the answer for each name. `ask` gets only the names that no earlier run has asked about. */
export async function remembered(topic, names, ask) {
  const file = join(CACHE, `${topic}.json`);
  const known = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
  const missing = [...new Set(names)].filter((name) => !Object.hasOwn(known, name));
  if (missing.length > 0) {
    const answers = await ask(missing);
    for (const name of missing) known[name] = answers[name] ?? null;
    writeFileSync(file, JSON.stringify(known));
  }
  return Object.fromEntries(names.flatMap((name) => (known[name] === null ? [] : [[name, known[name]]])));
}
