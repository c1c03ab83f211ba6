// Keeps the cluster's record, and this node's own, up to date. Neither is part of a transaction: without them, no setting is lost.
import { ApiError, caught } from '../../cluster/api';
import { RECORD_NAME } from '../../cluster/record';
import { attempt, PatcherError } from '../../errors';
import type { Finding } from '../../finding';
import type { Snapshot } from '../../node/snapshot';
import type { Inspection } from '../inspection';
import { publish } from './cluster';
import type { Undone } from './cluster';
import { filesInUse, saveOwnRecord } from './own';

/** `now` is the node as it is. Gives a warning if a record cannot be written. */
export async function updateRecords(
  { cluster }: Inspection,
  now: Snapshot,
  undone?: Undone,
): Promise<Finding[]> {
  const components = filesInUse(now);
  const api = cluster?.isReadOnly === false && now.cluster?.config?.inputs ? cluster.api : undefined;
  const record = api ? await publish(api, now, components, undone).catch(caught) : now.cluster?.record;
  const saved = attempt(() => {
    saveOwnRecord(now, components, record instanceof ApiError ? undefined : record, undone?.before);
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
