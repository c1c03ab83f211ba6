// npm run bench -- [SECTION...] [--runs N]
// Each file in bench/sections is a section: it exports `title`, and `run`, which gives rows and targets.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism, cpus, loadavg, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { buildSync } from 'esbuild';
import { table } from './bench/table.mjs';

const folder = fileURLToPath(new URL('bench/sections', import.meta.url));
const known = readdirSync(folder).map((name) => basename(name, '.mjs'));
const { positionals, values } = parseArgs({ allowPositionals: true, options: { runs: { type: 'string' } } });
const runs = values.runs === undefined ? undefined : Number(values.runs);
if (positionals.some((name) => !known.includes(name)) || (runs !== undefined && !(runs >= 1))) {
  console.error(`usage: npm run bench -- [${known.join('|')}]... [--runs N]`);
  process.exit(2);
}

// Node reads these certificates at every start, which would hide our own share of the time.
delete process.env.NODE_EXTRA_CA_CERTS;
delete process.env.NODE_OPTIONS;

/** Bundled, since a section uses the test bed, which is TypeScript and finds the checkout from its own place. */
function load(name, scratch) {
  const outfile = join(scratch, 'section.cjs');
  buildSync({
    entryPoints: [join(folder, `${name}.mjs`)],
    outfile,
    bundle: true,
    platform: 'node',
    define: { __dirname: JSON.stringify(folder) },
  });
  return createRequire(import.meta.url)(outfile);
}

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
console.log(
  `Measured on ${machine}, with Node.js ${process.version}, at a load of ${loadavg()[0].toFixed(1)}.`,
);

for (const name of positionals.length > 0 ? positionals : known) {
  const scratch = mkdtempSync(join(tmpdir(), 'kubeadm-patcher-bench-'));
  try {
    const section = load(name, scratch);
    console.log(`\n### ${section.title}\n`);
    const { rows, targets } = await section.run({ scratch, runs });
    const verdicts = targets.map(([Target, Measured, isMet]) => ({
      Target,
      Measured,
      Result: isMet === undefined ? 'reported' : isMet ? 'met' : 'missed',
    }));
    console.log(`${table(rows)}\n\n${table(verdicts)}`);
    if (targets.some(([, , isMet]) => isMet === false)) process.exitCode ??= 1;
  } catch (error) {
    console.error(`${name} could not be measured: ${error.message}`);
    process.exitCode = 2;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
