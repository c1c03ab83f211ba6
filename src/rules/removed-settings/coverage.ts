// The releases whose names we know less well, and whether that matters on this node.
import { knowledgeOf } from '../../kubeadm/accepted';
import { versionOf } from '../../kubeadm/accepted/judge';
import { ETCD, KUBELET } from '../../kubeadm/components';
import type { Flag } from '../../kubeadm/components';
import { factsOf } from '../../kubeadm/flags';
import { componentIn } from '../../node/config';
import { defaultFlagsOf } from '../../node/config/node-facts';
import { gatesOf } from '../../node/gates';
import { containerAmong } from '../../node/pods/pod';
import { runningRelease } from '../../node/releases';
import { configIn } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { inWords } from '../../words';
import type { Coverage } from '../rule';
import { readingsOf } from './releases';
import type { Reading } from './releases';

/** What kubeadm and its packages give every kubelet. */
const KUBELET_FLAGS = [
  ...['bootstrap-kubeconfig', 'kubeconfig', 'config', 'container-runtime-endpoint'],
  ...['hostname-override', 'node-ip', 'pod-infra-container-image'],
];

const GAPS = {
  read: (versions: string) => `some flags and gates of ${versions} (known only from reading)`,
  none: (versions: string) => `most flags and gates of ${versions} (not in the tables)`,
};

export function coverage(snapshot: Snapshot): Partial<Coverage> {
  const readings = readingsOf(snapshot).filter((reading) => reading.args.length > 0 || hasGates(reading));
  const reads = readings
    .filter((reading) => !isUnversioned(reading))
    .flatMap((reading) =>
      [reading.running ?? [], reading.coming].flat().map((release) => ({ reading, release })),
    );
  const gaps = Object.entries(GAPS).flatMap(([knowledge, inText]) => {
    const unsure = reads.filter(({ reading, release }) => knowledgeOf(reading.name, release) === knowledge);
    const versions = unsure.map(
      ({ reading: { name }, release }) =>
        `${name === ETCD ? 'etcd' : 'Kubernetes'} ${versionOf(name, release)}`,
    );
    const matters = unsure.some(({ reading, release }) => hasUnprovedSetting(snapshot, reading, release));
    return unsure.length > 0 ? [{ text: inText(inWords([...new Set(versions)])), matters }] : [];
  });
  const unversioned = readings
    .filter(isUnversioned)
    .map(({ name }) => `the flags of ${name} (its version is not known; give --kubernetes-version)`);
  return {
    notChecked: [...gaps.map(({ text }) => text), ...new Set(unversioned)],
    notRelevant: gaps.filter(({ matters }) => !matters).map(({ text }) => text),
  };
}

function isUnversioned({ running, coming, isExact }: Reading): boolean {
  return running === undefined && (coming.length === 0 || !isExact);
}

function hasGates({ name, component }: Reading): boolean {
  return gatesOf(name, { ...component, args: [] }).length > 0;
}

/** kubeadm answers for its own flags, and a node that runs a release for those that it gives it. */
function hasUnprovedSetting(snapshot: Snapshot, reading: Reading, release: number): boolean {
  const { name, args, present } = reading;
  const { node, pods } = snapshot;
  const isRunning = node?.isRunning === true && release === present;
  const actual = name === KUBELET ? node?.kubelet : containerAmong(pods, name);
  const isProved = (flag: Flag): boolean =>
    isRunning && (actual?.args ?? []).some((each) => each.name === flag.name && each.value === flag.value);
  const kubeadms = kubeadmsFlags(snapshot, reading);
  return (
    (hasGates(reading) && !isRunning) ||
    args.some((flag) => !kubeadms.includes(flag.name) && !factsOf(name, flag.name).scope && !isProved(flag))
  );
}

function kubeadmsFlags(snapshot: Snapshot, { name, component, present }: Reading): string[] {
  if (name === KUBELET) return KUBELET_FLAGS;
  const config = configIn(snapshot);
  const writer = name === ETCD ? runningRelease(snapshot) : present;
  const container = component.isGenerated ? undefined : component;
  return [
    ...((config && componentIn(config, name))?.args.filter(({ isBuiltIn }) => isBuiltIn) ?? []),
    ...(container && writer
      ? defaultFlagsOf(name, container, { first: writer, last: writer }, snapshot.host)
      : []),
  ].map((flag) => flag.name);
}
