import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { patch } from '../../src';
import { COMMAND, run } from '../support/command';
import { temporaryDirectory } from '../support/files';
import { DEFAULT_DIR, OPT_DIR, VAR_DIR } from '../support/sample-node';
import { BROKEN, CONFIG, daemonSet, documentsOf, MANIFEST, patchText, RELOCATED, SERVICE } from './documents';

const desired = { flexVolumeDir: OPT_DIR };
const PATCH = ['patch', '--flex-volume-dir', OPT_DIR];

describe('as a filter', () => {
  test('standard output holds the whole stream and nothing else', () => {
    const { status, stdout, stderr } = run(PATCH, { input: `${SERVICE}---\n${MANIFEST}` });
    expect([status, stdout]).toEqual([0, `${SERVICE}---\n${RELOCATED}`]);
    expect(stderr).toContain('[FIXED flex-volume-dir]');
  });

  const stderr = 'Examined 1 file against the desired values alone. Changed 0.\n';

  test.each(['', SERVICE])('%j passes untouched', (input) => {
    expect(run(PATCH, { input })).toEqual({ status: 0, stdout: input, stderr });
  });

  test('a closed pipe ends quietly', () => {
    const script = '"$@" | head -c 1; exit "${PIPESTATUS[0]}"';
    const input = `---\n${SERVICE}`.repeat(50_000);
    const result = spawnSync('bash', ['--norc', '-c', script, '-', process.execPath, COMMAND, ...PATCH], {
      input,
      encoding: 'utf8',
    });
    expect(result).toMatchObject({ status: 0, stdout: '-', stderr });
  });

  test('output that cannot be written is a failure, with its cause', () => {
    const script = '"$@" >/dev/full';
    const result = spawnSync('bash', ['--norc', '-c', script, '-', process.execPath, COMMAND, ...PATCH], {
      input: SERVICE,
      encoding: 'utf8',
    });
    expect(result.status).toBe(2);
    expect(result.stderr).toMatch(/^error: cannot write the output: .*ENOSPC/m);
  });

  test('several files print as one stream', () => {
    const directory = temporaryDirectory({
      'a.yaml': SERVICE.trimEnd(),
      'b.yaml': `\ufeff${MANIFEST}`,
      'c.yaml': `---\n${SERVICE}`,
    });
    expect(patch({ ...desired, paths: [directory] }).output).toBe(
      `${SERVICE}---\n${RELOCATED}---\n${SERVICE}`,
    );
  });

  test('files and their errors keep their order, whatever their size', () => {
    const filler = `# ${'x'.repeat(5 * 1024 * 1024)}\n`;
    const files = { 'a.yaml': MANIFEST, 'b.yaml': filler, 'c.yaml': SERVICE, 'd.yaml': MANIFEST };
    const { output } = patch({ ...desired, paths: [temporaryDirectory(files)] });
    expect(output?.replace(filler, '#\n')).toBe([RELOCATED, '#\n', SERVICE, RELOCATED].join('---\n'));

    const undecodable = Buffer.from(MANIFEST, 'utf16le');
    const directory = temporaryDirectory({
      ...files,
      'a.yaml': BROKEN,
      'c.yaml': BROKEN,
      'd.yaml': undecodable,
    });
    const { error, findings } = patch({ ...desired, paths: [directory] });
    expect([error, ...findings].map((each) => each?.location?.file)).toEqual(
      ['a.yaml', 'c.yaml', 'd.yaml'].map((name) => join(directory, name)),
    );
  });

  test('an unusable option is refused without waiting for standard input', async () => {
    const cwd = temporaryDirectory({ 'a.yaml': MANIFEST });
    const args = ['patch', '--os', 'coreos', '--flex-volume-dir', '/usr/drivers', 'a.yaml', '-'];
    const child = spawn(COMMAND, args, { cwd, timeout: 20_000 });
    expect(await once(child, 'exit')).toEqual([2, null]);
  });

  test('one file does not adopt the directory of another', () => {
    const directory = temporaryDirectory({ 'a.yaml': RELOCATED, 'b.yaml': MANIFEST });
    const { output } = patch({ os: 'coreos', paths: [directory] });
    expect(output).toBe(`${RELOCATED}---\n${RELOCATED.replaceAll(OPT_DIR, VAR_DIR)}`);
  });

  describe("a stream of many nodes' pods", () => {
    const stream = (pod: string, addOn: string) => [addOn, ...Array(20).fill(pod), SERVICE].join('---\n');
    const before = stream(MANIFEST, daemonSet(DEFAULT_DIR));

    test('is fixed throughout', () => {
      const { output, changes } = patchText(before, desired);
      expect(output).toBe(
        stream(RELOCATED, daemonSet(DEFAULT_DIR).replace(` path: ${DEFAULT_DIR}`, ` path: ${OPT_DIR}`)),
      );
      expect(changes.map(({ document }) => document)).toEqual([...Array(21).keys()]);
    });

    test.each(['\n', '', '\n---\n'])(
      'takes an added document after an unrelated one that ends in %j',
      (ending) => {
        const others = `---\n${SERVICE}`.repeat(20).trimEnd() + ending;
        const documents = documentsOf(patchText(CONFIG + others).output);
        expect(documents.slice(1, -1)).toEqual(Array(20).fill({ kind: 'Service' }));
        expect(documents.at(-1)).toMatchObject({ kind: 'KubeletConfiguration', volumePluginDir: VAR_DIR });
      },
    );

    test('has its findings and errors at their own lines', () => {
      const lines = before
        .split('\n')
        .flatMap((line, index) => (line.includes(` path: ${DEFAULT_DIR}`) ? [index + 1] : []));
      expect(patchText(before).mended.map(({ location }) => location?.line)).toEqual(lines);
      const alone = patchText(BROKEN).error?.location?.line ?? NaN;
      expect(patchText(`${before}---\n${BROKEN}`).error?.location?.line).toBe(
        before.split('\n').length + alone,
      );
    });
  });
});
