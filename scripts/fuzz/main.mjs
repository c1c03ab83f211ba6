import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import fc from 'fast-check';
import { FormatError } from '../../src/formats/format';
import { properties } from '../../test/formats/properties';
import { parsers, refusalOf } from './parsers.mjs';
import { largeCases } from './sizes.mjs';
import { askSystemd, comparisons, library } from './systemd.mjs';

const option = (value) => ({ type: 'string', default: value });
const { values } = parseArgs({ options: { seed: option('1'), count: option('10000'), only: option('') } });
const run = { seed: Number(values.seed), numRuns: Number(values.count) };

function check(name, action) {
  if (!name.includes(values.only)) return;
  try {
    console.log(`ok    ${name}: ${action()}`);
  } catch (error) {
    console.log(`FAIL  ${name}: ${error.message}\n${error.cause?.stack ?? ''}`);
    process.exitCode = 1;
  }
}

function holds(property) {
  fc.assert(property, run);
  return `${run.numRuns} inputs`;
}

function agrees(kind, arbitrary) {
  if (!library) return 'skipped, since systemd 252 is not installed';
  const samples = fc.sample(arbitrary, run);
  const answers = askSystemd(
    kind,
    samples.map(({ text }) => text),
  );
  const compared = samples
    .map(({ text, read }, index) => ({ text, read, systemd: answers[index] }))
    .filter(({ systemd }) => systemd !== null);
  const readOrRefuse = (read) => {
    try {
      return read();
    } catch (error) {
      if (error instanceof FormatError) return error.message;
      throw error;
    }
  };
  const differences = compared
    .map(({ text, read, systemd }) => ({ text, ours: readOrRefuse(read), systemd }))
    .filter(({ ours, systemd }) => !isDeepStrictEqual(ours, systemd))
    .sort((a, b) => a.text.length - b.text.length);
  if (differences.length === 0)
    return `${compared.length} inputs agree, and systemd refuses ${samples.length - compared.length} more`;
  const shortest = differences.slice(0, 5).map((difference) => JSON.stringify(difference));
  throw new Error([`${differences.length} differences`, ...shortest].join('\n'));
}

function fitsHeap(name) {
  const program = ['--max-old-space-size=300', join(process.env.FUZZ_SCRATCH, 'large.js'), name];
  const { status, signal, stdout, stderr } = spawnSync(process.execPath, program, {
    timeout: 60_000,
    encoding: 'utf8',
  });
  if (status === 0) return stdout.trim();
  throw new Error(`${signal ?? status} ${/^.*error.*$/im.exec(stderr)?.[0].slice(0, 300) ?? ''}`);
}

for (const [name, [parse, texts]] of Object.entries(parsers)) {
  check(`parser, ${name}`, () => holds(fc.property(texts, (text) => void refusalOf(() => parse(text)))));
}
for (const [name, property] of Object.entries(properties)) check(`property, ${name}`, () => holds(property));
for (const [name, [kind, arbitrary]] of Object.entries(comparisons))
  check(`systemd, ${name}`, () => agrees(kind, arbitrary));
for (const name of Object.keys(largeCases)) check(`size, ${name}`, () => fitsHeap(name));
