#!/bin/sh
':' //; exec node --v8-pool-size=1 -- "$0" "$@"
// The shell runs the line above, since BusyBox's env has no -S with which to pass Node anything. To the
// shell, `//` is an argument of `:`, so no semicolon may come between them.
// Without `--`, Node would take our --env-file for its own, and obey any NODE_OPTIONS in it.
// On a small machine, V8's usual four background threads take the processor from the one that does the work.
const { readFileSync } = require('node:fs');
const { createLoader } = require('./load.js');

function read(name) {
  try {
    return readFileSync(`${__dirname}/../dist/${name}`);
  } catch {
    return undefined;
  }
}

void createLoader(read).load('cli.js').main(process.argv.slice(2), [process.execPath, '--', __filename]);
