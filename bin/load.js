// Loads the bundles of dist/, each with the code that V8 compiled for it at build time, if that still fits.
const { Script } = require('node:vm');

// V8 itself compares only its own version and the source's length, and runs whatever passes. So a cache is
// named for the exact Node that made it, and begins with a copy of its source.
const cacheName = (name) => `${name}.${process.version}-${process.platform}-${process.arch}.cache`;

function compiledCode(source, cache) {
  return cache?.subarray(0, source.length).equals(source) ? cache.subarray(source.length) : undefined;
}

/** `read` gives a file of dist/ by name, or nothing: from the disk, or from inside the executable. */
function createLoader(read) {
  const loaded = new Map();

  function load(name) {
    if (!loaded.has(name)) {
      const source = read(name);
      if (!source) throw new Error(`dist/${name} cannot be read. In a checkout, run \`npm ci\` first.`);
      const script = new Script(`(function (module, exports, require) {${source}\n})`, {
        filename: `kubeadm-patcher/dist/${name}`,
        cachedData: compiledCode(source, read(cacheName(name))),
      });
      const module = { exports: {} };
      const requireBeside = (id) => (id.startsWith('./') ? load(id.slice(2)) : require(id));
      script.runInThisContext()(module, module.exports, requireBeside);
      loaded.set(name, { source, script, module });
    }
    return loaded.get(name).module.exports;
  }

  /** By file name, a cache of all that has run so far. */
  function caches() {
    return [...loaded].map(([name, { source, script }]) => [
      cacheName(name),
      Buffer.concat([source, script.createCachedData()]),
    ]);
  }

  return { load, caches };
}

module.exports = { createLoader };
