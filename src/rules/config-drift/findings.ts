import { groups } from 'd3-array';
import type { ChangingSetting, RuleFinding } from '../../finding';
import { whereIs } from '../../formats/located';
import type { ComponentName } from '../../kubeadm/components';
import { documentOf } from '../../node/component';
import type { Snapshot } from '../../node/snapshot';
import { addOnDrifts } from '../../settings/add-ons';
import { describe } from '../../settings/describe';
import type { Drift } from '../../settings/drift';
import type { DriftedSetting } from '../../settings/drift/compare';
import { hiddenSettings } from '../../settings/drift/hidden';
import { lossesBetween } from '../../settings/effects';
import type { Loss } from '../../settings/effects';
import { controlPlanesOf } from '../../settings/effects/control-planes';
import { whyNeverStored } from '../../settings/persist/rejected';
import type { Setting } from '../../settings/setting';
import { isOwnPatchFile } from '../../settings/write/own-patches';
import { counted } from '../../words';

const NOTES = { edit: '', pending: ' (pending)', conflict: ' (conflict)' };

const SHARE =
  'Once every control plane has these settings, `kubeadm-patcher adopt` moves those that it can into the stored configuration.';

export function driftFinding(
  snapshot: Snapshot,
  { name: component, actual, settings: drifted }: Drift,
): RuleFinding | undefined {
  const { running, next } = controlPlanesOf(snapshot);
  const losses = drifted.length > 0 ? lossesBetween(running, next) : [];
  const settings = drifted
    .map((each) => changeOf(each, consequenceOf(component, each, losses)))
    .sort((a, b) => Number(!a.consequence) - Number(!b.consequence));
  const [first] = settings;
  if (!first) return undefined;
  const isLoss = settings.some(({ kind, consequence }) => kind !== 'pending' || consequence);
  const { subject } = actual;
  const count = counted(settings.length, 'setting');
  return {
    severity: isLoss ? 'at-risk' : 'warning',
    message: isLoss
      ? `the next upgrade will change ${count} of ${subject}`
      : drifted.some(({ isFormer }) => isFormer)
        ? `${subject} is behind the stored configuration in ${count}`
        : `${subject} lacks ${count} that the next upgrade will bring`,
    detail: settings.map(lineFor).join('\n'),
    location: {
      file: documentOf(actual).document.source.name,
      ...(first.line !== null && { line: first.line }),
    },
    remedy: remedyFor(snapshot, component, drifted),
    component,
    settings,
  };
}

function consequenceOf(
  component: ComponentName,
  { name }: DriftedSetting,
  losses: readonly Loss[],
): string | undefined {
  return losses.find((loss) => loss.component === component && loss.settings.includes(name))?.effect
    .consequence;
}

function changeOf(
  { name, drift, actual, after }: DriftedSetting,
  consequence: string | undefined,
): ChangingSetting {
  return {
    name,
    kind: drift,
    line: whereIs(actual)?.line ?? null,
    now: describe(actual) ?? null,
    after: describe(after) ?? null,
    ...(consequence !== undefined && { consequence }),
  };
}

export function changeInWords({ name, kind, now, after }: ChangingSetting): string {
  return `${name}: ${now ?? 'not set'} -> ${after ?? 'not set'}${NOTES[kind]}`;
}

function lineFor(setting: ChangingSetting): string {
  const { line, consequence } = setting;
  const place = (line === null ? '' : `line ${line}`).padEnd(8);
  const change = `${place}  ${changeInWords(setting)}`;
  return consequence === undefined ? change : `${change}\n${' '.repeat(place.length + 4)}${consequence}`;
}

function remedyFor(
  { cluster }: Snapshot,
  component: ComponentName,
  settings: readonly DriftedSetting[],
): string {
  const has = (kind: ChangingSetting['kind']): boolean => settings.some((each) => each.drift === kind);
  const command = (name: string): string =>
    `${cluster?.config?.inputs ? '' : 'With the same options, '}\`kubeadm-patcher ${name} ${component}\``;
  return [
    settings.some((each) => each.drift !== 'pending' && whyNeverStored(component, each) === undefined) &&
      `${command('adopt')} stores the node's values.`,
    ...settings.map((each) => {
      const reason = whyNeverStored(component, each);
      return reason && `\`${each.name}\` cannot be stored: ${reason}.`;
    }),
    has('conflict') && `${command('apply')} writes the stored value instead.`,
    has('pending') &&
      `${command('apply')} brings what is pending in the configuration or a patch to this node.`,
    settings.some(({ isFormer }) => isFormer) &&
      'This node has what used to be stored. To keep that instead, `set` it again.',
  ]
    .filter(Boolean)
    .join('\n');
}

export function hiddenFindings({ name: component, inputs }: Drift): RuleFinding[] {
  return groups(hiddenSettings(component, inputs), ({ patch }) => patch).map(([patch, hidden]) => ({
    severity: 'warning',
    message: `a patch overrides ${counted(hidden.length, 'stored setting')} of ${component} on this node`,
    detail: hidden
      .map(
        ({ name, generated, actual }) =>
          `${name}: ${describe(actual && effectiveOf(actual)) ?? 'not set'}, and not the stored ${describe(generated) ?? ''}`,
      )
      .join('\n'),
    location: { file: patch },
    remedy: isOwnPatchFile(patch)
      ? `To take the stored value, run \`kubeadm-patcher set ${component} NAME=VALUE\` with it on this node.`
      : `To take the stored value, remove it from the patch, and run \`kubeadm-patcher apply ${component}\`.`,
  }));
}

/** A patch adds its use of a flag after the stored one. */
function effectiveOf(setting: Setting): Setting {
  return setting.kind === 'flag' ? { ...setting, value: setting.meaning ?? null } : setting;
}

interface PatchedSetting {
  component: string;
  name: string;
  consequence: string | undefined;
}

export function patchesFinding(snapshot: Snapshot, drifts: readonly Drift[]): RuleFinding | undefined {
  const { node, version } = snapshot;
  const ofAddOns = addOnDrifts(snapshot).drifts.flatMap(({ addOn, patched }): PatchedSetting[] =>
    patched.map((name) => ({ component: addOn.name, name, consequence: undefined })),
  );
  if (!node?.patches || (ofAddOns.length === 0 && drifts.every(({ patched }) => patched.length === 0)))
    return undefined;
  const { running, shared } = controlPlanesOf(snapshot);
  const losses = lossesBetween(running, shared);
  const ofNode = drifts.flatMap(({ name: component, patched }) =>
    patched.map((each) => ({
      component,
      name: each.name,
      consequence: consequenceOf(component, each, losses),
    })),
  );
  const settings = [...ofNode, ...ofAddOns];
  const isLoss = settings.some(({ consequence }) => consequence);
  const { directory } = node.patches;
  const target =
    version?.source === 'kubeadm' || version?.source === '--kubernetes-version' ? version.text : 'VERSION';
  return {
    severity: isLoss ? 'at-risk' : 'warning',
    message: `this node has ${counted(settings.length, 'setting')} from patches, which kubeadm does not remember`,
    detail: groups(
      settings,
      ({ component }) => component,
      ({ consequence }) => consequence,
    )
      .flatMap(([component, parts]) =>
        parts.map(
          ([consequence, same]) =>
            `${component}: ${same.map(({ name }) => name).join(', ')}${consequence ? `. Without it: ${consequence}` : ''}`,
        ),
      )
      .join('\n'),
    location: { file: directory },
    remedy: `Upgrade with \`kubeadm-patcher upgrade\`, which passes them on.\nOr run \`kubeadm upgrade apply ${target} --patches ${directory}\`, or \`kubeadm upgrade node --patches ${directory}\`.${isLoss ? `\n${SHARE}` : ''}`,
  };
}
