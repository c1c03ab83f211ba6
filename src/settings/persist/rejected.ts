// The edits that are not stored: they would stop the component on the other nodes too, or hold an upgrade back.
import { isObject } from '../../data';
import { flagName } from '../../formats/command-line';
import { rootOf } from '../../formats/field';
import type { Host } from '../../host/host';
import { entryOf } from '../../kubeadm/accepted';
import { findingOnName } from '../../kubeadm/accepted/judge';
import { expectedFlagForm, malformedFields, namesIn, unknownChoice } from '../../kubeadm/accepted/values';
import type { Name } from '../../kubeadm/accepted/values';
import { KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import { lacksValue } from '../../node/pods/flag-words';
import { obstaclesOf } from '../../node/unreachable-paths';
import type { Drift } from '../drift';
import { exclusionsIn, rivalOf } from '../exclusions';
import { settingsOf } from '../read';
import { factsOfSetting, flagSetBy, textsIn } from '../setting';
import type { Difference, Setting } from '../setting';

export function whyRejected(drift: Drift, { actual }: Difference, host: Host): string | undefined {
  if (!actual) return undefined;
  if (drift.name === KUBELET) return whyFieldRejected(drift, actual);
  const rival =
    flagSetBy(drift.name, actual) && rivalOf(exclusionsIn(drift.name, settingsOf(drift.actual)), actual.name);
  return (
    (actual.kind === 'flag'
      ? (whyFlagRejected(drift, actual) ?? whyUnusable(drift, actual, host))
      : undefined) ?? (rival ? `${drift.name} does not start with both it and ${rival}` : undefined)
  );
}

function whyFlagRejected(drift: Drift, { key, meaning, field }: Setting): string | undefined {
  const { name } = drift;
  const flag = String(key[0]);
  const values = textsIn(meaning);
  const form = values.map((value) => expectedFlagForm(name, flag, value)).find(Boolean);
  const choice = values.map((value) => unknownChoice(name, flag, value)).find(Boolean);
  return (
    whyUnknown(drift, [{ kind: 'flag', name: flag }]) ??
    (lacksValue(name, { name: flag, field }) ? 'it has no value' : undefined) ??
    (form && `it takes ${form}`) ??
    (choice && `it does not take ${choice}`) ??
    whyUnknown(
      drift,
      values.flatMap((value) => namesIn(name, flag, value)),
    )
  );
}

function whyUnusable({ name, actual: container }: Drift, { key }: Setting, host: Host): string | undefined {
  if (name === KUBELET) return undefined;
  const obstacle = obstaclesOf(container, name, host).find(
    ({ kind, named }) =>
      kind === 'missing' &&
      named.use?.kind === 'file' &&
      !named.use.role &&
      flagName(named.flag.name) === key[0],
  );
  return obstacle?.kind === 'missing' ? `the host has no ${obstacle.hostPath}` : undefined;
}

function whyFieldRejected(drift: Drift, { name, key, value, field }: Setting): string | undefined {
  const malformed = malformedFields(rootOf(field.document)).find((each) =>
    `${name}.`.startsWith(`${each.name}.`),
  );
  if (malformed) return `it takes ${malformed.form}`;
  const [top = '', gate] = key.map(String);
  if (top === 'featureGates' && gate !== undefined)
    return whyUnknown(drift, [{ kind: 'gate', name: gate, state: value === true }]);
  // The tables list the leaves of a struct, and a map as a whole.
  const listed = entryOf('kubeletField', KUBELET, top) ? top : name;
  return isObject(value) ? undefined : whyUnknown(drift, [{ kind: 'kubeletField', name: listed }]);
}

function whyUnknown({ name: component, releases }: Drift, names: readonly Name[]): string | undefined {
  return releases
    .flatMap((release) =>
      names.map(({ kind, name, state }) => findingOnName(kind, component, name, release, state)),
    )
    .find((finding) => finding?.isCertain)?.message;
}

const BY_ITS_NAME = 'an upgrade waits for the pod by its name, so change it back';
const REASONS = new Map([
  ['command', "a patch would replace the whole command, and with it the next release's flags"],
  ['image', 'a patch would hold the component at this version; set imageRepository instead'],
  ['name', "patches find the container by kubeadm's name for it, so change it back"],
  ['metadata.name', BY_ITS_NAME],
  ['metadata.namespace', BY_ITS_NAME],
]);

export function whyNeverStored(component: ComponentName, difference: Difference): string | undefined {
  const isForOneStart = difference.actual && factsOfSetting(component, difference).scope === 'one-start';
  return isForOneStart
    ? 'it is for a single start, so take it out of the manifest'
    : REASONS.get(difference.name);
}
