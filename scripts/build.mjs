// Bundles src/ into dist/, dependencies and all, as CommonJS: that starts fastest, and can go into an executable.
import { build } from 'esbuild';

const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  outdir: 'dist',
  logLevel: 'warning',
  mainFields: ['module', 'main'],
  // Node's ES module loader would cost more than a lazy import saves.
  supported: { 'dynamic-import': false },
};

// An offline run should not even have to parse the Kubernetes client.
const separateClient = {
  name: 'separate-client',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/kubeconfig$/ }, () => ({ path: './kubeconfig.js', external: true })),
};

await build({ ...shared, entryPoints: ['src/cluster/kubeconfig.ts'], external: ['encoding'] });
await build({
  ...shared,
  entryPoints: { index: 'src/index.ts', cli: 'src/cli/main.ts' },
  plugins: [separateClient],
});
