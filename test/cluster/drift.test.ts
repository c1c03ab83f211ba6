// `preflight` on nodes that real kubeadm wrote, against what real kubeadm does to them next.
import { isDeepStrictEqual } from 'node:util';
import { parse, parseAllDocuments, stringify } from 'yaml';
import type { Report } from '../../src';
import { documents } from '../rules/nodes';
import { expectNoFinding, isManifest, preflightOf } from '../support/written-node';
import type { Written } from '../support/written-node';
import { OLD_VERSION, openSandbox, VERSION } from './bed';
import type { Host } from './bed';
import { PATCHES } from './bed/kubeadm-config';
import { configOf, patchesOf, writtenFor } from './dry-run';
import type { Setup } from './dry-run';
import { KUBELET_HEADER, randomFrom, randomPatches, randomSetup, stockSetup } from './random-configs';
import { randomEdits } from './random-edits';

const sandboxes: Record<string, Host> = {};
const seeds = (first: number, count: number) => Array.from({ length: count }, (_, index) => first + index);

beforeAll(async () => {
  for (const version of [OLD_VERSION, VERSION]) sandboxes[version] = await openSandbox({ version });
});

/** Like the stored configuration, it says nothing of the node. */
const sharedConfigOf = (setup: Setup) =>
  configOf({ ...setup, init: undefined, kubelet: setup.kubelet ?? KUBELET_HEADER });

/** Fails unless everything was compared. */
function namedIn({ findings, notChecked }: Report) {
  expect(notChecked.filter((each) => each.includes('drift'))).toEqual([]);
  return findings
    .filter(({ rule }) => rule === 'config-drift')
    .flatMap(({ component, settings = [] }) => settings.map(({ name }) => `${component}: ${name}`))
    .sort();
}

describe.each([
  [OLD_VERSION, seeds(0, 100)],
  [VERSION, seeds(100, 100)],
])('hand edits to a node of kubeadm %s', (version, all) => {
  let setups: Setup[];
  let written: Written[];
  let nodes: ReturnType<typeof randomEdits>[];
  let regenerated: Written[];
  const cases = all.map((seed, index) => [seed, index]);

  beforeAll(async () => {
    setups = all.map((seed) => {
      const random = randomFrom(`node ${seed}`);
      const setup = randomSetup(random, version);
      setup.cluster.kubernetesVersion = `v${version}`;
      // A proxy from kubeadm's environment is an edit, and what-works.test.ts has kubeadm judge it.
      return {
        ...setup,
        env: {},
        patches: random.maybe(0.5, randomPatches(random, { isRisky: false })) ?? {},
      };
    });
    written = await writtenFor(sandboxes[version], setups);
    nodes = all.map((seed, index) => randomEdits(randomFrom(`edits ${seed}`), written[index], setups[index]));
    regenerated = await writtenFor(
      sandboxes[version],
      nodes.map(({ setup, files }) => ({ ...setup, existing: files })),
    );
  });

  const named = async (files: Written, setup: Setup) =>
    namedIn(await preflightOf(files, sharedConfigOf(setup), { patches: PATCHES }, patchesOf(setup)));

  const erased = (index: number) =>
    nodes[index].touched
      .filter(
        ({ file, read }) =>
          !isDeepStrictEqual(read(parse(nodes[index].files[file])), read(parse(regenerated[index][file]))),
      )
      .map(({ component, name }) => `${component}: ${name}`)
      .sort();

  test('kubeadm erases many of the edits, and keeps many', () => {
    const lost = nodes.flatMap((_, index) => erased(index)).length;
    expect(lost).toBeGreaterThan(150);
    expect(nodes.flatMap(({ touched }) => touched).length - lost).toBeGreaterThan(50);
  });

  test.each(cases)('node %i has no drift before it is edited', async (_, index) => {
    expect(await named(written[index], setups[index])).toEqual([]);
  });

  test.each(cases)('on node %i, exactly those that kubeadm erases are named', async (_, index) => {
    expect(await named(nodes[index].files, nodes[index].setup)).toEqual(erased(index));
  });
});

describe.each([OLD_VERSION, VERSION])('a node of kubeadm %s with external etcd has no finding', (version) => {
  test.each(['/etc/kubernetes/pki/etcd', '/etc/etcd/tls'])(
    'with its certificates in %s',
    async (directory) => {
      const files = {
        caFile: `${directory}/ca.crt`,
        certFile: `${directory}/client.crt`,
        keyFile: `${directory}/client.key`,
      };
      const setup = stockSetup(version);
      setup.cluster.etcd = { external: { endpoints: ['https://192.0.2.20:2379'], ...files } };
      const [written] = await writtenFor(sandboxes[version], [setup]);
      expect(Object.keys(written)).not.toContain('etcd.yaml');
      await sandboxes[version].must(
        `for name in etcd-ca apiserver-etcd-client; do kubeadm init phase certs $name --cert-dir /run/external --kubernetes-version ${version}; done`,
      );
      const read = (name: string) => sandboxes[version].read(`/run/external/${name}`);
      const certificates = {
        [files.caFile]: await read('etcd/ca.crt'),
        [files.certFile]: await read('apiserver-etcd-client.crt'),
        [files.keyFile]: await read('apiserver-etcd-client.key'),
      };
      await expectNoFinding(written, sharedConfigOf(setup), {}, certificates);
    },
  );
});

describe('during an upgrade, a node with a random config has no drift', () => {
  interface Release {
    files: Written;
    stored: string;
  }
  const all = seeds(0, 20);
  let old: Release[];
  let next: Release[];

  /** `config migrate` and the kubelet's file spell out the same defaults as the two ConfigMaps do. */
  async function releaseOf(version: string): Promise<Release[]> {
    const setups = all.map((seed) => {
      const setup = randomSetup(randomFrom(`upgrade ${seed}`), version);
      Object.assign(setup.cluster, { kubernetesVersion: `v${version}`, featureGates: undefined });
      return { ...setup, env: {} };
    });
    const releases = [];
    for (const [index, files] of (await writtenFor(sandboxes[version], setups)).entries()) {
      const setup = setups[index];
      await sandboxes[version].write('/run/old.yaml', configOf(setup));
      const migrated = parseAllDocuments(
        await sandboxes[version].must('kubeadm config migrate --old-config /run/old.yaml'),
      );
      const cluster = migrated.find((document) => document.get('kind') === 'ClusterConfiguration');
      const kubelet = {
        ...parse(files['config.yaml']),
        containerRuntimeEndpoint: setup.kubelet?.containerRuntimeEndpoint ?? '',
      };
      releases.push({
        files,
        stored: documents(stringify(cluster?.toJS(), { version: '1.1' }), stringify(kubelet)),
      });
    }
    return releases;
  }

  beforeAll(async () => {
    old = await releaseOf(OLD_VERSION);
    next = await releaseOf(VERSION);
  });

  const mixed = (pods: Release, kubelet: Release) =>
    Object.fromEntries([
      ...Object.entries(pods.files).filter(([name]) => isManifest(name)),
      ...Object.entries(kubelet.files).filter(([name]) => !isManifest(name)),
    ]);

  test.each<[string, (old: Release, next: Release) => [Written, string]]>([
    ['with the next kubeadm installed', (a) => [a.files, a.stored]],
    ['between `upgrade apply` and `upgrade node`', (a, b) => [a.files, b.stored]],
    ['once the pods are new, and the kubelet is not', (a, b) => [mixed(b, a), b.stored]],
    [
      "once the kubelet's files are new, and the stored configuration is not",
      (a, b) => [mixed(a, b), a.stored],
    ],
  ])('%s', async (_, stage) => {
    const named = [];
    for (const seed of all) {
      const report = await preflightOf(...stage(old[seed], next[seed]), { kubernetesVersion: VERSION });
      named.push(...namedIn(report).map((name) => `config ${seed}, ${name}`));
    }
    expect(named).toEqual([]);
  });
});
