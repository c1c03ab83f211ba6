// Keeps the cluster's record, and this node's own, up to date. Neither is part of a transaction: without them, no setting is lost.
import { randomBytes } from 'node:crypto';
import { dirname } from 'node:path';
import { mapValues } from 'es-toolkit';
import { ApiError, caught } from '../cluster/api';
import type { Api } from '../cluster/api';
import { readRecord, RECORD_NAME, writeRecord } from '../cluster/record';
import type { ClusterRecord, FileContents, FilesInUse } from '../cluster/record';
import { isSameData } from '../data';
import { attempt, PatcherError } from '../errors';
import type { Finding } from '../finding';
import { fingerprintOf } from '../fingerprint';
import { makeDirectory, writeAtomically, writing } from '../host/atomic-write';
import { realPathOf } from '../host/open';
import { salted } from '../node/files/contents';
import { filesInUseBy, runningComponents } from '../node/files/in-use';
import { OWN_RECORD, ownRecordOf } from '../node/own-record';
import type { OwnRecord } from '../node/own-record';
import { hasControlPlane, nodeNameOf } from '../node/snapshot';
import type { Snapshot } from '../node/snapshot';
import { nodeDrift } from '../settings/drift';
import { settingDigests, storedDigests } from '../settings/drift/former';
import type { Inspection } from './inspection';

// With these, the record stays well under the mebibyte that a ConfigMap holds.
const MOST_SETTINGS = 1_000;
const MOST_NODES = 16;
const LARGEST_NODE = 32 * 1024;
const MOST_ATTEMPTS = 5;

export interface Undone {
  /** The node before the rollback. */
  before: Snapshot;
  /** What is no longer stored was a hand edit on every node that has it, and is one again. */
  wasAdoption: boolean;
}

/** `now` is the node as it is. Gives a warning if a record cannot be written. */
export async function updateRecords(
  { cluster }: Inspection,
  now: Snapshot,
  undone?: Undone,
): Promise<Finding[]> {
  const components = filesInUse(now);
  const api = cluster?.isReadOnly === false && now.cluster?.config?.inputs ? cluster.api : undefined;
  const record = api ? await publish(api, now, components, undone).catch(caught) : now.cluster?.record;
  const isKnown = record !== undefined && !(record instanceof ApiError);
  const saved = attempt(() => {
    const left = isKnown ? leftBehind(record, now, undone) : ownRecordOf(now.host).left;
    save(now, { version: 1, left, components });
  });
  return [record, saved]
    .filter((each) => each instanceof PatcherError)
    .map(({ message, location }) => ({
      rule: 'cluster',
      severity: 'warning',
      message: `the record was not updated: ${message}`,
      detail:
        'Without it, a node that is behind looks hand-edited, and the files of the nodes are not compared.',
      location: location ?? { file: `configmap/${RECORD_NAME}` },
      remedy: 'Remove the cause, and run `kubeadm-patcher apply`.',
    }));
}

function filesInUse(snapshot: Snapshot): FilesInUse {
  const noted = ownRecordOf(snapshot.host).components;
  return Object.fromEntries(
    runningComponents(snapshot).map(({ name, started, files: opened }) => {
      const files = Object.fromEntries(
        opened.flatMap((file): [string, FileContents][] => {
          const contents = file.contents();
          return contents ? [[file.path, contents]] : [];
        }),
      );
      const old = noted[name];
      const isCurrent = old && Date.parse(old.seen) >= started && isSameData(old.files, files);
      return [name, isCurrent ? old : { seen: new Date().toISOString(), files }];
    }),
  );
}

async function publish(
  api: Api,
  now: Snapshot,
  components: FilesInUse,
  undone: Undone | undefined,
): Promise<ClusterRecord | undefined> {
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

function storedIn({ cluster }: Snapshot, salt: string): string[] {
  const inputs = cluster?.config?.inputs;
  return (inputs ? storedDigests(inputs) : []).map((digest) => fingerprintOf(digest, salt));
}

function settingsIn(
  { salt, stored, former }: ClusterRecord,
  now: Snapshot,
  undone: Undone | undefined,
): Pick<ClusterRecord, 'stored' | 'former'> {
  const time = new Date().toISOString();
  const current = new Set(storedIn(now, salt).slice(0, MOST_SETTINGS));
  const forgotten = new Set(undone?.wasAdoption ? storedIn(undone.before, salt) : []);
  const gone = Object.entries({
    ...former,
    ...mapValues(stored, (since) => ({ since, until: time })),
  }).filter(([each]) => !current.has(each) && !forgotten.has(each));
  return {
    stored: Object.fromEntries([...current].map((each) => [each, stored[each] ?? time])),
    former: Object.fromEntries(gone.slice(-MOST_SETTINGS)),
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
    runningComponents(now).flatMap(({ name }) => {
      const { seen, files } = components[name] ?? { seen: '', files: {} };
      const paths = filesInUseBy(now, name).flatMap(({ path, use }) => (use?.shared ? [path] : []));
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

/** Nothing if a component cannot be compared, since it may have any. */
function heldBy(snapshot: Snapshot, salt: string): string[] | undefined {
  const { drifts, uncompared } = nodeDrift(snapshot);
  const digests = drifts.flatMap(({ name, actual, inputs }) => settingDigests(name, actual, inputs));
  return uncompared.length > 0 ? undefined : digests.map((digest) => fingerprintOf(digest, salt));
}

function leftBehind(record: ClusterRecord, now: Snapshot, undone: Undone | undefined): OwnRecord['left'] {
  const { salt } = record;
  const { left } = ownRecordOf(now.host);
  const [current, held] = [storedIn(now, salt), heldBy(now, salt)];
  const [wasCurrent, wasHeld] = undone ? [storedIn(undone.before, salt), heldBy(undone.before, salt)] : [];
  const isLeft = ([setting, since]: [string, string]): boolean => {
    if (current.includes(setting)) return false;
    if (held?.includes(setting) === false) return true;
    // What a rollback leaves on this node was there before, by hand. What it brings back has yet to be applied again.
    if (wasCurrent?.includes(setting)) return true;
    return left[setting] === since && wasHeld?.includes(setting) !== false;
  };
  const former = mapValues(record.former, ({ since }) => since);
  return Object.fromEntries(Object.entries({ ...former, ...record.stored }).filter(isLeft));
}

function save({ host }: Snapshot, record: OwnRecord): void {
  if (host.kind !== 'live' || isSameData(record, ownRecordOf(host))) return;
  const path = realPathOf(host, OWN_RECORD);
  writing(OWN_RECORD, () => {
    makeDirectory(dirname(path), 0o700);
    writeAtomically(path, JSON.stringify(record), { mode: 0o600 });
  });
}
