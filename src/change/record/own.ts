// What this node notes for itself.
import { dirname } from 'node:path';
import { mapValues } from 'es-toolkit';
import type { ClusterRecord, FileContents, FilesInUse } from '../../cluster/record';
import { isSameData } from '../../data';
import { makeDirectory, writeAtomically, writing } from '../../host/atomic-write';
import { realPathOf } from '../../host/open';
import { runningComponents } from '../../node/files/in-use';
import { OWN_RECORD, ownRecordOf } from '../../node/own-record';
import type { OwnRecord } from '../../node/own-record';
import type { Snapshot } from '../../node/snapshot';
import { heldBy, storedIn } from './fingerprints';

export function filesInUse(snapshot: Snapshot): FilesInUse {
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

/** `undone` is the node before a rollback. */
export function saveOwnRecord(
  now: Snapshot,
  components: FilesInUse,
  shared: ClusterRecord | undefined,
  undone: Snapshot | undefined,
): void {
  const { host } = now;
  if (host.kind !== 'live') return;
  const old = ownRecordOf(host);
  const record: OwnRecord = { version: 1, left: shared ? leftBy(now, shared, undone) : old.left, components };
  if (isSameData(record, old)) return;
  const path = realPathOf(host, OWN_RECORD);
  writing(OWN_RECORD, () => {
    makeDirectory(dirname(path), 0o700);
    writeAtomically(path, JSON.stringify(record), { mode: 0o600 });
  });
}

function leftBy(now: Snapshot, record: ClusterRecord, undone: Snapshot | undefined): OwnRecord['left'] {
  const { salt } = record;
  const { left } = ownRecordOf(now.host);
  const [current, held] = [storedIn(now, salt), heldBy(now, salt)];
  const [wasCurrent, wasHeld] = undone ? [storedIn(undone, salt), heldBy(undone, salt)] : [];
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
