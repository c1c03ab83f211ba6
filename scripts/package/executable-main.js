// What the executable runs.
void require('../../dist/cli.js').main(process.argv.slice(2), [process.execPath]);
