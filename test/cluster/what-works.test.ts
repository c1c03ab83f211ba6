// What `adopt` and `set` store on a 1.33 node, as real kubeadm 1.33 and 1.34 then write it.
import { readFileSync, writeFileSync } from 'node:fs';
import { parse, parseAllDocuments } from 'yaml';
import { adopt, preflight, set } from '../../src';
import { manifestOf, PATCHES, writtenNode } from '../adopt/node';
import { KUBELET_CONFIG } from '../support/sample-node';
import { destroyAll, OLD_VERSION, openSandbox, VERSION } from './bed';
import type { Host } from './bed';
import { writtenFor } from './dry-run';
import type { Data } from './dry-run';
import { stockSetup } from './random-configs';

type Node = ReturnType<typeof writtenNode>;

const API_SERVER = 'kube-apiserver';
const AUTHORIZATION = '/etc/kubernetes/pki/authorization.yaml';
const sandboxes: Record<string, Host> = {};

beforeAll(async () => {
  for (const version of [OLD_VERSION, VERSION]) sandboxes[version] = await openSandbox({ version });
});
afterAll(destroyAll);

async function regenerated(node: Node, version: string, { isPatched = true, env = {} } = {}) {
  const { cluster, kubelet } = node.stored();
  const patches = Object.keys(node.tree()).flatMap((path) =>
    isPatched && path.startsWith(`${PATCHES}/`) ? [[path.slice(PATCHES.length + 1), node.read(path)]] : [],
  );
  const [files] = await writtenFor(sandboxes[version], [
    {
      ...stockSetup(version),
      cluster: { ...cluster, kubernetesVersion: `v${version}` },
      kubelet,
      patches: Object.fromEntries(patches),
      env,
    },
  ]);
  const pod = (name: string): Data => parse(files[`${name}.yaml`]).spec;
  return {
    files,
    pod,
    words: (name: string, pattern: RegExp): string[] =>
      pod(name).containers[0].command.filter((word: string) => pattern.test(word)),
  };
}

describe.each([OLD_VERSION, VERSION])('kubeadm %s', (version) => {
  test.each([false, true])('writes authorization-config without a mode; local: %s', async (local) => {
    const node = writtenNode(OLD_VERSION);
    node.write({ [AUTHORIZATION]: 'kind: AuthorizationConfiguration\n' });
    await set({
      ...node.options,
      component: API_SERVER,
      settings: [`authorization-config=${AUTHORIZATION}`],
      local,
    });
    const { words } = await regenerated(node, version);
    expect(words(API_SERVER, /^--authorization/)).toEqual([`--authorization-config=${AUTHORIZATION}`]);
  });

  test.each([
    [
      'notify-interval=5s',
      'notify-interval=9s',
      /notify/,
      '--experimental-watch-progress-notify-interval=9s',
    ],
    ['corrupt-check=true', 'corrupt-check=false', /corrupt/i, '--experimental-initial-corrupt-check=false'],
    ['    - --experimental-initial-corrupt-check=true\n', '', /corrupt/i, undefined],
  ])("writes one spelling of etcd's flag after %j became %j", async (old, edited, pattern, expected) => {
    const node = writtenNode(OLD_VERSION);
    node.edit(manifestOf('etcd'), (text) => text.replace(old, edited));
    expect((await adopt(node.options)).exitCode).toBe(0);

    const { words } = await regenerated(node, version);

    expect(words('etcd', pattern)).toEqual(expected ? [expected] : []);
    // So does a node that joins, and has no patches.
    expect((await regenerated(node, version, { isPatched: false })).words('etcd', pattern)).toHaveLength(1);
    expect((await preflight({ ...node.options, kubernetesVersion: version })).exitCode).toBe(0);
  });

  test.each([true, false])(
    "mounts etcd's moved data, and backs it up; with patches: %s",
    async (isPatched) => {
      const node = writtenNode(OLD_VERSION);
      node.edit(manifestOf('etcd'), (text) => text.replace('path: /var/lib/etcd', 'path: /srv/etcd'));
      expect((await adopt(node.options)).exitCode).toBe(0);

      const { pod, words } = await regenerated(node, version, { isPatched });

      const [dataDir] = words('etcd', /^--data-dir=/).map((word) => word.split('=')[1]);
      const { containers, volumes } = pod('etcd');
      const mount = containers[0].volumeMounts.find(({ mountPath }: Data) => mountPath === dataDir);
      expect(volumes.find(({ name }: Data) => name === mount.name).hostPath.path).toBe('/srv/etcd');
      await sandboxes[version].write('/run/stored.yaml', readFileSync(node.config, 'utf8'));
      const migrated = await sandboxes[version].must('kubeadm config migrate --old-config /run/stored.yaml');
      const cluster = parseAllDocuments(migrated).find((each) => each.get('kind') === 'ClusterConfiguration');
      expect(cluster?.getIn(['etcd', 'local', 'dataDir'])).toBe('/srv/etcd');
      expect((await adopt(node.options)).changes).toEqual([]);
    },
  );

  test('keeps empty thresholds from a patch, and drops them from the shared configuration', async () => {
    const node = writtenNode(OLD_VERSION);
    const lines = 'evictionHard: {}\nenforceNodeAllocatable: []\n';
    node.edit(KUBELET_CONFIG, (text) => text + lines);
    writeFileSync(node.config, readFileSync(node.config, 'utf8') + lines);
    expect((await regenerated(node, version)).files['config.yaml']).not.toMatch(/evictionHard|enforceNode/);

    await adopt(node.options);

    expect(parse((await regenerated(node, version)).files['config.yaml'])).toMatchObject(parse(lines));
  });

  test.each([{}, { HTTPS_PROXY: 'http://other.example:1' }])(
    'keeps a proxy when it runs with %j',
    async (env) => {
      const node = writtenNode(OLD_VERSION);
      const variables = [{ name: 'HTTPS_PROXY', value: 'http://proxy.example:3128' }];
      node.edit(manifestOf(API_SERVER), (text) =>
        text.replace('    image:', `    env: ${JSON.stringify(variables)}\n$&`),
      );
      await adopt(node.options);
      expect((await regenerated(node, version, { env })).pod(API_SERVER).containers[0].env).toEqual(
        variables,
      );
    },
  );
});

test("a patch that moves etcd's data away from dataDir is at risk", async () => {
  const node = writtenNode(OLD_VERSION);
  node.edit(manifestOf('etcd'), (text) => text.replace('path: /var/lib/etcd', 'path: /srv/etcd'));
  node.write({
    [`${PATCHES}/etcd.yaml`]: 'spec: {volumes: [{name: etcd-data, hostPath: {path: /srv/etcd}}]}\n',
  });
  expect((await preflight(node.options)).findings).toContainEqual(
    expect.objectContaining({
      severity: 'at-risk',
      message: 'an upgrade will back up /var/lib/etcd, and etcd keeps its data in /srv/etcd',
    }),
  );
});

test.each([
  [
    API_SERVER,
    '--authorization-config=/f --authorization-mode=Node',
    /authorization-config can not be specified/,
  ],
  [
    API_SERVER,
    '--authorization-config=/f --authorization-webhook-version=v1',
    /authorization-config can not be specified/,
  ],
  [
    API_SERVER,
    '--admission-control=AlwaysAdmit --enable-admission-plugins=NodeRestriction',
    /mutually exclusive/,
  ],
  [
    API_SERVER,
    '--authentication-config=/f --oidc-issuer-url=https://a --oidc-client-id=a',
    /mutually exclusive/,
  ],
  [
    API_SERVER,
    '--service-account-signing-endpoint=@a --service-account-key-file=/f',
    /service-account-signing-endpoint/,
  ],
  [
    'kube-controller-manager',
    '--cluster-signing-cert-file=/f --cluster-signing-kubelet-serving-cert-file=/f',
    /cannot specify/,
  ],
  ['kube-scheduler', '--profiling false', /does not take any arguments/],
])('the real %s exits on %s', async (program, flags, complaint) => {
  const required = program === API_SERVER ? '--advertise-address=192.0.2.10 --cert-dir=/run/certs' : '';
  const { status, stderr } = await sandboxes[VERSION].sh(`timeout 20 ${program} ${required} ${flags}`);
  expect([status, stderr]).toEqual([1, expect.stringMatching(complaint)]);
});
