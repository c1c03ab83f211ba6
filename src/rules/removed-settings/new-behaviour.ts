// What a coming release does differently with the same settings. None of it stops a component.
import { textAt } from '../../data';
import { unlessFailed } from '../../errors';
import type { RuleFinding } from '../../finding';
import { whereIs } from '../../formats/located';
import type { Located } from '../../formats/located';
import { bytesOf } from '../../host/view';
import { API_SERVER, KUBELET } from '../../kubeadm/components';
import { flagOf } from '../../node/component';
import { gateStatesOf } from '../../node/gates';
import { settingOf } from '../../node/kubelet';
import { containerAmong } from '../../node/pods/pod';
import { kubeletSpan, reaches, runningRelease, stepsBetween, targetOf } from '../../node/releases';
import type { Snapshot } from '../../node/snapshot';
import { layersOf } from './releases';

interface Change {
  release: number;
  /** Whose upgrade brings it. */
  program: 'control plane' | 'kubelet';
  /** Completes "from 1.36, ". */
  effect: string;
  remedy: string;
  /** Whether it concerns this node; or the setting by which it does. */
  concerns: (snapshot: Snapshot) => Located | boolean | undefined;
}

function auditFlag({ pods }: Snapshot, name: string): Located | undefined {
  const apiServer = containerAmong(pods, API_SERVER);
  const isLogged = apiServer && !['', '-'].includes(flagOf(apiServer, 'audit-log-path')?.value ?? '');
  return isLogged ? flagOf(apiServer, `audit-log-${name}`) : undefined;
}

const having = (setting: Located | undefined, value: string): Located | undefined =>
  setting?.value === value ? setting : undefined;

const CHANGES: Change[] = [
  {
    release: 35,
    program: 'control plane',
    effect: "kube-proxy's ipvs mode is deprecated",
    remedy: 'It still works in 1.37. Plan a move to `mode: nftables` in the ConfigMap kube-proxy.',
    concerns: ({ cluster }) =>
      /^mode: *["']?ipvs\b/m.test(
        textAt(cluster?.addOns, 'configmap/kube-proxy', 'data', 'config.conf') ?? '',
      ),
  },
  {
    release: 36,
    program: 'control plane',
    effect: 'the API server deletes audit logs after 366 days, and all but the last 100 files',
    remedy:
      'To keep them all: `kubeadm-patcher set kube-apiserver audit-log-maxage=0 audit-log-maxbackup=0`.',
    concerns: (snapshot) =>
      !(auditFlag(snapshot, 'maxage') && auditFlag(snapshot, 'maxbackup')) && auditFlag(snapshot, 'path'),
  },
  {
    release: 36,
    program: 'control plane',
    effect: '--audit-log-maxsize=0 means that the audit log is never rotated',
    remedy: 'To rotate it as now: `kubeadm-patcher set kube-apiserver audit-log-maxsize=100`.',
    concerns: (snapshot) => having(auditFlag(snapshot, 'maxsize'), '0'),
  },
  {
    release: 37,
    program: 'kubelet',
    effect: '`eventRecordQPS: 0` means that the kubelet sends events without limit',
    remedy: 'To keep a limit: `kubeadm-patcher set kubelet eventRecordQPS=50 --restart`.',
    concerns: ({ node }) =>
      node?.kubelet && having(settingOf(node.kubelet, 'event-qps', 'eventRecordQPS'), '0'),
  },
  {
    release: 37,
    program: 'kubelet',
    effect: 'SELinuxMount is on, so pods with different SELinux labels can no longer share a volume',
    remedy: 'Give such pods `seLinuxChangePolicy: Recursive`, or set the gate SELinuxMount=false.',
    concerns: ({ host, node }) =>
      node?.kubelet !== undefined &&
      !gateStatesOf(KUBELET, layersOf(node.kubelet)).has('SELinuxMount') &&
      /^SELINUX=["']?enforcing/im.test(
        unlessFailed(() => bytesOf(host, '/etc/selinux/config'))?.toString() ?? '',
      ),
  },
];

export function newBehaviourFindings(snapshot: Snapshot): RuleFinding[] {
  if (!snapshot.node) return [];
  const running = runningRelease(snapshot);
  const spans = {
    'control plane': { running, present: running, coming: stepsBetween(running, targetOf(snapshot)) },
    kubelet: kubeletSpan(snapshot),
  };
  return CHANGES.flatMap(({ release, program, effect, remedy, concerns }) => {
    const setting = reaches(spans[program], release) && concerns(snapshot);
    if (!setting) return [];
    return {
      severity: 'warning',
      message: `from 1.${release}, ${effect}`,
      location: setting === true ? undefined : whereIs(setting),
      remedy,
      due: { release, setting: effect },
    } satisfies RuleFinding;
  });
}
