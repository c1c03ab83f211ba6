// Which flags a program accepts, and of what type.
import { remembered } from './bed.mjs';
import { complaintsAbout } from './program.mjs';

// Any other type is a string. So are stringArray and stringToString, whose items may hold commas.
const TYPES = [
  [/^$/, 'bool'],
  [/^int\d*$/, 'int'],
  [/^(uint\d*|Level)$/, 'uint'],
  [/^float\d*$/, 'float'],
  [/^duration$/, 'duration'],
  [/^quantity$/, 'quantity'],
  [/^ip$/, 'ip'],
  [/^strings$/, 'list'],
  [/^mapStringString$/, 'map'],
  [/^(mapStringBool|colonSeparatedMultimapStringString)$/, 'boolMap'],
];
// A list is left empty, since --version checks the items of --emulated-version.
const SAMPLES = {
  bool: 'false',
  int: '-1',
  uint: '1',
  float: '0.5',
  duration: '1m',
  quantity: '1Ki',
  ip: '192.0.2.1',
  map: 'a=b,c=d',
  boolMap: 'AllAlpha=false',
};
const COMPLAINTS = {
  unknown: /(?:unknown flag: -|flag provided but not defined: )-([\w-]+)/g,
  invalid: /invalid (?:argument|value|boolean value) ".*?" for (?:"(?:-\w, )?-|flag |)-([\w-]+)/g,
};
// Its help calls it a map, but a claim's value may hold commas.
const UNSPLIT = 'oidc-required-claim';
// Never passed: --version=false would start the program, and --help would cut the parsing short.
const ALWAYS = { help: 'bool', version: 'string' };

// The servers take an underscore for a dash.
const dashed = (name) => name.replaceAll('_', '-');

export async function flagsInHelp(program) {
  const lines = (await program.output('--help')).matchAll(/^ {2}(?:-\w, | {4})--([\w-]+)(?: (\S+))?/gm);
  const typeOf = (word) => TYPES.find(([pattern]) => pattern.test(word))?.[1] ?? 'string';
  return Object.fromEntries(
    [...lines].map(([, name, word = '']) => [dashed(name), name === UNSPLIT ? 'string' : typeOf(word)]),
  );
}

/** A server logs every flag, hidden ones too, before it refuses the port. */
export async function flagsInLog(server) {
  const output = await server.output('--v=1', '--secure-port=-1');
  const names = [...output.matchAll(/FLAG: --([\w-]+)=/g)].map(([, name]) => dashed(name));
  if (names.length === 0) throw new Error(`${server.topic} logged no flags:\n${output}`);
  return names;
}

/** The type of each accepted name. A flag that refuses a sample of its supposed type is a string. */
export async function askFlags(program, names, types) {
  const asked = names.filter((name) => !Object.hasOwn(ALWAYS, name));
  const accepted = await remembered(`${program.topic}-flags`, asked, async (missing) => {
    const pass = (left) => left.map((name) => `--${name}=${SAMPLES[types[name]] ?? ''}`);
    const complaints = await complaintsAbout(program, missing, pass, COMPLAINTS);
    const known = missing.filter((name) => complaints[name] !== 'unknown');
    return Object.fromEntries(
      known.map((name) => [name, complaints[name] ? 'string' : (types[name] ?? 'string')]),
    );
  });
  return { ...accepted, ...ALWAYS };
}
