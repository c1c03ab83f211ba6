import { parse } from 'yaml';
import { run, runJson } from '../support/command';
import { readTree, temporaryDirectory } from '../support/files';
import type { Tree } from '../support/files';
import { sampleNode } from '../support/sample-node';

const UNITS = '/etc/systemd/system';
const [SERVICE, PATH] = [`${UNITS}/kubeadm-patcher.service`, `${UNITS}/kubeadm-patcher.path`];
const LINK = `${UNITS}/multi-user.target.wants/kubeadm-patcher.path`;

test('install writes and enables the units, a second changes nothing, and uninstall removes them', () => {
  const node = sampleNode({ [`${UNITS}/multi-user.target.wants`]: { directory: true } });
  const original = node.tree();
  const targetsOf = (command: string) => {
    const { status, report } = runJson(['hook', command, '--root', node.root]);
    expect(status).toBe(0);
    return report.changes.map(({ target }: { target: string }) => target).sort();
  };
  const all = [SERVICE, PATH, LINK].sort();
  expect(targetsOf('install')).toEqual(all);
  expect(node.read(LINK)).toContain('PathChanged=/etc/kubernetes/manifests\n');
  expect(node.read(SERVICE)).toContain('ExecStart=/opt/bin/kubeadm-patcher post-init');
  expect(targetsOf('install')).toEqual([]);
  expect(targetsOf('uninstall')).toEqual(all);
  expect(node.tree()).toEqual(original);
  expect(targetsOf('uninstall')).toEqual([]);
});

test('installing again with other options replaces them', () => {
  const node = sampleNode();
  run(['hook', 'install', '--root', node.root, '--node-ip', '192.0.2.1']);
  run(['hook', 'install', '--root', node.root, '--executable', '/my bin/kp', '--ignore', 'cni-dirs']);
  expect(node.read(SERVICE)).toMatch(/^ExecStart="\/my bin\/kp" post-init --from-hook --ignore=cni-dirs$/m);
});

test("an env file inside the root is named by the host's path, and one that is missing is pointed out", () => {
  const node = sampleNode({ '/etc/environment': '' });
  const files = ['--env-file', `${node.root}/etc/environment`, '--env-file', '/etc/kube-env'];
  expect(run(['hook', 'install', '--root', node.root, ...files]).stdout).toContain('needs /etc/kube-env,');
  expect(node.read(SERVICE)).toContain(' --env-file=/etc/environment --env-file=/etc/kube-env\n');
});

test('repair refuses a value that the hook would undo', () => {
  const node = sampleNode({ '/opt/bin/kubeadm-patcher': '' });
  run(['hook', 'install', '--root', node.root, '--flex-volume-dir', '/opt/a']);
  const repairTo = (directory: string) => run(['repair', ...node.flags, '--flex-volume-dir', directory]);
  expect(repairTo('/opt/b')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--flex-volume-dir=/opt/a'),
  });
  expect(repairTo('/opt/a').status).toBe(0);
});

describe.each<[string, Tree[string]]>([
  ["someone else's", '[Path]\nPathChanged=/srv\n'],
  ['masked', { link: '/dev/null' }],
])('a unit of that name that is %s', (_, unit) => {
  test.each(['install', 'uninstall'])('makes %s exit 2 and change nothing', (command) => {
    const node = sampleNode({ [PATH]: unit });
    const original = node.tree();
    expect(run(['hook', command, '--root', node.root])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(PATH),
    });
    expect(node.tree()).toEqual(original);
  });
});

test('install does not follow a link out of the root', () => {
  const outside = temporaryDirectory();
  const node = sampleNode({ '/etc/systemd': { link: outside } });
  expect(run(['hook', 'install', '--root', node.root]).status).toBe(0);
  expect(readTree(outside)).toEqual({});
  expect(node.read(`${outside}/system/kubeadm-patcher.path`)).toContain('[Path]');
});

test('print writes nothing, and gives the units that install writes, plainly or for Butane', () => {
  const node = sampleNode();
  const flags = ['--root', node.root, '--flex-volume-dir', '/var/lib/a:#b'];
  const original = node.tree();
  const [plain, butane] = [run(['hook', 'print', ...flags]), run(['hook', 'print', '--butane', ...flags])];
  expect(node.tree()).toEqual(original);
  run(['hook', 'install', ...flags]);
  for (const unit of [SERVICE, PATH]) expect(plain.stdout).toContain(`# ${unit}\n${node.read(unit)}`);
  expect(parse(butane.stdout)).toEqual({
    systemd: {
      units: [
        { name: 'kubeadm-patcher.service', contents: node.read(SERVICE) },
        { name: 'kubeadm-patcher.path', enabled: true, contents: node.read(PATH) },
      ],
    },
  });
});
