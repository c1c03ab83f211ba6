import type { RuleFinding } from '../../finding';
import { locationIn, settingOf, switchOf } from '../../node/kubelet';
import { kubeletSpan, reaches } from '../../node/releases';
import type { Snapshot } from '../../node/snapshot';
import { sysctlOf, sysctlsAtBoot } from '../../node/sysctls';
import { stopping } from '../rule';
import { nowOrNext } from './over-time';

const OPTION = ['protect-kernel-defaults', 'protectKernelDefaults'] as const;

/** What the kubelet sets; or, with `protectKernelDefaults`, insists on. */
const SYSCTLS: [name: string, needed: string, usual: string][] = [
  ['vm.overcommit_memory', '1', '0'],
  ['vm.panic_on_oom', '0', '0'],
  ['kernel.panic', '10', '0'],
  ['kernel.panic_on_oops', '1', '0'],
  ['kernel.keys.root_maxkeys', '1000000', '1000000'],
  ['kernel.keys.root_maxbytes', '25000000', '25000000'],
];

export function sysctlFindings(snapshot: Snapshot): RuleFinding[] {
  const { host, node } = snapshot;
  return nowOrNext(snapshot, (kubelet) => {
    if (switchOf(kubelet, ...OPTION) !== true) return [];
    const atBoot = sysctlsAtBoot(host);
    const wrongNow = SYSCTLS.filter(
      ([name, needed]) => node?.isRunning && (sysctlOf(host, name) ?? needed) !== needed,
    );
    const wrong = SYSCTLS.filter(
      (each) => wrongNow.includes(each) || (atBoot.get(each[0]) ?? each[2]) !== each[1],
    );
    if (wrong.length === 0) return [];
    const isNow = wrongNow.length > 0;
    const when = !isNow
      ? 'will not start after a reboot'
      : `${kubelet.isGenerated ? 'will' : 'does'} not start`;
    return [
      {
        severity: isNow ? stopping(kubelet).severity : 'at-risk',
        message: `${kubelet.subject} ${when}: \`protectKernelDefaults\` keeps it from setting the sysctls that it needs`,
        location: locationIn(kubelet, settingOf(kubelet, ...OPTION)),
        remedy: [
          'Put these into /etc/sysctl.d/zz-kubelet.conf, and run `sysctl --system`:',
          ...wrong.map(([name, needed]) => `  ${name} = ${needed}`),
        ].join('\n'),
      },
    ];
  });
}

export function kernelFindings(snapshot: Snapshot): RuleFinding[] {
  const isDue = snapshot.node?.isRunning && reaches(kubeletSpan(snapshot), 35);
  const kernel = isDue ? sysctlOf(snapshot.host, 'kernel.osrelease') : undefined;
  if (kernel === undefined || !/^([2-4]\.|5\.(?!(4|10|15)\b))/.test(kernel)) return [];
  return [
    {
      severity: 'warning',
      message: `kubeadm 1.35 does not list the kernel ${kernel} as supported`,
      remedy:
        "It lists 5.4, 5.10, 5.15, and 6 and later, and only warns. A distribution's own long-term kernel may do.",
      due: { release: 35, setting: 'kernel' },
    },
  ];
}
