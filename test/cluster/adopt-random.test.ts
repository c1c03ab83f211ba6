// `adopt` on nodes that real kubeadm wrote and that were then edited, judged by what real kubeadm writes next.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { adopt, rollback } from '../../src';
import { readTree } from '../support/files';
import { PODS } from '../support/generated';
import { sampleNode, STATE_DIR, WRITABLE } from '../support/sample-node';
import { isManifest } from '../support/written-node';
import type { Written } from '../support/written-node';
import { meaningOf, withLargerEdits } from './adopt-edits';
import { OLD_VERSION, openSandbox, VERSION } from './bed';
import type { Host } from './bed';
import { PATCHES } from './bed/kubeadm-config';
import { configOf, dryRuns, patchesOf, writtenFor } from './dry-run';
import type { Setup } from './dry-run';
import { KUBELET_HEADER, randomFrom, randomPatches, stockSetup } from './random-configs';
import { randomEdits } from './random-edits';

type Meaning = ReturnType<typeof meaningOf>;

const SEEDS = Array.from({ length: 200 }, (_, seed) => seed);
// The gate lets `adopt` store no removal of these.
const GUARDED = ['--service-account-key-file', '--service-cluster-ip-range'];
// etcd 3.6 exits if it has both, so the old spelling takes the place of kubeadm's new default.
const NEW_SPELLINGS = {
  'etcd.yaml --experimental-initial-corrupt-check': 'etcd.yaml --feature-gates',
  'etcd.yaml --experimental-watch-progress-notify-interval': 'etcd.yaml --watch-progress-notify-interval',
};
const WITH_ARGS = Object.fromEntries(
  PODS.map((name) => [
    `${name}.yaml`,
    `spec: {containers: [{name: ${name}, args: [--v=3, --feature-gates=ContextualLogging=true]}]}`,
  ]),
);
const ownPatches = (seed: number) => randomPatches(randomFrom(`own patches ${seed}`), { isRisky: false });

/** The first has neither settings nor patches, and so shows kubeadm's defaults. */
const SETUPS: Setup[] = [
  {},
  {},
  {},
  {},
  {},
  {},
  WITH_ARGS,
  WITH_ARGS,
  ...[0, 1, 2, 3, 4].map(ownPatches),
].map((patches, index) => ({
  ...stockSetup(OLD_VERSION, index % 4 === 3 ? 'v1beta3' : 'v1beta4'),
  kubelet: KUBELET_HEADER,
  patches,
}));

const upgraded = (setup: Setup) => ({
  ...setup,
  cluster: { ...setup.cluster, kubernetesVersion: `v${VERSION}` },
});
const keysOf = (...all: Meaning[]) => [...new Set(all.flatMap(Object.keys))];
const differing = (a: Meaning, b: Meaning) =>
  keysOf(a, b).filter((key) => !isDeepStrictEqual(a[key], b[key]));

let old: Host;
let next: Host;
let written: Written[];
let writtenNext: Written[];

beforeAll(async () => {
  [old, next] = [await openSandbox({ version: OLD_VERSION }), await openSandbox({ version: VERSION })];
  [written, writtenNext] = await Promise.all([
    writtenFor(old, SETUPS),
    writtenFor(next, SETUPS.map(upgraded)),
  ]);
});

function nodeWith(files: Written, setup: Setup) {
  const node = sampleNode(
    { '/etc/kubernetes/manifests': null, '/var/lib/kubelet': null, ...patchesOf(setup) },
    WRITABLE,
  );
  // `adopt` stores no flag whose file is missing.
  node.write({ '/srv/clients.pem': '', '/mnt/by-hand/sa.pub': '', '/etc/kubernetes/pki/sa.pub': '' });
  for (const [name, text] of Object.entries(files))
    node.write({ [`${isManifest(name) ? '/etc/kubernetes/manifests' : '/var/lib/kubelet'}/${name}`]: text });
  const config = join(node.directory, 'kubeadm.yaml');
  writeFileSync(config, configOf(setup));
  return {
    options: { ...node.options, config },
    everything: () => readTree(node.directory, [`/root${STATE_DIR}`]),
    stored(): Setup {
      const [init, cluster, kubelet] = parseAllDocuments(readFileSync(config, 'utf8'), {
        version: '1.1',
      }).map((each) => each.toJS());
      const names = Object.keys(readTree(node.root + PATCHES)).filter((name) => /\.\w+$/.test(name));
      const patches = Object.fromEntries(names.map((name) => [name.slice(1), node.read(PATCHES + name)]));
      return { init, cluster, kubelet, patches, env: {} };
    },
  };
}

/** By design an image is never adopted, and where the node has kubeadm's default, the operator's patch still wins. */
function editsIn(edited: Meaning, before: Meaning): Meaning {
  const defaults = meaningOf(written[0]);
  const edits = differing(edited, before).filter(
    (key) => !key.endsWith(' image') && !isDeepStrictEqual(edited[key], defaults[key]),
  );
  return Object.fromEntries(edits.map((key) => [key, edited[key]]));
}

const replacedBy = (edits: Meaning): Meaning =>
  Object.fromEntries(
    Object.entries(NEW_SPELLINGS).flatMap(([former, key]) => (edits[former] ? [[key, undefined]] : [])),
  );

/** One line for each setting, so that a failure shows nothing else. */
function mismatches({ files, failure }: { files: Written; failure?: string }, expected: Meaning) {
  if (failure !== undefined) return [failure];
  const actual = meaningOf(files);
  // By design, a probe that follows --bind-address is no drift.
  const followsFlag = (key: string) =>
    key.endsWith('Probe.httpGet.host') &&
    isDeepStrictEqual(expected[`${key.split(' ')[0]} --bind-address`], [`--bind-address=${actual[key]}`]);
  return differing(actual, expected)
    .filter((key) => !followsFlag(key))
    .map((key) => `${key}: ${JSON.stringify(actual[key])}, not ${JSON.stringify(expected[key])}`);
}

test('the next release has defaults of its own', () => {
  expect(differing(meaningOf(written[0]), meaningOf(writtenNext[0]))).toEqual(
    expect.arrayContaining(['kube-apiserver.yaml ports', 'etcd.yaml --watch-progress-notify-interval']),
  );
});

test.each(SEEDS)(
  'the hand edits of seed %i are kept by both releases, stored once, and rolled back',
  async (seed) => {
    const index = seed % SETUPS.length;
    const random = randomFrom(`adopt ${seed}`);
    const files = withLargerEdits(random, randomEdits(random, written[index], SETUPS[index]).files);
    const node = nodeWith(files, SETUPS[index]);
    const before = node.everything();

    const first = await adopt(node.options);
    const [stored, after] = [node.stored(), node.everything()];
    const [[again], [upgrade]] = await Promise.all([
      dryRuns(old, [stored]),
      dryRuns(next, [upgraded(stored)]),
    ]);
    const second = await adopt(node.options);

    const unstored = first.adopted.filter(({ name, storedIn }) => storedIn === null && name !== 'image');
    const guarded = unstored.filter(({ name, value }) => value === null && GUARDED.includes(name));
    const edits = editsIn(meaningOf(files), meaningOf(written[index]));
    for (const { component, name } of guarded) Reflect.deleteProperty(edits, `${component}.yaml ${name}`);
    expect({
      refused: unstored.filter((each) => !guarded.includes(each)),
      again: mismatches(again, { ...meaningOf(written[index]), ...edits }),
      upgrade: mismatches(upgrade, { ...meaningOf(writtenNext[index]), ...replacedBy(edits), ...edits }),
      second: second.diff,
    }).toEqual({ refused: [], again: [], upgrade: [], second: '' });
    expect(stored.patches).toMatchObject(SETUPS[index].patches);
    expect(node.everything()).toEqual(after);

    // The gate keeps what the node's data depends on in the configuration, unless it is forced.
    if (first.transaction)
      await rollback(node.options).catch((error) => {
        expect([error.code, node.everything()]).toEqual(['unsafe-edit', after]);
        return rollback({ ...node.options, id: first.transaction, force: true });
      });
    expect(node.everything()).toEqual(before);
  },
);
