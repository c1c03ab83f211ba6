import type { RuleFinding } from '../../finding';
import { cgroupVersionOf } from '../../host/view';
import { locationIn, settingOf, switchOf } from '../../node/kubelet';
import { firstFrom, kubeletSpan } from '../../node/releases';
import type { Snapshot } from '../../node/snapshot';
import { kubeletsOverTime } from '../../settings/drift/next-kubelet';
import { nowOrNext } from './over-time';

const FIRST_FAILING = 35;
const OPTION = ['fail-cgroupv1', 'failCgroupV1'] as const;

const REMEDY = [
  "Boot with cgroup v2: put systemd.unified_cgroup_hierarchy=1 on the kernel's command line.",
  'To stay on v1, run `kubeadm-patcher set kubelet failCgroupV1=false --cluster-wide --restart` first.',
  'Once the new kubelet is installed, kubeadm then needs --ignore-preflight-errors=SystemVerification.',
].join('\n');

export function cgroupVersionFindings(snapshot: Snapshot): RuleFinding[] {
  if (cgroupVersionOf(snapshot.host) !== 1) return [];
  const span = kubeletSpan(snapshot);
  const last = kubeletsOverTime(snapshot).at(-1);
  return nowOrNext(snapshot, (kubelet) => {
    const fails = switchOf(kubelet, ...OPTION);
    const release = fails === false ? undefined : firstFrom(span, fails ? 0 : FIRST_FAILING);
    const isNow = !kubelet.isGenerated && (fails === true || release === span.running);
    // kubeadm writes the config before a new kubelet starts.
    if (release === undefined || (!isNow && kubelet !== last)) return [];
    return [
      {
        severity: isNow ? 'error' : 'at-risk',
        message: `the kubelet${fails ? '' : ` 1.${release}`} ${isNow ? 'does' : 'will'} not start on this host, which has cgroup v1`,
        location: locationIn(kubelet, settingOf(kubelet, ...OPTION)),
        remedy: REMEDY,
        due: isNow ? undefined : { release, setting: 'cgroup v1' },
      },
    ];
  });
}

export function whyCgroupsUnchecked(snapshot: Snapshot): string | undefined {
  const matters = firstFrom(kubeletSpan(snapshot), FIRST_FAILING) !== undefined;
  return matters && !cgroupVersionOf(snapshot.host) ? 'the cgroup version (no mount shows it)' : undefined;
}
