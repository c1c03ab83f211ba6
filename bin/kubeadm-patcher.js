#!/bin/sh
//usr/bin/env true; exec node -- "$0" "$@"
// The shell runs the line above. Without `--`, Node would take our --env-file for its own, and obey any
// NODE_OPTIONS in it. BusyBox's env has no -S with which to pass that.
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
