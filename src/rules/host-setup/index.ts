import { attempt, PatcherError } from '../../errors';
import { findingFrom } from '../../finding';
import type { RuleFinding } from '../../finding';
import type { Snapshot } from '../../node/snapshot';
import type { Rule } from '../rule';
import { addressFindings } from './addresses';
import { bootFindings, whyBootUnchecked } from './boot';
import { cgroupVersionFindings, whyCgroupsUnchecked } from './cgroups';
import { kernelFindings, sysctlFindings } from './kernel';
import { kubeVipFindings } from './kube-vip';
import { kubeletProgramFindings, whyProgramUnchecked } from './kubelet-program';
import { runtimeConfigFindings, runtimeVersionFindings, whyRuntimeUnchecked } from './runtime';
import { swapFindings } from './swap';

const CHECKS: ((snapshot: Snapshot) => RuleFinding[])[] = [
  addressFindings,
  cgroupVersionFindings,
  runtimeConfigFindings,
  runtimeVersionFindings,
  swapFindings,
  sysctlFindings,
  bootFindings,
  kubeletProgramFindings,
  kernelFindings,
  kubeVipFindings,
];

export const hostSetup: Rule = {
  name: 'host-setup',
  summary: 'The host still suits its kubelet and its pods after the next reboot and the next upgrade.',
  why: 'kubeadm checks the host at `init`, and hardly at all before an upgrade. A kubelet that runs has passed its own checks long ago. Swap in fstab, cgroup v1, a new package or a lost address shows only at its next start.',
  fix: 'Nothing is changed. Each finding says what to change on the host.',
  options: [],
  isAdvisory: true,
  check: (snapshot) =>
    (snapshot.node ? CHECKS : []).flatMap((check) => {
      // One file that cannot be read must not hide the other checks.
      const findings = attempt(() => check(snapshot));
      return findings instanceof PatcherError ? [findingFrom(hostSetup.name, findings)] : findings;
    }),
  coverage: (snapshot) => {
    const { node } = snapshot;
    if (!node?.kubelet?.isConfigured) return {};
    // That goes without saying of an image.
    const notRelevant = node.isRunning
      ? []
      : ["the host's addresses, its active swap and its programs' versions (it is not running)"];
    const gaps = [whyProgramUnchecked, whyRuntimeUnchecked, whyCgroupsUnchecked, whyBootUnchecked].flatMap(
      (why) => why(snapshot) ?? [],
    );
    return { notChecked: [...notRelevant, ...gaps], notRelevant };
  },
};
