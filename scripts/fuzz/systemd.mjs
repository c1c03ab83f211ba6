// Our readers beside systemd's own, which are called as a library: no service is started.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { splitWords } from '../../src/formats/command-line';
import { envFile } from '../../src/formats/env-file';
import { unitFile } from '../../src/formats/unit-file';
import { awkwardString, textFrom } from '../../test/formats/arbitraries';
import { edited, setting } from '../../test/formats/editing';

export const library = ['/usr/lib/x86_64-linux-gnu', '/usr/lib/aarch64-linux-gnu', '/usr/lib64']
  .map((directory) => `${directory}/systemd/libsystemd-shared-252.so`)
  .find(existsSync);

export function askSystemd(kind, texts) {
  const { FUZZ_FOLDER, FUZZ_SCRATCH } = process.env;
  const options = { input: JSON.stringify([kind, texts]), maxBuffer: Infinity };
  return JSON.parse(
    execFileSync('python3', [join(FUZZ_FOLDER, 'systemd.py'), library, FUZZ_SCRATCH], options),
  );
}

const shared = [...' \t\n\n\r\\"\'#;=$%xé\u00a0\f', '\r\n', '\\\n'];
export const envText = textFrom([...shared, '`', 'A=', '\nB=', 'export ', '\ufeff'], 16);
export const unitText = textFrom([...shared, '[', ']', '\n[Service]\n', 'A=', '\nB=', '\ufeff'], 16);
export const wordsText = textFrom([
  ...shared,
  ...'nsu07',
  '--a',
  '\\x41',
  '\\xc3\\xa9',
  '\\x00',
  '\\101',
  '\\777',
  '\\u00e9',
  '\\U0001F600',
]);

const wordsOf = (dialect) => (text) => ({
  text,
  read: () => splitWords(text, dialect).map(({ value }) => value),
});

/** Each gives a text, and what we take it to mean. */
export const comparisons = {
  'environment files': ['env', envText.map((text) => ({ text, read: () => envFile.parse(text).data }))],
  'edited environment files': [
    'env',
    fc
      .tuple(fc.constantFrom('', 'A=\n', 'A=a b\n', 'A="a b"\n', "A='a b'\n"), awkwardString)
      .map(([old, A]) => ({
        text: edited(envFile, `${old}B=1\n`, setting('A', A)),
        read: () => ({ A, B: '1' }),
      })),
  ],
  'unit files': ['unit', unitText.map((text) => ({ text, read: () => unitFile.parse(text).data }))],
  'words of a variable': ['variable words', wordsText.map(wordsOf('variable'))],
  'words of a directive': ['unit words', wordsText.map(wordsOf('unit'))],
};
