// Nodes that nobody has edited, made from what each real release wrote and stored.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { documents, edited } from '../rules/nodes';
import { CHECKOUT } from '../support/command';
import { fixture } from '../support/files';
import { INSTANCE, PODS } from '../support/generated';
import { expectNoFinding, isEtcdAdvice, isManifest, preflightOf } from '../support/written-node';
import type { Written } from '../support/written-node';

const FIXTURES = join(CHECKOUT, 'fixtures/kubeadm');
const VERSIONS = readdirSync(FIXTURES);
const minorOf = (version: string) => Number(version.split('.')[1]);
const RELEASES = VERSIONS.filter((version) => !version.includes('-'));
const UPGRADES = RELEASES.flatMap((from) =>
  RELEASES.filter((to) => minorOf(to) === minorOf(from) + 1).map((to) => [from, to]),
);

const podsOf = (version: string): Written =>
  Object.fromEntries(
    PODS.map((name) => [`${name}.yaml`, fixture(`kubeadm/${version}/manifests/${name}.yaml`)]),
  );
const kubeletOf = (version: string): Written => ({
  'config.yaml': fixture(`kubeadm/${version}/kubelet/config.yaml`),
  'kubeadm-flags.env': fixture(`kubeadm/${version}/kubelet/kubeadm-flags.env`),
  ...(minorOf(version) >= 34 && { 'instance-config.yaml': stringify(INSTANCE) }),
});
const nodeOf = (version: string) => ({ ...podsOf(version), ...kubeletOf(version) });

/** The kubelet of 1.24 exits on a flag that kubeadm 1.23 wrote, so there the operator has to remove it first. */
const readyToLeave = (version: string, files: Written): Written =>
  minorOf(version) === 23
    ? { ...files, 'kubeadm-flags.env': edited(files['kubeadm-flags.env'], '--network-plugin=cni', '') }
    : files;

/** The two ConfigMaps' contents; or, for a release that has none here, the config that it was given. */
function storedBy(version: string) {
  const directory = join(FIXTURES, version, 'configmaps');
  if (!existsSync(directory)) return fixture(`kubeadm/${version}/config.yaml`);
  const maps = readdirSync(directory).map((name) => parse(fixture(`kubeadm/${version}/configmaps/${name}`)));
  return documents(...maps.map(({ data }) => data.ClusterConfiguration ?? data.kubelet));
}

function reversedKeys(data: unknown): unknown {
  if (Array.isArray(data)) return data.map(reversedKeys);
  if (typeof data !== 'object' || data === null) return data;
  return Object.fromEntries(
    Object.entries(data)
      .map(([key, value]) => [key, reversedKeys(value)])
      .reverse(),
  );
}

const formats: Record<string, (text: string) => string> = {
  'as JSON': (text) => JSON.stringify(parse(text)),
  'with keys, flags, mounts and volumes reordered': (text) => {
    const pod = parse(text);
    const [container] = pod.spec.containers;
    container.command = [container.command[0], ...container.command.slice(1).reverse()];
    container.volumeMounts.reverse();
    pod.spec.volumes.reverse();
    return stringify(reversedKeys(pod));
  },
  'with the flags in args': (text) => {
    const pod = parse(text);
    const [container] = pod.spec.containers;
    container.args = container.command.splice(1);
    return stringify(pod, { defaultStringType: 'QUOTE_DOUBLE' });
  },
};

describe.each(VERSIONS)('a node of kubeadm %s has no finding', (version) => {
  test('as it was written', () => expectNoFinding(nodeOf(version), storedBy(version)));

  test('as a joined control plane, whose etcd lists every member', () => {
    const own = '    - --initial-cluster=node1=https://192.0.2.10:2380\n';
    const all =
      '    - --initial-cluster=first=https://192.0.2.9:2380,node1=https://192.0.2.10:2380\n' +
      '    - --initial-cluster-state=existing\n';
    const node = nodeOf(version);
    return expectNoFinding({ ...node, 'etcd.yaml': edited(node['etcd.yaml'], own, all) }, storedBy(version));
  });

  test.each(Object.entries(formats))('with its manifests %s', (_, format) => {
    const files = Object.entries(nodeOf(version)).map(([name, text]) => [
      name,
      isManifest(name) ? format(text) : text,
    ]);
    return expectNoFinding(Object.fromEntries(files), storedBy(version));
  });

  test('with the next kubeadm installed', () =>
    expectNoFinding(readyToLeave(version, nodeOf(version)), storedBy(version), {
      kubernetesVersion: `v1.${minorOf(version) + 1}.0`,
    }));
});

describe.each(UPGRADES)('an upgrade from %s to %s gives no finding', (from, to) => {
  describe.each([
    ['the old kubeadm', from],
    ['the new kubeadm', to],
  ])('with %s installed', (_, kubernetesVersion) => {
    test('between `upgrade apply` and `upgrade node`', () =>
      expectNoFinding(readyToLeave(from, nodeOf(from)), storedBy(to), { kubernetesVersion }));

    test('once the pods are new, and the kubelet is not', () =>
      expectNoFinding({ ...podsOf(to), ...readyToLeave(from, kubeletOf(from)) }, storedBy(to), {
        kubernetesVersion,
        // The old kubeadm would go back from these pods, which is rightly reported.
        ignore: kubernetesVersion === from ? ['removed-settings'] : [],
      }));
  });

  test("once the kubelet's files are new, and the stored configuration is not", () =>
    expectNoFinding({ ...podsOf(from), ...kubeletOf(to) }, storedBy(from), { kubernetesVersion: to }));

  test('if it has left etcd alone', () =>
    expectNoFinding({ ...nodeOf(to), 'etcd.yaml': podsOf(from)['etcd.yaml'] }, storedBy(to)));

  test('but for an edit, which is still named', async () => {
    const node = readyToLeave(from, nodeOf(from));
    const files = {
      ...node,
      'kube-scheduler.yaml': edited(
        node['kube-scheduler.yaml'],
        '--leader-elect=true',
        '--leader-elect=false',
      ),
      'config.yaml': `${node['config.yaml']}maxPods: 200\n`,
    };
    const { findings } = await preflightOf(files, storedBy(to), { kubernetesVersion: to });
    expect(
      findings.filter((each) => !isEtcdAdvice(each)).map(({ settings }) => settings?.map(({ name }) => name)),
    ).toEqual([['--leader-elect'], ['maxPods']]);
  });
});

test('the flag that stops the kubelet of 1.24 is the one finding on a stock node of 1.23', async () => {
  const { findings } = await preflightOf(nodeOf('1.23.6'), storedBy('1.23.6'), {
    kubernetesVersion: '1.24.3',
  });
  expect(findings.map(({ message }) => message)).toEqual([expect.stringContaining('--network-plugin')]);
});
