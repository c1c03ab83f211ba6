// --env-file
import { join } from 'node:path';
import { desiredOf } from '../../src/change/options';
import { CONTAINERD, DEFAULTS, DIRECTORY, HEALTHY, lines } from '../rules/nodes';
import { ENV_FILE, testRule, warning } from '../rules/rule-tester';
import { run } from '../support/command';
import { readTree, temporaryDirectory } from '../support/files';
import { sampleNode, STATE_DIR } from '../support/sample-node';

const SECRET = 'planted-8c1f0e';
const home = (path: string) => ({
  cniBinDir: `${path}/opt/cni/bin`,
  cniConfTemplate: `${path}/opt/containerd/cluster/gce/cni.template`,
});
const provider = { cniBinDir: '/home/kubernetes/bin', cniConfTemplate: '' };

function desiredFrom(texts: string[], flags = {}) {
  const directory = temporaryDirectory(Object.fromEntries(texts.entries()));
  return desiredOf({ envFile: texts.map((_, index) => join(directory, String(index))), ...flags });
}

describe.each([
  ['YAML', (name: string, value: string) => `${name}: '${value}'\n`],
  ['KEY=value', (name: string, value: string) => `${name}=${value}\n`],
])('as %s', (_, write) => {
  test.each([
    [{ KUBERNETES_MASTER: 'false' }, {}],
    [{ KUBELET_NODE_IP: '192.0.2.7' }, { nodeIp: '192.0.2.7' }],
    [{ KUBELET_NODE_IP: '' }, {}],
    [{ CONTAINERD_HOME: '/srv/c/' }, home('/srv/c')],
    [{ CONTAINERD_HOME: '' }, home('/home/containerd')],
    [{ NETWORK_POLICY_PROVIDER: '' }, home('/home/containerd')],
    [{ NETWORK_POLICY_PROVIDER: 'none', CONTAINERD_HOME: '/srv/c' }, home('/srv/c')],
    [{ NETWORK_POLICY_PROVIDER: 'calico' }, provider],
    [{ NETWORK_POLICY_PROVIDER: 'calico', KUBERNETES_MASTER: 'false', CONTAINERD_HOME: '/srv/c' }, provider],
    [{ NETWORK_POLICY_PROVIDER: 'calico', KUBERNETES_MASTER: 'true' }, home('/home/containerd')],
  ])('%j asks for %j', (variables, desired) => {
    const text = Object.entries({ A: SECRET, ...variables }).map(([name, value]) => write(name, value));
    expect(desiredFrom([text.join('')])).toEqual(desired);
  });
});

test.each([
  ['CONTAINERD_HOME=/srv/c # Why.', '/srv/c'],
  ['CONTAINERD_HOME="/srv/c" # It\'s so.', '/srv/c'],
  ['CONTAINERD_HOME="/srv/c#2"', '/srv/c#2'],
  ['CONTAINERD_HOME=/srv/c#2', '/srv/c#2'],
  ['\ufeffexport CONTAINERD_HOME=/srv/c\r\n', '/srv/c'],
  ["readonly CONTAINERD_HOME='/srv/c'", '/srv/c'],
  ['declare -x CONTAINERD_HOME="/srv/c"', '/srv/c'],
  ['CONTAINERD_HOME=/a\nexport CONTAINERD_HOME=/b\nCONTAINERD_HOME=/srv/c', '/srv/c'],
  ["CONTAINERD_HOME=/srv/c\nA='x # y\nCONTAINERD_HOME=/a'", '/srv/c'],
  ['A=$(exit 1)\nCONTAINERD_HOME=/srv/c', '/srv/c'],
  ["A: 'x'\n---\nCONTAINERD_HOME: /srv/c", '/srv/c'],
  ['{"CONTAINERD_HOME": "/srv/c"}', '/srv/c'],
])('%j names %s', (text, path) => {
  expect(desiredFrom([text])).toEqual(home(path));
});

test('later files win, and flags win over files', () => {
  const texts = ['KUBELET_NODE_IP=192.0.2.1\nCONTAINERD_HOME=/srv/c\n', 'KUBELET_NODE_IP: 192.0.2.2\n'];
  expect(desiredFrom(texts, { cniBinDir: '/srv/bin' })).toEqual({
    ...home('/srv/c'),
    cniBinDir: '/srv/bin',
    nodeIp: '192.0.2.2',
  });
});

const containerd = (binDir: string, template: string) => ({
  [CONTAINERD]: lines('[plugins.cri.cni]', `bin_dir = "${binDir}"`, `conf_template = "${template}"`),
});

testRule('cni-dirs', {
  base: HEALTHY,
  invalid: [
    {
      name: "a template that a network policy provider's own configuration replaces",
      files: {
        ...containerd('/opt/cni/bin', '/etc/cni.template'),
        [ENV_FILE]: 'NETWORK_POLICY_PROVIDER: calico\n',
      },
      findings: [
        warning('containerd does not run CNI plugins from /home/kubernetes/bin'),
        warning("containerd's conf_template is not the desired one"),
      ],
      output: { ...containerd('/home/kubernetes/bin', ''), '/home/kubernetes/bin': DIRECTORY },
    },
  ],
});

describe('a value that is not used', () => {
  const everythingFrom = (node: ReturnType<typeof sampleNode>, ...commands: string[][]) => {
    const results = commands.map((args) => run([...args, ...node.flags]));
    return { statuses: results.map(({ status }) => status), text: JSON.stringify(results) };
  };

  test('is in no output and no journal, even if its file is the one that is edited', () => {
    const text = (ip: string) =>
      lines(`A=${SECRET}`, `KUBELET_EXTRA_ARGS=--node-ip=${ip}`, `B=${SECRET}`, 'KUBELET_NODE_IP=192.0.2.7');
    const node = sampleNode({ ...HEALTHY, [DEFAULTS]: text('192.0.2.1') });
    const given = ['--env-file', node.root + DEFAULTS];
    const seen = everythingFrom(
      node,
      ['preflight', ...given],
      ['repair', '--dry-run', ...given],
      ['repair', '-o', 'json', ...given],
    );
    expect(seen.statuses).toEqual([1, 1, 0]);
    expect(node.read(DEFAULTS)).toBe(text('192.0.2.7'));
    const journal = JSON.stringify(readTree(node.root + STATE_DIR));
    expect(seen.text + journal + everythingFrom(node, ['rollback']).text).not.toContain(SECRET);
    expect(node.read(DEFAULTS)).toBe(text('192.0.2.1'));
  });

  test.each([
    ['an open quote', `A=1\nB="${SECRET}\n`],
    ['a stray line', `A=1\n${SECRET}\n`],
    ['broken YAML', `A: 1\nB: *${SECRET}\n`],
    ['a bad address beside it', `{A: 1,\n B: ${SECRET}, KUBELET_NODE_IP: eth0}\n`],
  ])('is not in the complaint about %s, which names the line', (_, text) => {
    const node = sampleNode({ '/kube-env': text });
    const before = node.tree();
    const seen = everythingFrom(node, ['repair', '--env-file', `${node.root}/kube-env`]);
    expect(seen).toEqual({ statuses: [2], text: expect.stringContaining('kube-env:2') });
    expect(seen.text).not.toContain(SECRET);
    expect(node.tree()).toEqual(before);
  });
});
