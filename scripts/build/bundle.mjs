// Bundles src/, dependencies and all, as CommonJS: that starts fastest, and can go into an executable.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'esbuild';

// An offline run should not even have to parse the Kubernetes client.
const separateClient = {
  name: 'separate-client',
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\/kubeconfig$/ }, ({ path, resolveDir }) =>
      resolve(resolveDir, path) === resolve('src/cluster/kubeconfig')
        ? { path: './kubeconfig.js', external: true }
        : undefined,
    );
  },
};

// KubeConfig imports these only for makeApiClient and applyToFetchOptions, which we never call. They are
// two thirds of its size, and load a module that Node has deprecated.
const withoutGeneratedApi = {
  name: 'without-generated-api',
  setup(bundler) {
    bundler.onResolve({ filter: /^(node-fetch|\.\/gen\/index\.js)$/ }, ({ path, importer }) =>
      importer.endsWith('client-node/dist/config.js') ? { path, namespace: 'omitted' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'omitted' }, () => ({ contents: 'module.exports = {};' }));
  },
};

// Requiring this module runs every getter of `process`, which among other things opens standard input.
const globalProcess = {
  name: 'global-process',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:process$/ }, ({ path }) => ({ path, namespace: 'global' }));
    bundler.onLoad({ filter: /./, namespace: 'global' }, () => ({ contents: 'module.exports = process;' }));
  },
};

// V8 reads JSON several times faster than the same data as source, and the tables are a tenth of the bundle.
const jsonAsText = {
  name: 'json-as-text',
  setup(bundler) {
    bundler.onLoad({ filter: /\/src\/.*\.json$/ }, ({ path }) => {
      const text = JSON.stringify(JSON.parse(readFileSync(path, 'utf8')));
      return { contents: `export default JSON.parse(${JSON.stringify(text)});` };
    });
  },
};

const options = {
  entryPoints: { index: 'src/index.ts', cli: 'src/cli/main.ts', kubeconfig: 'src/cluster/kubeconfig.ts' },
  plugins: [separateClient, withoutGeneratedApi, globalProcess, jsonAsText],
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  outdir: 'dist',
  logLevel: 'warning',
  metafile: true,
  // Names stay, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  mainFields: ['module', 'main'],
  // As `require`, which is all that an executable can follow.
  supported: { 'dynamic-import': false },
};

/** Gives the path of every file that went in. */
export async function bundle() {
  const { metafile } = await build(options);
  return Object.keys(metafile.inputs);
}
