// What the executable runs. The bundles are its assets, and take no memory until they are read.
const { getRawAsset } = require('node:sea');
const { createLoader } = require('../../bin/load.js');

function read(name) {
  try {
    return Buffer.from(getRawAsset(name));
  } catch {
    return undefined;
  }
}

void createLoader(read).load('cli.js').main(process.argv.slice(2), [process.execPath]);
