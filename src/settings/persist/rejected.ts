// The edits that `set` would refuse. Stored, they would stop the component on the other nodes too.
import { isObject, listAt, textAt } from '../../data';
import { flagName } from '../../formats/command-line';
import { rootOf } from '../../formats/field';
import type { Host } from '../../host/host';
import { entryOf } from '../../kubeadm/accepted';
import { objectionTo } from '../../kubeadm/accepted/judge';
import { expectedFlagForm, malformedFields, namesIn, unknownChoice } from '../../kubeadm/accepted/values';
import type { Name } from '../../kubeadm/accepted/values';
import { KUBELET } from '../../node/component';
import { lacksValue } from '../../node/pods/flag-words';
import { flawsOf } from '../../node/unreachable-paths';
import { rivalOf } from '../exclusions';
import type { Difference, NamedSetting } from '../setting';
import type { Adoptable } from './adoptable';

export function whyRejected(adoptable: Adoptable, { actual }: Difference, host: Host): string | undefined {
  if (!actual) return undefined;
  if (adoptable.name === KUBELET) return whyFieldRejected(adoptable, actual);
  const rival = rivalOf(adoptable.name, adoptable.actual, actual.name);
  return (
    (actual.kind === 'flag'
      ? (whyFlagRejected(adoptable, actual) ?? whyUnusable(adoptable, actual, host))
      : undefined) ??
    (rival && `${adoptable.name} does not start with both it and ${rival}`)
  );
}

function whyFlagRejected(adoptable: Adoptable, { key, meaning, field }: NamedSetting): string | undefined {
  const { name } = adoptable;
  const flag = String(key[0]);
  const values = listAt(meaning).map((value) => textAt(value) ?? '');
  const form = values.map((value) => expectedFlagForm(name, flag, value)).find(Boolean);
  const choice = values.map((value) => unknownChoice(name, flag, value)).find(Boolean);
  return (
    whyUnknown(adoptable, [{ kind: 'flag', name: flag }]) ??
    (lacksValue(name, { name: flag, field }) ? 'it has no value' : undefined) ??
    (form && `it takes ${form}`) ??
    (choice && `it does not take ${choice}`) ??
    whyUnknown(
      adoptable,
      values.flatMap((value) => namesIn(name, flag, value)),
    )
  );
}

function whyUnusable({ name, container }: Adoptable, { key }: NamedSetting, host: Host): string | undefined {
  if (name === KUBELET || !container) return undefined;
  const flaw = flawsOf(container, name, host).find(
    ({ kind, named }) =>
      kind === 'missing' &&
      named.use?.kind === 'file' &&
      !named.use.role &&
      flagName(named.flag.name) === key[0],
  );
  return flaw?.kind === 'missing' ? `the host has no ${flaw.hostPath}` : undefined;
}

function whyFieldRejected(
  adoptable: Adoptable,
  { name, key, value, field }: NamedSetting,
): string | undefined {
  const malformed = malformedFields(rootOf(field.document)).find((each) =>
    `${name}.`.startsWith(`${each.name}.`),
  );
  if (malformed) return `it takes ${malformed.form}`;
  const [top = '', gate] = key.map(String);
  if (top === 'featureGates' && gate !== undefined)
    return whyUnknown(adoptable, [{ kind: 'gate', name: gate, state: value === true }]);
  // The tables list the leaves of a struct, and a map as a whole.
  const listed = entryOf('kubeletField', KUBELET, top) ? top : name;
  return isObject(value) ? undefined : whyUnknown(adoptable, [{ kind: 'kubeletField', name: listed }]);
}

function whyUnknown({ name: component, releases }: Adoptable, names: readonly Name[]): string | undefined {
  return releases
    .flatMap((release) =>
      names.map(({ kind, name, state }) => objectionTo(kind, component, name, release, state)),
    )
    .find((objection) => objection?.isCertain)?.message;
}
