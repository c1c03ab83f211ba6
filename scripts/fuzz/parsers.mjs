// Every parser, with an edit where it has one, and the texts that are likely to upset it.
import fc from 'fast-check';
import { PatcherError } from '../../src/errors';
import { withFlag, withoutFlag } from '../../src/formats/command-line';
import { envFile } from '../../src/formats/env-file';
import { child, rootOf } from '../../src/formats/field';
import { rewrite } from '../../src/formats/rewrite';
import { secretsIn } from '../../src/formats/secrets';
import { parseDocuments } from '../../src/formats/source';
import { decode } from '../../src/formats/text';
import { toml } from '../../src/formats/toml';
import { unitFile } from '../../src/formats/unit-file';
import { yaml } from '../../src/formats/yaml';
import { isVolatile, parseMountinfo, rebase } from '../../src/host/mounts';
import { textFrom, yamlLike } from '../../test/formats/arbitraries';
import { inserting, removing, setting, sourceOf } from '../../test/formats/editing';
import { envText, unitText, wordsText } from './systemd.mjs';

/** The code of the error that refuses the action. Any other exception is a find. */
export function refusalOf(action) {
  try {
    action();
    return undefined;
  } catch (error) {
    if (error instanceof PatcherError) return error.code;
    throw error;
  }
}

const editing =
  (format, ...changes) =>
  (text) => {
    for (const document of parseDocuments(sourceOf(format, text)).slice(0, 2)) {
      for (const change of changes) refusalOf(() => rewrite([change(child(rootOf(document)))]));
    }
  };
const anyChange = [setting('a', 'x y'), setting('b.a', [1]), inserting('a', 'x', 0), removing('a')];
const mountLine = fc.tuple(
  fc.nat(3),
  fc.nat(3),
  textFrom(['/', '/a', '\\040', '\\'], 3),
  textFrom([' ', ' - ', ' - overlay x ', 'ro', ',upperdir=/a'], 4),
);

export const parsers = {
  YAML: [
    editing(yaml, ...anyChange),
    fc.oneof(
      yamlLike,
      textFrom([
        ...'[]{},?|>"\'#\n\n\t ',
        'a: ',
        'b:',
        '- ',
        '&x ',
        '*x',
        '<<: ',
        '!!str ',
        '!!set ',
        '\n---\n',
        '\n...\n',
        '%YAML 1.1',
        '\n  ',
        '__proto__: ',
      ]),
    ),
  ],
  TOML: [
    editing(toml, ...anyChange),
    textFrom(
      [
        ...'[]{},."\'#\n a',
        'a = ',
        'a = 1\n',
        'a = ["x"]\n',
        'b.c = 1\n',
        '[b]\n',
        '[[a]]\n',
        'b = {}\n',
        '__proto__',
        'nan',
        '1979-05-27T23:59:60Z',
        '07:32:00',
      ],
      6,
    ),
  ],
  'environment file': [editing(envFile, setting('A', 'x y'), removing('A')), envText],
  'unit file': [editing(unitFile, setting('0.value', 'x y')), unitText],
  'command line': [
    (text) => [withFlag(text, 'unit', 'a', 'x'), withoutFlag(text, 'variable', 'a')],
    wordsText,
  ],
  secrets: [secretsIn, textFrom([...' \n"\':=@,\\x', 'token', 'value', '://', 'auth', 'true'])],
  encoding: [(text) => decode(Buffer.from(text, 'latin1'), 'input'), textFrom([...'a\n\0\xff\xfe\xc3\xa9'])],
  mountinfo: [
    (text) => {
      const mounts = parseMountinfo(text, 'input');
      for (const mount of rebase(mounts, '/a')) isVolatile(mounts, mount);
    },
    fc
      .array(mountLine, { maxLength: 5 })
      .map((lines) =>
        lines
          .map(([id, parent, point, rest]) => `${id} ${parent} 0:1 / /${point} rw - tmpfs ${rest}`)
          .join('\n'),
      ),
  ],
};
