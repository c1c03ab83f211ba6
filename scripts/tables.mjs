// Rewrites src/kubeadm/accepted/tables.json by asking the real programs. To add a release, pin it in tables/pinned.json.
import { readFileSync, writeFileSync } from 'node:fs';
import { askEtcd, askOldRelease, askRelease, collect } from './tables/ask.mjs';
import { bed } from './tables/bed.mjs';
import { collectChanged, kubeletFlagsOf, withChanges } from './tables/changes.mjs';
import { entriesOf, gateEntriesOf, print } from './tables/entries.mjs';
import { ANCIENT_KUBELET_FLAGS, KUBELET_FLAGS } from './tables/kubelet-flags.mjs';
import { COMPONENTS, programsOf } from './tables/program.mjs';
import { CHANGES, ETCD_CHANGES } from './tables/read.mjs';

const TABLES = 'src/kubeadm/accepted/tables.json';
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const minorOf = (version) => Number(version.split('.')[1]);

const pinned = readJson('scripts/tables/pinned.json');
const first = minorOf(pinned.kubernetes[0]);
const firstEtcd = minorOf(pinned.etcd[0]);

/** What each release accepts, oldest first. A release that can be run is asked, even if it was also read about. */
async function historyOf(versions, changes, ask) {
  const minors = new Set([...versions.map(minorOf), ...Object.keys(changes).map(Number)]);
  const history = new Map();
  let previous;
  for (const minor of [...minors].sort((a, b) => a - b)) {
    const version = versions.find((each) => minorOf(each) === minor);
    if (version) console.error(`Asking ${version}`);
    previous = version
      ? await ask(version, previous).finally(bed.destroyAll)
      : withChanges(previous, changes[minor]);
    history.set(minor, previous);
  }
  return history;
}

function sourcesOf(history, versions) {
  const run = versions.map(minorOf);
  return { run, read: [...history.keys()].filter((minor) => minor > run[0] && !run.includes(minor)) };
}

const unrecorded = pinned.kubernetes.find((version) => !KUBELET_FLAGS[minorOf(version)]);
if (unrecorded) throw new Error(`scripts/tables/kubelet-flags.mjs has no entry for ${unrecorded}`);

const { flags, gates } = readJson(TABLES);
const candidates = { flags, gates };
for (const changes of [...Object.values(CHANGES), ...Object.values(ETCD_CHANGES)])
  collectChanged(candidates, changes);
const versions = [...pinned.oldKubernetes, ...pinned.kubernetes];
for (const version of versions) {
  console.error(`Collecting names from ${version}`);
  await collect(candidates, await programsOf(version), version, minorOf(version) < first).finally(
    bed.destroyAll,
  );
}

const kubernetes = await historyOf(versions, CHANGES, async (version, previous) => {
  const programs = await programsOf(version);
  return minorOf(version) < first
    ? askOldRelease(programs, previous, candidates)
    : askRelease(programs, version, candidates);
});
for (const [minor, { flags }] of kubernetes) flags.kubelet = kubeletFlagsOf(minor);
const etcd = await historyOf(pinned.etcd, ETCD_CHANGES, (version) => askEtcd(version, candidates));

const flagsOf = (name) => entriesOf(kubernetes, first, ({ flags }) => flags[name]);
const tables = {
  releases: sourcesOf(kubernetes, pinned.kubernetes),
  etcdReleases: sourcesOf(etcd, pinned.etcd),
  flags: {
    ...Object.fromEntries(COMPONENTS.map((name) => [name, flagsOf(name)])),
    kubelet: { ...ANCIENT_KUBELET_FLAGS, ...flagsOf('kubelet') },
    etcd: entriesOf(etcd, firstEtcd, ({ flags }) => flags.etcd),
  },
  gates: gateEntriesOf(kubernetes, first),
  etcdGates: entriesOf(etcd, firstEtcd, ({ gates }) => gates.etcd),
  admissionPlugins: entriesOf(kubernetes, first, ({ admissionPlugins }) => admissionPlugins),
  apiVersions: entriesOf(kubernetes, first, ({ apiVersions }) => apiVersions),
  kubeletFields: entriesOf(kubernetes, first, ({ kubeletFields }) => kubeletFields),
};
writeFileSync(TABLES, print(tables));
