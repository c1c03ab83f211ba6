// What this node adds to the cluster's record.
import { randomBytes } from 'node:crypto';
import { mapValues } from 'es-toolkit';
import { ApiError, caught } from '../../cluster/api';
import type { Api } from '../../cluster/api';
import { readRecord, writeRecord } from '../../cluster/record';
import type { ClusterRecord, FilesInUse, FormerSetting } from '../../cluster/record';
import { isSameData } from '../../data';
import { salted } from '../../node/files/contents';
import { runningComponents } from '../../node/files/in-use';
import { hasControlPlane, nodeNameOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { lackersIn, storedIn } from './fingerprints';

// With these, the record stays under the mebibyte that a ConfigMap holds.
const MOST_STORED = 1_000;
const LARGEST_FORMER = 256 * 1024;
const MOST_NODES = 16;
const LARGEST_NODE = 32 * 1024;
const MOST_ATTEMPTS = 5;

export interface Undone {
  /** The node before the rollback. */
  before: Snapshot;
  /** What is no longer stored was a hand edit on every node that has it, and is one again. */
  wasAdoption: boolean;
}

export async function publish(
  api: Api,
  now: Snapshot,
  components: FilesInUse,
  undone: Undone | undefined,
): Promise<ClusterRecord> {
  for (let attempts = 1; ; attempts++) {
    const object = await readRecord(api);
    if (object?.isNewer)
      throw new ApiError(200, 'a newer release of kubeadm-patcher has written it', 'Use that release.');
    const salt = randomBytes(16).toString('hex');
    const old = object?.record ?? { version: 1, salt, stored: {}, former: {}, nodes: {} };
    const record = { ...old, ...settingsIn(old, now, undone), nodes: nodesIn(old, now, components) };
    if (isSameData(record, object?.record)) return record;
    const failure = await writeRecord(api, record, object).catch(caught);
    if (!failure) return record;
    if (failure.status !== 409 || attempts === MOST_ATTEMPTS) throw failure;
  }
}

function settingsIn(
  { salt, stored, former }: ClusterRecord,
  now: Snapshot,
  undone: Undone | undefined,
): Pick<ClusterRecord, 'stored' | 'former'> {
  const until = new Date().toISOString();
  const current = new Set(storedIn(now, salt).slice(0, MOST_STORED));
  const forgotten = new Set(undone?.wasAdoption ? storedIn(undone.before, salt) : []);
  const isGone = ([setting]: [string, unknown]): boolean => !current.has(setting) && !forgotten.has(setting);
  const lackersOf = lackersIn(now, salt);
  const removed = Object.entries(stored)
    .filter(isGone)
    .map(([setting, since]): [string, FormerSetting] => [
      setting,
      { since, until, lacking: lackersOf(setting), isUndone: undone !== undefined },
    ]);
  const gone = [...Object.entries(former).filter(isGone), ...removed];
  while (JSON.stringify(gone).length > LARGEST_FORMER) gone.shift();
  return {
    stored: Object.fromEntries([...current].map((each) => [each, stored[each] ?? until])),
    former: Object.fromEntries(gone),
  };
}

function nodesIn(
  { salt, nodes }: ClusterRecord,
  now: Snapshot,
  components: FilesInUse,
): ClusterRecord['nodes'] {
  const own = now.host.kind === 'live' && hasControlPlane(now) ? nodeNameOf(now) : undefined;
  const isListed = (node: string): boolean => now.cluster?.nodes?.some(({ name }) => name === node) ?? true;
  const others = Object.entries(nodes).filter(([node]) => node !== own && isListed(node));
  const shared = Object.fromEntries(
    runningComponents(now).flatMap(({ name, files: opened }) => {
      const { seen, files } = components[name] ?? { seen: '', files: {} };
      const paths = opened.flatMap(({ path, use }) => (use?.shared ? [path] : []));
      const kept = Object.entries(files).filter(([path]) => paths.includes(path));
      const hidden = mapValues(Object.fromEntries(kept), (contents) => salted(contents, salt));
      return kept.length > 0 ? [[name, { seen, files: hidden }]] : [];
    }),
  );
  // A component that is down keeps its entry, which is the best that is known of it.
  const entry = { ...(own === undefined ? {} : nodes[own]), ...shared };
  const fits = own !== undefined && JSON.stringify(entry).length <= LARGEST_NODE;
  return Object.fromEntries([...others, ...(fits ? [[own, entry] as const] : [])].slice(-MOST_NODES));
}
