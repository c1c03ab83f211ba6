// The container runtime, against the kubelet that has to work with it.
import { unlessFailed } from '../../errors';
import type { RuleFinding } from '../../finding';
import type { Field } from '../../formats/document';
import { whereIs } from '../../formats/located';
import { settingOf } from '../../node/kubelet';
import type { Kubelet } from '../../node/kubelet';
import { firstFrom, kubeletSpan, whyNoVersion } from '../../node/releases';
import { isAtLeast, runtimeOf } from '../../node/runtimes';
import type { Runtime } from '../../node/runtimes';
import type { Snapshot } from '../../node/snapshot';
import { stopping } from '../rule';
import { nowOrNext } from './over-time';

/** From here the kubelet takes the runtime's driver, if that tells it. */
const FIRST_ASKING = 31;

interface Need {
  release: number;
  least: Record<Runtime['name'], string>;
  reason: string;
}

const NEEDS: Need[] = [
  { release: 26, least: { containerd: '1.6', 'CRI-O': '1.20' }, reason: 'the CRI API v1' },
  { release: 38, least: { containerd: '2.0', 'CRI-O': '1.28' }, reason: "CRI's RuntimeConfig" },
];

/** By containerd's own table: the first version of each line that it supports with a release. Later lines count too. */
const LISTED: Record<number, string[] | undefined> = { 35: ['1.7.28', '2.1.5', '2.2'], 36: ['2.2'] };

export function runtimeConfigFindings(snapshot: Snapshot): RuleFinding[] {
  return nowOrNext(snapshot, (kubelet) => {
    const { name, driver, tellsDriver, disabledAt } = runtimeOf(snapshot) ?? {};
    if (disabledAt) return [disabledFinding(kubelet, disabledAt)];
    const own = settingOf(kubelet, 'cgroup-driver', 'cgroupDriver')?.value || 'cgroupfs';
    // kubeadm 1.21 makes systemd the default only for a new cluster.
    const isGuess = kubelet.isGenerated && snapshot.version?.minor === 21;
    const asks = (kubeletSpan(snapshot).running ?? kubelet.release ?? 0) >= FIRST_ASKING;
    if (!name || !driver || isGuess || driver.value === own || (asks && tellsDriver)) return [];
    const isKnown = !asks || tellsDriver === false;
    const table =
      name === 'containerd'
        ? "`SystemdCgroup = true` in the runtime's options"
        : '`cgroup_manager = "systemd"`';
    return [
      {
        // With the other pair, pods start, and are restarted again and again.
        severity: own === 'cgroupfs' && isKnown ? stopping(kubelet).severity : 'at-risk',
        message: `${kubelet.subject} has the cgroup driver ${own}, and ${name} has ${driver.value}`,
        detail: isKnown
          ? undefined
          : `The version of ${name} is not known. A new one tells the kubelet its driver.`,
        location: whereIs(driver),
        remedy:
          own === 'systemd'
            ? `Drain the node, set ${table}, and reboot.`
            : 'Drain the node, run `kubeadm-patcher set kubelet cgroupDriver=systemd --restart`, and reboot.',
      },
    ];
  });
}

function disabledFinding(kubelet: Kubelet, field: Field): RuleFinding {
  return {
    severity: stopping(kubelet).severity,
    message: `${kubelet.subject} cannot use containerd, whose CRI plugin is turned off`,
    location: whereIs({ field }),
    remedy: 'Take it out of `disabled_plugins`, and restart containerd.',
  };
}

export function runtimeVersionFindings(snapshot: Snapshot): RuleFinding[] {
  const { name, version } = runtimeOf(snapshot) ?? {};
  if (!name || !version) return [];
  const span = kubeletSpan(snapshot);
  const hard = NEEDS.flatMap(({ release: since, least, reason }): RuleFinding[] => {
    const release = firstFrom(span, since);
    if (release === undefined || isAtLeast(version, least[name])) return [];
    const isNow = release === span.running;
    return [
      {
        severity: isNow ? 'error' : 'at-risk',
        message: `the kubelet 1.${release} ${isNow ? 'does' : 'will'} not start with ${name} ${version}, which lacks ${reason}`,
        remedy: `Drain the node, and install ${name} ${least[name]} or later.`,
        due: isNow ? undefined : { release: since, setting: name },
      },
    ];
  });
  const unlisted = name === 'containerd' ? span.coming.find((each) => !isListed(version, each)) : undefined;
  if (hard.length > 0 || unlisted === undefined) return hard.slice(0, 1);
  return [
    {
      severity: 'warning',
      message: `containerd does not list its ${version} as supported with Kubernetes 1.${unlisted}`,
      remedy: `The kubelet still starts with it. Install containerd ${LISTED[unlisted]?.at(-1) ?? ''} or later when you can.`,
      due: { release: unlisted, setting: name },
    },
  ];
}

function isListed(version: string, release: number): boolean {
  const lineOf = (text: string): string => text.split('.', 2).join('.');
  const listed = LISTED[release];
  return (
    listed?.some(
      (least) => isAtLeast(version, least) && (least === listed.at(-1) || lineOf(least) === lineOf(version)),
    ) ?? true
  );
}

export function whyRuntimeUnchecked(snapshot: Snapshot): string | undefined {
  const runtime = unlessFailed(() => runtimeOf(snapshot));
  if (!runtime?.driver)
    return 'the container runtime (no config of containerd with runc, or of CRI-O, was found)';
  return snapshot.node?.isRunning && !runtime.version
    ? `the version of ${runtime.name} (${whyNoVersion(snapshot)})`
    : undefined;
}
