import { execFileSync } from 'node:child_process';
import fs, { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { patch } from '../../src';
import { run } from '../support/command';
import { readTree, temporaryDirectory } from '../support/files';
import { DEFAULT_DIR, OPT_DIR, sampleNode, VAR_DIR } from '../support/sample-node';
import { BROKEN, CONFIG, daemonSet, MANIFEST, patchText, RELOCATED, SERVICE } from './documents';

const desired = { flexVolumeDir: OPT_DIR };
const PATCH = ['patch', '--flex-volume-dir', OPT_DIR];

const rename = fs.renameSync;
afterEach(() => jest.restoreAllMocks());

describe('in a repository', () => {
  test('the walk skips links and dot-folders, and passes unrelated files silently', () => {
    const outside = temporaryDirectory({ 'kcm.yaml': MANIFEST });
    const directory = temporaryDirectory({
      'a/b/kcm.yml': { text: MANIFEST, mode: 0o640 },
      '.git/kcm.yaml': MANIFEST,
      'linked.yaml': { link: join(outside, 'kcm.yaml') },
      linked: { link: outside },
      'README.md': MANIFEST,
      'broken.json': '{"a": [',
      'chart/service.yaml': '{{ include "service" . }}',
    });
    const before = readTree(directory);
    const report = patch({ ...desired, inPlace: true, paths: [directory, join(directory, 'a/b/kcm.yml')] });
    expect(report).toMatchObject({ exitCode: 0, findings: [], mended: [{}] });
    expect(readTree(directory)).toEqual({ ...before, '/a/b/kcm.yml': `640 ${RELOCATED}` });
    expect(readFileSync(join(outside, 'kcm.yaml'), 'utf8')).toBe(MANIFEST);
  });

  test('a kustomize patch gains no list that would replace its base, but its hostPaths follow', () => {
    const controlPlane =
      'apiVersion: controlplane.cluster.x-k8s.io/v1beta2\nkind: KubeadmControlPlane\nspec:\n';
    const directory = temporaryDirectory({
      'kustomization.yaml':
        'patches:\n- path: patches/size.yaml\n- path: flags.yaml\npatchesStrategicMerge:\n- agent.yaml\n',
      'patches/size.yaml': `${controlPlane}  replicas: 5\n`,
      'flags.yaml': `${controlPlane}  kubeadmConfigSpec: {clusterConfiguration: {controllerManager: {extraArgs: []}}}\n`,
      'agent.yaml': daemonSet(DEFAULT_DIR),
    });
    expect(patch({ ...desired, inPlace: true, paths: [directory] })).toMatchObject({
      exitCode: 0,
      changes: [{ target: join(directory, 'agent.yaml') }],
      findings: [
        {
          message: expect.stringContaining('kustomize patch'),
          location: { file: join(directory, 'flags.yaml'), line: 4 },
        },
      ],
    });
  });

  test('files that settle on different directories are pointed out', () => {
    const directory = temporaryDirectory({
      'a.yaml': patchText(CONFIG, desired).output,
      'b.yaml': daemonSet(DEFAULT_DIR),
    });
    expect(patch({ os: 'coreos', diff: true, paths: [directory] }).findings).toMatchObject([
      {
        severity: 'warning',
        message: `${directory}/a.yaml uses ${OPT_DIR}, but ${directory}/b.yaml uses ${VAR_DIR}`,
      },
    ]);
  });

  test('a script or a template is found, and can be excluded', () => {
    const cwd = temporaryDirectory({
      'boot.sh': `cat <<EOF\n${CONFIG}EOF\n`,
      't/kubeadm.tftpl': `${CONFIG}clusterName: \${name}\n`,
    });
    const statusWithout = (...paths: string[]) =>
      run([...PATCH, '--check', '.', ...paths.flatMap((path) => ['--exclude', path])], { cwd }).status;
    expect([
      statusWithout('t'),
      statusWithout('boot.sh'),
      statusWithout('t', 'boot.sh'),
      statusWithout('typo'),
    ]).toEqual([4, 4, 0, 4]);
  });

  test('what is not YAML and not ours stays out of the printed stream', () => {
    const directory = temporaryDirectory({
      'a.yaml': MANIFEST,
      'package.json': '{}',
      'setup.cfg': '[metadata]\n',
    });
    expect(patch({ ...desired, paths: [directory] }).output).toBe(RELOCATED);
  });

  test('a JSON config stays JSON', () => {
    const config = (kind: string) => JSON.stringify({ apiVersion: 'kubeadm.k8s.io/v1beta3', kind });
    const { output, findings } = patchText(config('ClusterConfiguration'), desired, 'a.json');
    expect(JSON.parse(output).controllerManager).toMatchObject({
      extraArgs: { 'flex-volume-plugin-dir': OPT_DIR },
    });
    expect(findings).toMatchObject([{ remedy: expect.stringContaining("cannot set the kubelet's") }]);
    expect(patchText(config('InitConfiguration'), desired, 'a.json')).toMatchObject({
      exitCode: 4,
      output: config('InitConfiguration'),
    });
  });

  test.each(['1.20.0', '1.24.0'])('no kubelet patch is emitted for kubeadm %s', (kubernetesVersion) => {
    const emitPatches = temporaryDirectory();
    expect(patch({ ...desired, kubernetesVersion, emitPatches }).exitCode).toBe(4);
    expect(readdirSync(emitPatches)).toEqual([
      'kube-controller-manager-kubeadm-patcher+json.yaml',
      'kube-controller-manager-kubeadm-patcher+strategic.yaml',
    ]);
  });

  test('a link that is named is written through', () => {
    const directory = temporaryDirectory({ real: MANIFEST, link: { link: 'real' } });
    patch({ ...desired, inPlace: true, paths: [join(directory, 'link')] });
    expect(readTree(directory)).toEqual({ '/link': '-> real', '/real': expect.stringContaining(RELOCATED) });
  });

  test('git applies the diff', () => {
    const files = (text: string) => ({
      'plain.yaml': text,
      'stream.yaml': Array(20).fill(`${text}---\n${SERVICE}`).join('---\n'),
      'with space/é.yaml': text,
      'quote"and\ttab.yaml': text,
      'crlf.yaml': text.replaceAll('\n', '\r\n'),
      'bom.yaml': `\ufeff${text}`,
      // The volume that changes goes last, so that its hunk reaches the missing line end.
      'unended.yaml': text.replace(
        /( {2}- hostPath:\n.*\n.*\n {4}name: flexvolume-dir)\n([^]*)status: \{\}\n/,
        '$2$1',
      ),
      'secret.yaml': text.replace('--leader-elect=true', '--leader-elect=true # token: abc'),
    });
    const cwd = temporaryDirectory(files(MANIFEST));
    const { status, stdout } = run([...PATCH, '--diff', '.'], { cwd });
    expect([status, readTree(cwd)]).toEqual([0, readTree(temporaryDirectory(files(MANIFEST)))]);
    execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd, input: stdout });
    expect(readTree(cwd)).toEqual(readTree(temporaryDirectory(files(RELOCATED))));
  });

  test('git applies the diff from a folder of the repository, and of a file named through a link', () => {
    const top = temporaryDirectory({
      'clusters/real.yaml': MANIFEST,
      'clusters/link.yaml': { link: 'real.yaml' },
    });
    execFileSync('git', ['init', '--quiet'], { cwd: top });
    const cwd = join(top, 'clusters');
    execFileSync('git', ['apply'], { cwd, input: run([...PATCH, '--diff', 'link.yaml'], { cwd }).stdout });
    expect(readFileSync(join(cwd, 'real.yaml'), 'utf8')).toBe(RELOCATED);
  });

  test('--check exits 1 and writes nothing until --in-place has run', () => {
    const cwd = temporaryDirectory({ 'kcm.yaml': MANIFEST });
    expect(run([...PATCH, '--check', '.'], { cwd })).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/kcm\.yaml:\d+/),
    });
    expect(readFileSync(join(cwd, 'kcm.yaml'), 'utf8')).toBe(MANIFEST);
    expect(run([...PATCH, '--in-place', '.'], { cwd }).status).toBe(0);
    expect(run([...PATCH, '--check', '.'], { cwd })).toEqual({
      status: 0,
      stdout: 'Examined 1 file against the desired values alone. 0 would change.\n',
      stderr: '',
    });
    expect(readdirSync(cwd)).toEqual(['kcm.yaml']);
  });

  test('each broken file is named with its line, and nothing is written', () => {
    const cwd = temporaryDirectory({
      'a.yaml': MANIFEST,
      'b.yaml': BROKEN,
      'c.yaml': Buffer.from(`\ufeff${MANIFEST}`, 'utf16le'),
    });
    const before = readTree(cwd);
    const { status, stderr } = run([...PATCH, '--in-place', '.'], { cwd });
    expect([status, readTree(cwd)]).toEqual([2, before]);
    expect(stderr).toMatch(
      /b\.yaml:[67]:\d+: invalid YAML[^]*c\.yaml:1: the file is not UTF-8 text[^]*UTF-16/,
    );
  });

  test.each([
    ['Latin-1', Buffer.from(MANIFEST.replace('\n', '\n# caf\xe9\n'), 'latin1'), 2],
    ['UTF-16 with no byte order mark', Buffer.from(MANIFEST, 'utf16le'), 1],
    ['UTF-16 that concerns no rule', Buffer.from(`\ufeff${SERVICE}`, 'utf16le'), 1],
    ['big-endian UTF-16', Buffer.from(MANIFEST, 'utf16le').swap16(), 1],
  ])('a file in %s is named with the cause, unless it is excluded', (_, bytes, line) => {
    const directory = temporaryDirectory({ 'a.yaml': MANIFEST, 'b.yaml': bytes });
    const file = join(directory, 'b.yaml');
    expect(patch({ ...desired, paths: [directory] })).toMatchObject({
      exitCode: 2,
      error: { code: 'encoding', message: 'the file is not UTF-8 text', location: { file, line } },
    });
    expect(patch({ ...desired, paths: [directory], exclude: [file] }).output).toBe(RELOCATED);
  });

  test('the binary file that macOS keeps beside a YAML file is only a warning', () => {
    const directory = temporaryDirectory({
      'a.yaml': MANIFEST,
      '._a.yaml': Buffer.from('0005160700020000', 'hex'),
    });
    expect(patch({ ...desired, paths: [directory] })).toMatchObject({
      exitCode: 0,
      output: RELOCATED,
      findings: [{ severity: 'warning', location: { file: join(directory, '._a.yaml') } }],
    });
  });

  test('a file in Latin-1 that concerns no rule is a warning in a walk, and an error if it is named', () => {
    const directory = temporaryDirectory({
      'a.yaml': MANIFEST,
      'b.yaml': Buffer.from('a: 1\nname: caf\xe9', 'latin1'),
    });
    const file = join(directory, 'b.yaml');
    expect(patch({ ...desired, paths: [directory] })).toMatchObject({
      exitCode: 0,
      output: RELOCATED,
      findings: [{ severity: 'warning', message: expect.stringContaining('not UTF-8'), location: { file } }],
    });
    expect(patch({ ...desired, paths: [file] })).toMatchObject({
      exitCode: 2,
      error: { code: 'encoding', location: { file, line: 2 } },
    });
  });

  test('a named file that is broken is reported even if nothing in it is recognised', () => {
    expect(patchText('a: 1\nb: [\n').error).toMatchObject({
      code: 'syntax',
      message: expect.stringContaining('end with a ]'),
      location: { line: 2 },
    });
  });

  test('lines that end in a carriage return alone are named as the cause', () => {
    expect(patchText(MANIFEST.replaceAll('\n', '\r')).error?.message).toContain('carriage return alone');
  });

  test('a failed write puts back the files before it', () => {
    const directory = temporaryDirectory({ 'a.yaml': MANIFEST, 'b.yaml': MANIFEST, 'c.yaml': MANIFEST });
    const before = readTree(directory);
    jest.spyOn(fs, 'renameSync').mockImplementation((from, to) => {
      if (String(to).endsWith('b.yaml'))
        throw Object.assign(new Error('EIO: i/o error, rename'), { code: 'EIO' });
      rename(from, to);
    });
    expect(() => patch({ ...desired, inPlace: true, paths: [directory] })).toThrow(
      expect.objectContaining({ code: 'write-failed' }),
    );
    expect(readTree(directory)).toEqual(before);
  });

  test('a file that cannot be put back is named', () => {
    const directory = temporaryDirectory({ 'a.yaml': MANIFEST, 'b.yaml': MANIFEST });
    jest
      .spyOn(fs, 'renameSync')
      .mockImplementationOnce(rename)
      .mockImplementation(() => {
        throw Object.assign(new Error('EROFS: read-only file system, rename'), { code: 'EROFS' });
      });
    expect(() => patch({ ...desired, inPlace: true, paths: [directory] })).toThrow(
      expect.objectContaining({ remedy: expect.stringMatching(/could not be put back: .*a\.yaml/) }),
    );
  });

  test('--os contradicts --mountinfo', () => {
    expect(() => patch({ ...sampleNode().options, os: 'coreos', paths: [temporaryDirectory()] })).toThrow(
      expect.objectContaining({ code: 'usage', message: expect.stringContaining('--mountinfo') }),
    );
  });

  test.each([{ inPlace: true, check: true }, { inPlace: true }, { emitPatches: 'x', diff: true }])(
    '%j is bad usage',
    (options) => {
      expect(() => patch(options)).toThrow(expect.objectContaining({ code: 'usage' }));
    },
  );
});
