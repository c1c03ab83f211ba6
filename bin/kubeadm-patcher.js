#!/usr/bin/env node
const { readFileSync } = require('node:fs');
const { createLoader } = require('./load.js');

function read(name) {
  try {
    return readFileSync(`${__dirname}/../dist/${name}`);
  } catch {
    return undefined;
  }
}

void createLoader(read).load('cli.js').main(process.argv.slice(2), [process.execPath, __filename]);
