import type { FileContents } from '../cluster/record';
import { listAt, textAt } from '../data';
import { unlessFailed } from '../errors';
import { detached } from '../formats/source';
import { readPod } from './pods/pod';
import type { Pod } from './pods/pod';
import { nodeNameOf } from './snapshot';
import type { Snapshot } from './snapshot';

/** Another node of the cluster. A control plane's mirror pods show what it runs. */
export interface Peer {
  name: string;
  isControlPlane: boolean;
  address: string | undefined;
  pods: Pod[];
}

/** Or why they cannot be seen. Nothing without a cluster. */
export function peersOf(snapshot: Snapshot): Peer[] | string | undefined {
  const { config, nodes, mirrorPods } = snapshot.cluster ?? {};
  if (!config?.inputs || mirrorPods === undefined) return undefined;
  if (typeof mirrorPods === 'string') return mirrorPods;
  if (!nodes) return 'the other nodes cannot be listed';
  const own = nodeNameOf(snapshot);
  return nodes
    .filter(({ name }) => name !== own)
    .map(({ name, isControlPlane, addresses: { InternalIP: address } }) => {
      const pods = mirrorPods
        .filter(({ node }) => node === name)
        .flatMap(({ pod }) => unlessFailed(() => readPod(detached(pod, config.field))) ?? []);
      return { name, address, isControlPlane: isControlPlane || pods.length > 0, pods };
    });
}

export interface RecordedFiles {
  /** With the record's salt, by their paths in the container. */
  files: Record<string, FileContents | undefined>;
  /** False if the component is down or has started again since, and may have read others. */
  isCurrent: boolean;
}

/** What one of its components was running with, when one of our commands last ran there. */
export function recordedFilesOf(
  { cluster }: Snapshot,
  { name, pods }: Peer,
  component: string,
): RecordedFiles {
  const entry = cluster?.record?.nodes[name]?.[component];
  // Both times are from that node's clock.
  const started = pods
    .flatMap(({ field }) => listAt(field.value, 'status', 'containerStatuses'))
    .filter((each) => textAt(each, 'name') === component)
    .map((each) => Date.parse(textAt(each, 'state', 'running', 'startedAt') ?? ''));
  return {
    files: entry?.files ?? {},
    isCurrent: started.some((time) => time <= Date.parse(entry?.seen ?? '')),
  };
}
