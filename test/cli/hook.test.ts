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

describe('units that an earlier release wrote', () => {
  const service = `# Written by kubeadm-patcher.
[Unit]
Description=Mend the files that kubeadm has written
StartLimitIntervalSec=0

[Service]
Type=oneshot
ExecStart=/opt/bin/kubeadm-patcher post-init --from-hook
# At risk, or unknown: the report is in the log, and the hook has done what it could.
SuccessExitStatus=3 4
`;
  const path = `# Written by kubeadm-patcher.
[Unit]
Description=Watch the files that kubeadm writes
StartLimitIntervalSec=0

[Path]
PathChanged=/etc/kubernetes/manifests
PathChanged=/var/lib/kubelet/config.yaml

[Install]
WantedBy=multi-user.target
`;
  const installOver = (units: Tree) => {
    const node = sampleNode({
      [SERVICE]: service,
      [PATH]: path,
      [LINK]: { link: '../kubeadm-patcher.path' },
      ...units,
    });
    const before = node.tree();
    const { changes } = runJson(['hook', 'install', '--root', node.root]).report;
    return { node, before, changes };
  };

  test.each<[string, Tree]>([
    ['as it wrote them', {}],
    [
      'with the command quoted and wrapped',
      { [SERVICE]: service.replace('post-init ', '"post-init" \\\n  ') },
    ],
    [
      'with the paths in another order',
      { [PATH]: path.replace(/(PathChanged.*\n)(PathChanged.*\n)/, '$2$1') },
    ],
  ])('stay %s', (_, units) => {
    const { node, before, changes } = installOver(units);
    expect([changes, node.tree()]).toEqual([[], before]);
  });

  test.each([
    ['runs another program', SERVICE, service.replace('/opt/bin', '/usr/bin')],
    ['has another option', SERVICE, service.replace('--from-hook', '$& --ignore=node-ip')],
    ['has its command cancelled', SERVICE, `${service}ExecStart=\n`],
    ['would count a finding as a failure', SERVICE, service.replace(/^SuccessExitStatus.*\n/m, '')],
    ['cannot be parsed', SERVICE, service.replace('[Service]', '[Service')],
    ['watches one path less', PATH, path.replace(/PathChanged.*\n/, '')],
    ['starts another service', PATH, path.replace('[Path]', '$&\nUnit=other.service')],
  ])('are replaced where one %s', (_, target, text) => {
    const { node, changes } = installOver({ [target]: text });
    expect(changes).toEqual([{ kind: 'edit', target }]);
    expect(node.read(target)).toBe(target === PATH ? path : service.replace('Mend', 'Fix'));
  });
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
