// A look several releases ahead, as a plan: what has to change now, and then before each release.
import { groups } from 'd3-array';
import { severities } from '../../finding';
import type { Finding } from '../../finding';
import { kubeletSpan, runningRelease } from '../../node/releases';
import type { Snapshot } from '../../node/snapshot';
import { inWords } from '../../words';

export function looksSeveralAhead(snapshot: Snapshot): boolean {
  const from = runningRelease(snapshot) ?? kubeletSpan(snapshot).coming[0];
  return from !== undefined && (snapshot.version?.minor ?? 0) > from + 1;
}

/** One setting may stand in a manifest, the stored configuration and a patch. It gets one finding, which names them all. */
export function asUpgradePlan(findings: readonly Finding[], snapshot: Snapshot): Finding[] {
  const running = runningRelease(snapshot) ?? 0;
  // The kubelet may lag behind the control plane, and then its release is no step of the plan.
  const releaseOf = ({ due }: Finding): number => (due && due.release > running ? due.release : 0);
  const rankOf = ({ severity }: Finding): number => severities.indexOf(severity);
  const inOrder = findings.toSorted((a, b) => releaseOf(a) - releaseOf(b) || rankOf(a) - rankOf(b));
  return groups(inOrder, (finding) => finding.due?.setting ?? finding).flatMap(([, [first, ...others]]) => {
    if (!first) return [];
    const places = others.flatMap(({ location }) =>
      location ? [[location.file, location.line ?? []].flat().join(':')] : [],
    );
    const also = places.length > 0 && `It is also in ${inWords([...new Set(places)])}.`;
    return {
      ...first,
      detail: [first.detail, also].filter(Boolean).join('\n'),
      before: releaseOf(first) > 0 ? `1.${releaseOf(first)}` : undefined,
    };
  });
}
