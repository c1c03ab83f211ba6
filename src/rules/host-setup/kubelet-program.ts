// The kubelet on disk, which the next restart puts in place of the one that runs.
import type { RuleFinding } from '../../finding';
import { whereIs } from '../../formats/located';
import { has } from '../../host/view';
import { KUBELET_UNIT } from '../../kubeadm/paths';
import { skewOf } from '../../kubeadm/skew';
import { isLeftToKubeadm, programOf } from '../../node/kubelet';
import {
  clusterRelease,
  kubeletOnDisk,
  kubeletSpan,
  runningRelease,
  whyNoVersion,
} from '../../node/releases';
import type { Snapshot } from '../../node/snapshot';

const FIRST_WITHOUT_PAUSE_FLAG = 35;

export function kubeletProgramFindings(snapshot: Snapshot): RuleFinding[] {
  const { host, node } = snapshot;
  const kubelet = node?.kubelet;
  if (!kubelet?.isConfigured) return [];
  const { execStart } = kubelet.service;
  const program = programOf(kubelet);
  // An image may get its programs at boot. Without a unit, the path is only our guess.
  if (
    node?.isRunning &&
    program?.startsWith('/') &&
    execStart.field.document.source.name !== KUBELET_UNIT &&
    !has(host, program)
  )
    return [
      {
        severity: 'at-risk',
        message: `the kubelet will not start again: the host has no ${program}`,
        location: whereIs(execStart),
        remedy: 'Install it, or correct the path.',
      },
    ];

  const [onDisk, { running }] = [kubeletOnDisk(snapshot), kubeletSpan(snapshot)];
  if (onDisk === undefined || onDisk === running) return [];
  const server = runningRelease(snapshot) ?? clusterRelease(snapshot);
  const skew = server === undefined ? undefined : skewOf(onDisk, server, false);
  const flag = kubelet.args.find(
    ({ name, field }) => onDisk >= FIRST_WITHOUT_PAUSE_FLAG && isLeftToKubeadm(name, field, running),
  );
  if (!skew && !flag) return [];
  const isAhead = onDisk > (server ?? 0) || flag !== undefined;
  return [
    {
      severity: 'at-risk',
      message: flag
        ? `the kubelet on disk is 1.${onDisk}, and will not start with --${flag.name}`
        : `the kubelet on disk is 1.${onDisk}, which a control plane of 1.${server ?? 0} does not support`,
      detail: 'A reboot or a restart starts it.',
      location: whereIs(flag ?? execStart),
      remedy: isAhead
        ? `Upgrade this node to 1.${onDisk} with kubeadm before then${flag ? ', which removes the flag' : ''}. Or install the old kubelet again.`
        : "Install the kubelet of the control plane's release.",
    },
  ];
}

export function whyProgramUnchecked(snapshot: Snapshot): string | undefined {
  if (!snapshot.node?.isRunning || kubeletOnDisk(snapshot) !== undefined) return undefined;
  return `the kubelet on disk (${whyNoVersion(snapshot)})`;
}
