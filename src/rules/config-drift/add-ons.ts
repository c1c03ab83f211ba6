import { groups } from 'd3-array';
import type { ChangingSetting, RuleFinding } from '../../finding';
import { runningRelease } from '../../node/releases';
import type { Snapshot } from '../../node/snapshot';
import { addOnDrifts } from '../../settings/add-ons';
import type { AddOnDrift } from '../../settings/add-ons';
import { whyNotDisabled } from '../../settings/add-ons/persist';
import { counted } from '../../words';
import { changeInWords } from './findings';

export function addOnFindings(snapshot: Snapshot): RuleFinding[] {
  return addOnDrifts(snapshot).drifts.flatMap((drift) =>
    drift.returnsIn === undefined
      ? editFindings(snapshot, drift)
      : [returnFinding(snapshot, drift, drift.returnsIn)],
  );
}

function returnFinding(snapshot: Snapshot, drift: AddOnDrift, release: number): RuleFinding {
  const { name, subject, workload, section } = drift.addOn;
  const obstacle = whyNotDisabled(drift);
  const isLater = release > (runningRelease(snapshot) ?? 0) + 1;
  return {
    severity: 'at-risk',
    message: `the ${isLater ? `upgrade to 1.${release}` : 'next upgrade'} will install ${subject} again, which this cluster does not have`,
    location: { file: workload },
    remedy: obstacle
      ? `${obstacle}. Then run \`kubeadm-patcher adopt ${name}\`.`
      : `\`kubeadm-patcher adopt ${name}\` keeps it away. To have it back, run \`kubeadm upgrade node phase addon ${name}\`.`,
    component: name,
    settings: [{ name: `${section}.disabled`, kind: 'edit', line: null, now: 'true', after: null }],
    due: isLater ? { release, setting: workload } : undefined,
  };
}

function editFindings({ node }: Snapshot, { addOn, settings: drifted }: AddOnDrift): RuleFinding[] {
  if (drifted.length === 0) return [];
  const { subject, workload, section } = addOn;
  const settings = drifted.map(({ name, kind, now = null, after = null }): ChangingSetting => ({
    name,
    kind,
    line: null,
    now,
    after,
  }));
  const edits = drifted.filter(({ kind }) => kind !== 'pending');
  const lost = edits.filter(({ whyLost }) => whyLost !== undefined);
  const directory = node?.patches?.directory ?? '';
  const count = counted(settings.length, 'setting');
  const remedy = [
    edits.length > lost.length &&
      `\`kubeadm-patcher adopt ${addOn.name}\` stores the cluster's values in a patch. Run it on each control plane.`,
    edits.some(({ kind }) => kind === 'conflict') &&
      `\`kubeadm upgrade node phase addon ${addOn.name} --patches ${directory}\` writes the patch's value instead.`,
    ...groups(lost, ({ whyLost = '' }) => whyLost).map(
      ([reason, all]) =>
        `${all.length === settings.length ? 'That' : all.map(({ name }) => `\`${name}\``).join(', ')} cannot be kept: ${reason}.`,
    ),
    lost.length > 0 &&
      `Make such an edit again after the upgrade, or set \`${section}.disabled: true\` in kubeadm-config and upgrade ${subject} yourself.`,
    edits.length < settings.length && `What is pending is in your patch in ${directory}.`,
  ];
  return [
    {
      severity: edits.some(({ isMinor }) => !isMinor) ? 'at-risk' : 'warning',
      message:
        edits.length > 0
          ? `the next upgrade will change ${count} of ${subject}`
          : `${subject} lacks ${count} that the next upgrade will bring`,
      detail: settings.map(changeInWords).join('\n'),
      location: { file: workload },
      remedy: remedy.filter(Boolean).join('\n'),
      component: addOn.name,
      settings,
    },
  ];
}
