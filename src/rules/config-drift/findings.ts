import type { ChangingSetting, RuleFinding } from '../../finding';
import { whyNeverStored } from '../../model/adoption/never-stored';
import { KUBELET } from '../../model/component';
import type { ComponentName } from '../../model/component';
import { describe } from '../../model/drift/describe';
import type { Drift, DriftedSetting } from '../../model/drift/drift';
import { whereIs } from '../../model/setting';
import { counted } from '../../model/snapshot';
import type { Snapshot } from '../../model/snapshot';

const NOTES = { edit: '', pending: ' (pending)', conflict: ' (conflict)' };

export function driftFinding(
  snapshot: Snapshot,
  { component, actual, settings: drifted }: Drift,
): RuleFinding | undefined {
  const settings = drifted.map(changeOf).sort((a, b) => Number(!a.consequence) - Number(!b.consequence));
  const [first] = settings;
  if (!first) return undefined;
  const isLoss = settings.some(({ kind, consequence }) => kind !== 'pending' || consequence);
  const subject = component === KUBELET ? 'the kubelet' : component;
  const count = counted(settings.length, 'setting');
  return {
    severity: isLoss ? 'at-risk' : 'warning',
    message: isLoss
      ? `the next upgrade will change ${count} of ${subject}`
      : `${subject} lacks ${count} that the next upgrade will bring`,
    detail: settings.map(lineFor).join('\n'),
    location: { file: actual.document.source.name, ...(first.line !== null && { line: first.line }) },
    remedy: remedyFor(snapshot, component, drifted),
    component,
    settings,
  };
}

function changeOf({ name, drift, actual, after, consequence }: DriftedSetting): ChangingSetting {
  return {
    name,
    kind: drift,
    line: whereIs(actual)?.line ?? null,
    now: describe(actual) ?? null,
    after: describe(after) ?? null,
    ...(consequence !== undefined && { consequence }),
  };
}

function lineFor({ name, kind, line, now, after, consequence }: ChangingSetting): string {
  const place = (line === null ? '' : `line ${line}`).padEnd(8);
  const change = `${place}  ${name}: ${now ?? 'not set'} -> ${after ?? 'not set'}${NOTES[kind]}`;
  return consequence === undefined ? change : `${change}\n${' '.repeat(place.length + 4)}${consequence}`;
}

function remedyFor(
  { cluster }: Snapshot,
  component: ComponentName,
  settings: readonly DriftedSetting[],
): string {
  const has = (kind: ChangingSetting['kind']): boolean => settings.some((each) => each.drift === kind);
  const command = (name: string): string =>
    `${cluster?.config?.generation ? '' : 'With the same options, '}\`kubeadm-patcher ${name} ${component}\``;
  return [
    settings.some((each) => each.drift !== 'pending' && whyNeverStored(component, each) === undefined) &&
      `${command('adopt')} stores the node's values.`,
    ...settings.map((each) => {
      const reason = whyNeverStored(component, each);
      return reason && `The ${each.name} cannot be stored: ${reason}.`;
    }),
    has('conflict') && `${command('apply')} writes the stored value instead.`,
    has('pending') &&
      `${command('apply')} brings what is pending in the configuration or a patch to this node.`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function patchesFinding(
  { node, version }: Snapshot,
  drifts: readonly Drift[],
): RuleFinding | undefined {
  const settings = drifts.flatMap(({ component, patched }) =>
    patched.map(
      ({ name, consequence }) => `${component}: ${name}${consequence ? `. Without it: ${consequence}` : ''}`,
    ),
  );
  if (!node?.patches || settings.length === 0) return undefined;
  const { directory } = node.patches;
  const target =
    version?.source === 'kubeadm' || version?.source === '--kubernetes-version' ? version.text : 'VERSION';
  return {
    severity: 'warning',
    message: `this node has ${counted(settings.length, 'setting')} from patches, which kubeadm does not remember`,
    detail: settings.join('\n'),
    location: { file: directory },
    remedy: `Upgrade with \`kubeadm upgrade apply ${target} --patches ${directory}\`, or \`kubeadm upgrade node --patches ${directory}\`. \`kubeadm-patcher post-init -- kubeadm upgrade\` passes them itself.`,
  };
}

export function proxyFinding(drifts: readonly Drift[]): RuleFinding | undefined {
  const names = [...new Set(drifts.flatMap(({ proxies }) => proxies.map(({ key }) => String(key[0]))))];
  if (names.length === 0) return undefined;
  return {
    severity: 'warning',
    message: `the control plane has ${names.join(', ')} only from the environment that kubeadm ran in`,
    remedy:
      'Export the same variables when you upgrade (sudo drops them unless it is given -E), or put them in extraEnvs.',
  };
}
