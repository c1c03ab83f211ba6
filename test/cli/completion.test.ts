import { spawnSync } from 'node:child_process';
import { run } from '../support/command';
import { temporaryDirectory } from '../support/files';

let script: string;
beforeAll(() => {
  script = run(['completion', 'bash']).stdout;
});

/** What bash offers for the last of these words, through whichever function the script has registered. */
function offers(words: string[], cwd = temporaryDirectory()) {
  const driver = `${script}
    COMP_WORDS=(kubeadm-patcher "$@") COMP_CWORD=$#
    read -r _ _ function _ < <(complete -p kubeadm-patcher)
    "$function"
    for reply in "\${COMPREPLY[@]}"; do echo "$reply"; done`;
  const { stdout, stderr } = spawnSync('bash', ['--norc', '-uc', driver, 'bash', ...words], {
    cwd,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  expect(stderr).toBe('');
  return stdout.split('\n').filter(Boolean).sort();
}

test.each([
  ['commands', ['p'], ['patch', 'post-init', 'preflight']],
  ['subcommands', ['hook', ''], ['install', 'print', 'uninstall']],
  ["a command's flags", ['repair', '--dr'], ['--dry-run']],
  ["a subcommand's flags", ['hook', 'print', '--bu'], ['--butane']],
  ['flags after a switch', ['repair', '--dry-run', '--rest'], ['--restart']],
  ['no flag of another command', ['preflight', '--dr'], []],
  ['no hidden flag', ['post-init', '--from'], []],
  ['choices', ['preflight', '-o', ''], ['json', 'prometheus', 'text']],
  ['choices straight after =', ['preflight', '--output', '='], ['json', 'prometheus', 'text']],
  ['a choice begun after =', ['preflight', '--output', '=', 'j'], ['json']],
  ['rules', ['explain', 'flex'], ['flex-volume-dir']],
  ['the next rule of a list', ['repair', '--ignore', 'host-path,no'], ['host-path,node-ip']],
  ['distributions', ['patch', '--os', 'f'], ['fedora-coreos', 'flatcar']],
  ['shells', ['completion', ''], ['bash', 'fish', 'zsh']],
  ['nothing for free text', ['repair', '--node-ip', ''], []],
  ["none of our flags in kubeadm's command", ['post-init', '--', 'kubeadm', 'init', '--res'], []],
])('bash offers %s', (_, words, expected) => {
  expect(offers(words)).toEqual(expected);
});

test('bash offers files where a file goes, and only directories where a directory does', () => {
  const cwd = temporaryDirectory({ 'my config.yaml': '', mnt: { directory: true } });
  expect(offers(['patch', 'm'], cwd)).toEqual(['mnt', 'my config.yaml']);
  expect(offers(['repair', '--config', 'my'], cwd)).toEqual(['my config.yaml']);
  expect(offers(['repair', '--root', 'm'], cwd)).toEqual(['mnt']);
});

test('bash does not run what has been typed', () => {
  expect(offers(['$(echo ran >&2)', '$(echo ran >&2),'])).not.toContain('ran');
});

test('an unknown shell is bad usage, and the known ones are named', () => {
  const { status, stdout, stderr } = run(['completion', 'csh']);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toContain('bash, zsh, fish');
});
