// What the programs themselves say of the pods that have yet to run.
import { uniqBy } from 'es-toolkit';
import type { Rehearsals } from '../../change/rehearsal';
import { unprovedPods } from '../../change/rehearsal/candidates';
import { rehearseUpgrade } from '../../change/rehearsal/upgrade';
import type { Finding } from '../../finding';
import { CONTROL_PLANE } from '../../kubeadm/components';
import { configIn } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';

export async function rehearseNode(rehearsals: Rehearsals, now: Snapshot): Promise<Finding[]> {
  if (rehearsals.isOff) return [];
  const unproved = now.host.kind === 'live' ? await unprovedPods(now, rehearsals) : [];
  const present = await rehearsals.refusals(unproved, now);
  const inputs = configIn(now)?.inputs;
  const running = now.pods.find(({ version }) => version)?.version;
  const next = inputs?.kubeadm.version?.replace(/^v/, '');
  // `1.34` is no other release than v1.34.3.
  if (!inputs || !running || !next || `${running.text}.`.replace(/^v/, '').startsWith(`${next}.`))
    return present;
  const patches = now.node?.patches?.all ?? inputs.patches;
  const coming = await rehearseUpgrade(rehearsals, now, {
    inputs: { ...inputs, patches },
    pods: CONTROL_PLANE,
  });
  // What stops a program now most likely stops the next one too.
  return uniqBy([...present, ...coming], ({ component }) => component);
}

/** A program names only its first fault, and not always where that is. */
function isSameFault(finding: Finding, { rule, component, location }: Finding): boolean {
  if (finding.rule === rule) return finding.component === component;
  return (
    location !== undefined &&
    finding.location?.file === location.file &&
    (location.line === undefined || finding.location.line === location.line)
  );
}

/** One fault gets one finding: a rule's, which may have a fix; or else the rehearsal's, which quotes all of it. */
export function withRefusals(findings: readonly Finding[], refusals: readonly Finding[]): Finding[] {
  const serious = findings.filter(({ severity }) => severity === 'error' || severity === 'at-risk');
  const isKnown = (refusal: Finding): boolean =>
    serious.some(
      (each) =>
        each.rule !== 'health' &&
        (each.severity === refusal.severity || each.severity === 'error') &&
        isSameFault(each, refusal),
    );
  const added = refusals.filter((refusal) => !isKnown(refusal));
  const isExplained = ({ rule, component }: Finding): boolean =>
    rule === 'health' && added.some((each) => each.severity === 'error' && each.component === component);
  return [...added, ...findings.filter((finding) => !isExplained(finding))];
}
