// etcd's own version, against what an upgrade does with it.
import { unlessFailed } from '../../errors';
import type { RuleFinding } from '../../finding';
import { child, textOf } from '../../formats/field';
import { whereIs } from '../../formats/located';
import { entryOf, verdictOf } from '../../kubeadm/accepted';
import { ETCD } from '../../kubeadm/components';
import { generateFlags } from '../../kubeadm/generate';
import { byRelease } from '../../kubeadm/inputs';
import type { KubeadmInputs } from '../../kubeadm/inputs';
import { flagOf, imageOf } from '../../node/component';
import type { KubeadmConfig } from '../../node/config';
import { generate } from '../../node/generate';
import { etcdReleaseOf } from '../../node/pods/release';
import { runningRelease, stepsBetween } from '../../node/releases';
import type { Snapshot } from '../../node/snapshot';
import { inWords } from '../../words';
import { upgradeTo } from './releases';
import type { Reading } from './releases';

/** By the release that comes next: the patch release that etcd advises every member to have first. */
const ADVISED: Record<number, { patch: number; risk: string } | undefined> = {
  6: { patch: 32, risk: 'Before 3.5.26, a member that was once removed can come back and stop the cluster.' },
  7: { patch: 11, risk: 'No failure from an earlier one is known.' },
};

export function patchReleaseFindings(snapshot: Snapshot, reading: Reading): RuleFinding[] {
  const { name, component, running = NaN, coming } = reading;
  const advised = name === ETCD && coming.includes(running + 1) ? ADVISED[running + 1] : undefined;
  const patch = Number(/:v?3\.\d+\.(\d+)/.exec(imageOf(component))?.[1]);
  if (!advised || !(patch < advised.patch)) return [];
  const [least, release] = [`3.${running}.${advised.patch}`, upgradeTo(snapshot, reading, running + 1)];
  return [
    {
      severity: 'warning',
      message: `etcd advises ${least} or later before the step to 3.${running + 1}, and this member has 3.${running}.${patch}`,
      detail: `kubeadm does not check that. ${advised.risk}`,
      location: whereIs({ field: child(component.field, 'image') }),
      remedy: `Take a snapshot. To follow the advice, first put ${least} into this manifest's image, one member at a time.`,
      due: release === undefined ? undefined : { release, setting: 'etcd image' },
    },
  ];
}

/** From 1.36, kubeadm writes the flags of etcd 3.6 whatever `imageTag` says. */
export function pinnedTagFindings(snapshot: Snapshot, { inputs, version }: KubeadmConfig): RuleFinding[] {
  const field = inputs && child(inputs.cluster.field, 'etcd', 'local', 'imageTag');
  const pinned = field && etcdReleaseOf(textOf(field));
  if (!inputs || pinned === undefined || !version) return [];
  const steps = stepsBetween(snapshot.node && runningRelease(snapshot), version.minor);
  const [first] = (steps.length > 0 ? steps : [version.minor])
    .map((release) => ({ release, flags: rejectedFlags(byRelease(inputs, release), pinned) }))
    .filter(({ flags }) => flags.length > 0);
  if (!first) return [];
  return [
    {
      severity: 'at-risk',
      message: `etcd 3.${pinned} will not start with ${inWords(first.flags)}, which kubeadm 1.${first.release} gives it`,
      detail: '`imageTag` holds etcd at that release.',
      location: whereIs({ field }),
      remedy: `Remove \`imageTag\`, or name a release that has these flags, before the upgrade to 1.${first.release}. etcd moves one minor release at a time.`,
      due: { release: first.release, setting: 'etcd imageTag' },
    },
  ];
}

/** Of kubeadm's own, those that no patch takes away. */
function rejectedFlags(inputs: KubeadmInputs, release: number): string[] {
  return generateFlags(ETCD, inputs)
    .filter(
      ({ isBuiltIn, name }) => isBuiltIn && verdictOf(entryOf('flag', ETCD, name), release) !== 'accepted',
    )
    .filter(({ name }) => unlessFailed(() => flagOf(generate(ETCD, inputs), name)))
    .map(({ name }) => `--${name}`);
}
