// Flags that a program does not take together. test/cluster/what-works.test.ts has the real programs judge them.
import { parse } from 'yaml';
import { adopt, apply, preflight, set, unset } from '../../src';
import { manifestOf, PATCHES, writtenNode } from '../adopt/node';

const API_SERVER = 'kube-apiserver';
const FILE = '/etc/kubernetes/pki/authorization.yaml';
const CONFIG = `authorization-config=${FILE}`;
const storedMode = (value: string) =>
  `apiServer:\n  extraArgs:\n  - {name: authorization-mode, value: "${value}"}\n`;

function nodeWithFile(release?: string) {
  const node = writtenNode(release);
  node.write({ [FILE]: 'kind: AuthorizationConfiguration\n' });
  return {
    ...node,
    request: (settings: string[], more = {}) => ({
      ...node.options,
      component: API_SERVER,
      settings,
      ...more,
    }),
    words: (pattern = /^--authorization-/, name = API_SERVER): string[] =>
      parse(node.read(manifestOf(name))).spec.containers[0].command.filter((word: string) =>
        pattern.test(word),
      ),
    replaceMode: (word: string) =>
      node.edit(manifestOf(API_SERVER), (text) => text.replace('--authorization-mode=Node,RBAC', word)),
  };
}

describe('authorization-config', () => {
  test.each([
    ['shared', {}, ''],
    ['local', { local: true }, ''],
    ['where the default is stored too', {}, storedMode('Node,RBAC')],
  ])('replaces the default mode, which unset brings back: %s', async (_, more, stored) => {
    const node = nodeWithFile();
    node.configure(stored);

    const { exitCode, findings } = await set(node.request([CONFIG], more));
    expect([exitCode, node.words()]).toEqual([0, [`--${CONFIG}`]]);
    expect(findings.map(({ message }) => message).join()).toContain(
      '--authorization-mode=Node,RBAC is removed',
    );
    expect(node.patches() !== '').toBe('local' in more);

    expect((await unset(node.request(['authorization-config'], more))).exitCode).toBe(0);
    expect(node.words()).toEqual(['--authorization-mode=Node,RBAC']);
    expect(node.patches()).not.toContain('authorization');
  });

  test('goes into a patch where kubeadm would keep the mode', async () => {
    const node = nodeWithFile('1.29.4');
    await set(node.request([CONFIG]));
    expect(node.words()).toEqual([`--${CONFIG}`]);
    expect(JSON.stringify(node.stored())).not.toContain('authorization-config');
  });

  test('by hand, it goes into a patch if another mode is stored', async () => {
    const node = nodeWithFile();
    node.configure(storedMode('RBAC'));
    node.replaceMode(`--${CONFIG}`);
    expect((await adopt(node.options)).adopted).toMatchObject([{ storedIn: PATCHES }, { storedIn: PATCHES }]);
  });

  test('if it cannot be stored, neither is the removal of the mode', async () => {
    const node = nodeWithFile();
    node.replaceMode('--authorization-config=/etc/kubernetes/pki/none.yaml');
    expect((await adopt(node.options)).adopted).toMatchObject([{ storedIn: null }, { storedIn: null }]);
  });

  test('`apply` brings it, and takes the mode away', async () => {
    const node = nodeWithFile();
    node.configure(`apiServer:\n  extraArgs:\n  - {name: authorization-config, value: ${FILE}}\n`);
    await apply(node.options);
    expect(node.words()).toEqual([`--${CONFIG}`]);
  });

  test("does not replace a mode of the operator's own", async () => {
    const node = nodeWithFile();
    await set(node.request(['authorization-mode=RBAC,Node']));
    await expect(set(node.request([CONFIG]))).rejects.toThrow(/both it and --authorization-mode/);
  });

  test('beside the mode, it is an error, and is not stored', async () => {
    const node = nodeWithFile();
    node.addFlag(API_SERVER, `--${CONFIG}`);
    expect((await preflight(node.options)).findings).toContainEqual(
      expect.objectContaining({ severity: 'error', message: expect.stringMatching(/not start with both/) }),
    );
    expect((await adopt(node.options)).adopted).toMatchObject([{ storedIn: null }]);
  });
});

test.each([
  [API_SERVER, 'admission-control=NodeRestriction', /admission/],
  ['etcd', 'experimental-watch-progress-notify-interval=9s', /notify/],
  ['etcd', 'experimental-initial-corrupt-check=false', /corrupt/i],
])(
  '%s %s replaces a default that kubeadm keeps, so both are in a patch',
  async (component, setting, pattern) => {
    const node = nodeWithFile();
    const stored = node.stored();
    expect((await set(node.request([setting], { component }))).exitCode).toBe(0);
    expect(node.words(pattern, component)).toEqual([`--${setting}`]);
    expect(node.stored()).toEqual(stored);
  },
);

test.each([
  [API_SERVER, [CONFIG, 'authorization-mode=RBAC'], []],
  [API_SERVER, [CONFIG, 'authorization-webhook-version=v1'], []],
  [
    API_SERVER,
    [`authentication-config=${FILE}`, 'oidc-issuer-url=https://id.example', 'oidc-client-id=a'],
    [],
  ],
  ['kube-controller-manager', [`cluster-signing-kubelet-serving-cert-file=${FILE}`], []],
  ['etcd', ['discovery-srv=example.test'], []],
  ['etcd', [], ['ETCD_SNAPSHOT_COUNT=5000']],
])('%s %j %j is refused', async (component, settings, env) => {
  const node = nodeWithFile();
  await expect(set(node.request(settings, { component, env, dryRun: true }))).rejects.toThrow(/both it and/);
});

test('a variable that the next kubeadm would shadow with a flag is refused', async () => {
  const node = nodeWithFile('1.33.4');
  const env = ['ETCD_FEATURE_GATES=CompactHashCheck=true'];
  await expect(set(node.request([], { component: 'etcd', env }))).rejects.toThrow(/would not start/);
});

test("etcd's old spelling in the stored configuration is at risk in the upgrade that renames it", async () => {
  const node = nodeWithFile('1.33.4');
  node.configure(
    'etcd:\n  local:\n    extraArgs:\n    - {name: experimental-initial-corrupt-check, value: "true"}\n',
  );
  expect((await preflight(node.options)).exitCode).toBe(0);
  expect((await preflight({ ...node.options, kubernetesVersion: '1.34.3' })).findings).toContainEqual(
    expect.objectContaining({ severity: 'at-risk', message: expect.stringMatching(/not start with both/) }),
  );
});
