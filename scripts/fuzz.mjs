// npm run fuzz -- [--seed N] [--count N] [--only TEXT]
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

const folder = fileURLToPath(new URL('fuzz', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'kubeadm-patcher-fuzz-'));
try {
  const entryPoints = ['main.mjs', 'large.mjs'].map((name) => join(folder, name));
  buildSync({ entryPoints, outdir: scratch, bundle: true, platform: 'node', logLevel: 'error' });
  const env = { ...process.env, FUZZ_FOLDER: folder, FUZZ_SCRATCH: scratch };
  const run = spawnSync(process.execPath, [join(scratch, 'main.js'), ...process.argv.slice(2)], {
    stdio: 'inherit',
    env,
  });
  process.exitCode = run.status ?? 1;
} finally {
  rmSync(scratch, { recursive: true });
}
