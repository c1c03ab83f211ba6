// Bundles src/, dependencies and all, as CommonJS: that starts fastest, and can go into an executable.
import { isBuiltin } from 'node:module';
import { build } from 'esbuild';

// Most runs need none of these. Each is loaded when one of its exports is first used, a library from a
// bundle of its own.
const LAZY = [
  ...['yaml', 'toml-eslint-parser', 'diff', 'picocolors'],
  ...['jsonpath-plus', 'openid-client', 'socks-proxy-agent'],
  ...[
    'node:child_process',
    'node:crypto',
    'node:net',
    'node:os',
    'node:querystring',
    'node:timers/promises',
    'node:tty',
    'node:zlib',
  ],
];

const lazyImports = {
  name: 'lazy-imports',
  setup(bundler) {
    bundler.onResolve({ filter: new RegExp(`^(${LAZY.join('|')})$`) }, ({ path, namespace }) => {
      if (namespace !== 'lazy') return { path, namespace: 'lazy' };
      return { path: isBuiltin(path) ? path : `./${path}.js`, external: true };
    });
    bundler.onLoad({ filter: /./, namespace: 'lazy' }, async ({ path }) => {
      const names = Object.keys(await import(path)).filter((name) => /^(?!default$|_)\w+$/.test(name));
      const getters = names.map((name) => `get ${name}() { return load().${name}; }`);
      const load = `let loaded; const load = () => (loaded ??= require('${path}'));`;
      return { contents: `${load} module.exports = { ${getters.join(', ')} };` };
    });
  },
};

// An offline run should not even have to parse the Kubernetes client.
const separateClient = {
  name: 'separate-client',
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\/kubeconfig$/ }, () => ({ path: './kubeconfig.js', external: true }));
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

const shared = {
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
  // Node's ES module loader would cost more than a lazy import saves.
  supported: { 'dynamic-import': false },
};

/** Gives the path of every file that went in. */
export async function bundle() {
  const libraries = LAZY.filter((name) => !isBuiltin(name)).map((name) => ({ in: name, out: name }));
  const results = await Promise.all([
    build({ ...shared, entryPoints: libraries }),
    build({
      ...shared,
      entryPoints: { index: 'src/index.ts', cli: 'src/cli/main.ts', kubeconfig: 'src/cluster/kubeconfig.ts' },
      plugins: [lazyImports, separateClient, withoutGeneratedApi, globalProcess],
    }),
  ]);
  return results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
}
