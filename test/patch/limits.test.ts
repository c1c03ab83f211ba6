import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { run } from '../support/command';
import { temporaryDirectory } from '../support/files';
import { DEFAULT_DIR, OPT_DIR } from '../support/sample-node';
import { CONFIG, daemonSet, MANIFEST, RELOCATED } from './documents';

const MiB = 1024 * 1024;
const fill = (piece: string, length: number) => piece.repeat(length / piece.length);

function patchInSmallHeap(content: string | Buffer) {
  const cwd = temporaryDirectory({ 'input.yaml': content });
  const env = { ...process.env, NODE_OPTIONS: '--max-old-space-size=300' };
  const result = run(['patch', '--flex-volume-dir', OPT_DIR, '--in-place', 'input.yaml'], { cwd, env });
  return {
    ...result,
    holds: (expected: string | Buffer) => readFileSync(join(cwd, 'input.yaml')).equals(Buffer.from(expected)),
  };
}

const aliases = [...Array(9).keys()].map(
  (level) => `a${level + 1}: &a${level + 1} [${`*a${level}, `.repeat(9)}]\n`,
);
const compressed = () => gzipSync(`${CONFIG}# ${fill('x', 10 * MiB)}`).toString('base64');

test.each<[string, () => string | Buffer, RegExp]>([
  ['a file that is too large', () => MANIFEST + fill('#\n', 41 * MiB), /larger than 40 MiB/],
  ['a document that is too large', () => `${MANIFEST}# ${fill('x', 17 * MiB)}`, /larger than 16 MiB/],
  ['too many values', () => `${MANIFEST}a:\n${fill('- a\n', 2 * MiB)}`, /more than \d+ values/],
  ['too many lines', () => MANIFEST + fill('\n', MiB), /more than \d+ lines/],
  ['too many documents', () => MANIFEST + fill('---\n', MiB), /more than \d+ documents/],
  ['too much to judge', () => fill(`---\n${daemonSet(DEFAULT_DIR)}`, 20 * MiB), /need judging/],
  ['deep nesting', () => `${MANIFEST}a: ${fill('[', MiB)}`, /nested more than/],
  ['aliases that multiply', () => `${MANIFEST}a0: &a0 x\n${aliases.join('')}`, /aliases expand/],
  ['an error at every token', () => `${MANIFEST}a: [${fill(',', 399_000)}]`, /invalid YAML/],
  ['a million errors in a string', () => `${MANIFEST}a: "${fill('\\q', 3e6)}"`, /invalid escape sequence/],
  [
    'files that inflate',
    () => `write_files:\n${`- path: /a.yaml\n  encoding: gz+b64\n  content: ${compressed()}\n`.repeat(100)}`,
    /16 MiB of text/,
  ],
  [
    'bytes that are not text',
    () => Buffer.concat([Buffer.from(MANIFEST), Buffer.from([0xff, 0xfe])]),
    /not UTF-8/,
  ],
])('%s: exit 2 names the file, which is unchanged', (_, make, cause) => {
  const content = make();
  const { status, stderr, holds } = patchInSmallHeap(content);
  expect(stderr).toMatch(/^error: input\.yaml/);
  expect(stderr).toMatch(cause);
  expect([status, holds(content)]).toEqual([2, true]);
});

test('half a million blank lines do not stall the search for what is relevant', () => {
  const others = `---\nkind: Service${fill('\n', MiB / 2)}`;
  const { status, holds } = patchInSmallHeap(MANIFEST + others);
  expect([status, holds(RELOCATED + others)]).toEqual([0, true]);
});

test('a rendered chart of 40 MB is fixed in a 300 MB heap', () => {
  const others = fill(`---\n# —\n${daemonSet('/var/log')}`, 40e6);
  const { status, holds } = patchInSmallHeap(MANIFEST + others);
  expect([status, holds(RELOCATED + others)]).toEqual([0, true]);
});
