// The paths in the kubelet's flags and fields. It runs on the host, so no mount is in the way.
import { uniqBy } from 'es-toolkit';
import type { RuleFinding } from '../../finding';
import { isWithin } from '../../host/files';
import { probe } from '../../host/view';
import { KUBELET } from '../../kubeadm/components';
import { FLAGS } from '../../kubeadm/flags/table';
import type { FlagFacts } from '../../kubeadm/flags/facts';
import { flagOf } from '../../node/component';
import { locationIn, pathSettingOf } from '../../node/kubelet';
import type { Kubelet } from '../../node/kubelet';
import type { Snapshot } from '../../node/snapshot';
import { kubeletsOverTime } from '../../settings/drift/next-kubelet';
import { stopping } from '../rule';
import { isYetToCome } from './credentials';

/** What stops the kubelet now is not told again of the config that kubeadm will write. */
export function kubeletFindings(snapshot: Snapshot): RuleFinding[] {
  const findings = kubeletsOverTime(snapshot).flatMap((kubelet) =>
    Object.entries(FLAGS[KUBELET]).flatMap(([flag, facts = {}]) =>
      findingsOn(snapshot, kubelet, flag, facts),
    ),
  );
  return uniqBy(findings, ({ remedy }) => remedy);
}

function findingsOn(snapshot: Snapshot, kubelet: Kubelet, flag: string, facts: FlagFacts): RuleFinding[] {
  const { path: use, field, needs = [] } = facts;
  const setting = use ? pathSettingOf(kubelet, flag, field) : undefined;
  if (!use || !setting) return [];
  const { value: path } = setting;
  const label = flagOf(kubelet, flag) ? `--${flag}` : `\`${field ?? ''}\``;
  const finding = (cause: string, remedy: string): RuleFinding[] => [
    {
      // A runtime may be restarting.
      ...(use.kind === 'socket' ? { severity: 'warning' } : stopping(kubelet)),
      message: `${kubelet.subject} cannot ${use.access === 'read' ? 'open' : 'write to'} ${path}: ${cause}`,
      location: locationIn(kubelet, setting),
      remedy,
    },
  ];
  const correct = `Provide ${path}, or correct ${label}.`;
  const { entry, state, isWritable, reason = '' } = probe(snapshot.host, path);
  if (use.access === 'write')
    return isWritable && state !== 'dangling'
      ? []
      : finding(reason, `Point ${label} to a writable directory.`);
  // Only a running host has its sockets, and what lies in /run.
  const isLasting = use.kind !== 'socket' && !isWithin(probe(snapshot.host, path).resolved, '/run');
  const isDue =
    isLasting ||
    (use.kind === 'socket'
      ? snapshot.host.kind === 'live' && !kubelet.isGenerated
      : snapshot.node?.isRunning);
  if (!entry)
    return isDue && !isYetToCome(snapshot, kubelet, path)
      ? finding('the host does not have it', correct)
      : [];
  if ((entry.kind === 'directory') !== (use.kind === 'directory') && use.kind !== 'any')
    return finding(`it is ${entry.kind === 'directory' ? 'a' : 'no'} directory`, correct);
  return needs
    .filter((other) => !pathSettingOf(kubelet, other, FLAGS[KUBELET][other]?.field))
    .flatMap((other) =>
      finding(
        `it is given without \`${FLAGS[KUBELET][other]?.field ?? other}\``,
        `Set that too, or remove ${label}.`,
      ),
    );
}
