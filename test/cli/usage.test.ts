import { spawnSync } from 'node:child_process';
import { version } from '../../package.json';
import { COMMAND, run, runJson } from '../support/command';
import { sampleNode } from '../support/sample-node';

const RULES = [
  'removed-settings',
  'component-start',
  'flex-volume-dir',
  'host-path',
  'stray-manifest',
  'ca-certificates',
  'cni-dirs',
  'node-ip',
  'kubelet-root-dir',
  'config-drift',
  'flag-paths',
  'invalid-pod',
  'certificates',
  'host-setup',
  'volatile-state',
];

test("--version is the package's", () => {
  expect(run(['--version'])).toEqual({ status: 0, stdout: `${version}\n`, stderr: '' });
});

test('--help gives the exit codes, and every command that it lists has examples of its own', () => {
  const { status, stdout } = run(['--help']);
  expect(status).toBe(0);
  expect(stdout).toMatch(/Examples:[^]*Exit status:\n {2}0 [^]*\n {2}4 /);
  const listed = stdout.split('Commands:')[1]!.split('\n\n')[0]!;
  const commands = [...listed.matchAll(/^ {2}([a-z-]+)/gm)]
    .map(([, name]) => name!)
    .filter((name) => name !== 'help');
  expect(commands).toEqual(
    expect.arrayContaining(['preflight', 'patch', 'repair', 'post-init', 'hook', 'rollback', 'explain']),
  );
  for (const command of commands) {
    expect(run([command, '--help'])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(new RegExp(`Examples:\n[^]*kubeadm-patcher ${command}`)),
    });
  }
});

test.each([[[]], [['hook']]])('without a command, %j prints the help and exits 2', (args) => {
  expect(run(args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('Usage:') });
});

test.each([
  [['preflihgt'], 'Did you mean preflight?'],
  [['repair', '--frobnicate'], '--frobnicate'],
  [['repair', 'extra'], 'too many arguments'],
  [['repair', '--timeout', '4'], 'with a unit'],
  [['repair', '--restart'], '--restart cannot work'],
  [['preflight', '-o', 'yaml'], 'text, json'],
  [['preflight', '--ignore', 'flex'], 'there is no rule "flex"'],
  [['preflight', '--kubernetes-version', 'newest'], 'newest'],
  [['repair', '--flex-volume-dir', 'relative'], 'not an absolute path'],
  [['repair', '--flex-volume-dir', '/usr/lib/flex'], 'read-only'],
  [['repair', '--config', '/no/such/file'], '/no/such/file'],
  [['rollback'], 'there is nothing to undo'],
  [['rollback', 'first'], 'there is no transaction first'],
])('%j exits 2 with the cause, and changes nothing', (args, cause) => {
  const node = sampleNode();
  const original = node.tree();
  const { status, stdout, stderr } = run([...args, ...node.flags]);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toMatch(/^error: /);
  expect(stderr).toContain(cause);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(node.tree()).toEqual(original);
});

test.each([
  [['preflight', '--frobnicate'], 'usage', null],
  [['explain', 'nothing'], 'usage', null],
  [['preflight', '--root', '/no/such/root'], 'unreadable', { file: '/no/such/root' }],
])('with -o json, the failure of %j is a report too', (args, code, location) => {
  expect(runJson(args)).toMatchObject({
    status: 2,
    report: {
      version: 1,
      status: 'failed',
      exitCode: 2,
      findings: [],
      changes: [],
      error: { code, message: expect.any(String), remedy: expect.any(String), location },
    },
  });
});

test('explain lists the rules, and says of one why and how it is fixed', () => {
  const { status, stdout } = run(['explain']);
  expect(status).toBe(0);
  expect(stdout.match(/^\S+/gm)?.sort()).toEqual(RULES.toSorted());
  expect(run(['explain', 'stray-manifest']).stdout).toMatch(
    /^stray-manifest\n[^]*\nWhy\n[^]*\nHow it is fixed\n/,
  );
  const text = expect.any(String);
  expect(runJson(['explain', 'node-ip']).report).toMatchObject({
    version: 1,
    rules: [{ name: 'node-ip', summary: text, why: text, mending: text }],
  });
});

describe('colour', () => {
  const ESCAPE = '\u001b[';
  // util-linux's `script` gives the command a terminal.
  function onTerminal(env: Record<string, string>) {
    const line = [process.execPath, COMMAND, 'preflight', ...sampleNode().flags]
      .map((word) => `'${word}'`)
      .join(' ');
    const options = { env: { PATH: process.env.PATH, TERM: 'xterm', ...env }, encoding: 'utf8' } as const;
    const { stdout } = spawnSync('script', ['-qec', line, '/dev/null'], options);
    expect(stdout).toContain('ERROR flex-volume-dir');
    return stdout;
  }

  test('is used on a terminal', () => {
    expect(onTerminal({})).toContain(ESCAPE);
  });

  test.each<Record<string, string>>([{ NO_COLOR: '1' }, { TERM: 'dumb' }])('is not used under %j', (env) => {
    expect(onTerminal(env)).not.toContain(ESCAPE);
  });

  test('is not used in a pipe, even in CI', () => {
    const env = { ...process.env, CI: 'true', TERM: 'xterm' };
    expect(run(['preflight', ...sampleNode().flags], { env }).stdout).toMatch(/^\[ERROR flex-volume-dir\] /m);
  });
});
