// The kubelet's config with its fields changed.
import { isObject, listAt, textAt, valueAt } from '../../data';
import type { Json } from '../../data';
import { child, removeEntry } from '../../formats/field';
import { FormatError } from '../../formats/format';
import { yaml } from '../../formats/yaml';
import { entryOf, namesOf } from '../../kubeadm/accepted';
import type { ValueType } from '../../kubeadm/accepted';
import { booleanIn, expectedForm } from '../../kubeadm/accepted/judge';
import { KUBELET } from '../../node/component';
import type { Reference } from '../../settings/drift/drift';
import { overriderOf } from '../../settings/drift/kubelet';
import type { OwnedKubelet } from '../../settings/drift/kubelet';
import { mergePatch } from '../../kubeadm/patch-types';
import type { Kubelet } from '../../node/kubelet';
import { checkName } from './check-flags';
import type { Advice, DesiredFile } from './desired';
import { agreedList, changedList } from './lists';
import type { NodeFile } from './node-file';
import { usage } from './request';
import type { Assignment, Request } from './request';

interface Target {
  path: string[];
  type: ValueType | undefined;
}

export function desiredKubelet(
  file: NodeFile,
  { kubelet, patches = [] }: OwnedKubelet,
  { assignments }: Request,
  reference: Reference,
): DesiredFile {
  const stored = file.generate(reference, patches);
  const defaults = file.generate({ ...reference, kubelet: undefined }, []);
  const desired: DesiredFile = {
    data: file.field.value ?? null,
    names: new Set(),
    removals: [],
    warnings: [],
  };
  for (const assignment of assignments) {
    const { name, operator } = assignment;
    const target = targetOf(name);
    const { path } = target;
    const isUnset = operator === 'unset';
    const value = isUnset
      ? valueAt(defaults, path)
      : valueFor(assignment, target, file, { node: desired.data, stored });
    const isPresent = [desired.data, stored].some((data) => valueAt(data, path) !== undefined);
    if (!isUnset || !isPresent) desired.warnings.push(...checkField(target, value, kubelet.release));
    desired.warnings.push(...sideEffects(assignment, path, desired.data, kubelet));
    if (isUnset && reference.kubelet) desired.removals.push(removeEntry(child(reference.kubelet, ...path)));
    const changed = withValue(desired.data, path, value);
    for (const data of [desired.data, stored, changed])
      for (const setting of file.settingsIn(data).keys())
        if (`${setting}.`.startsWith(`${name}.`)) desired.names.add(setting);
    desired.data = changed;
  }
  return desired;
}

/** A map's key may hold dots of its own, as in `evictionHard.memory.available`. */
function targetOf(name: string): Target {
  const parts = name.split('.');
  const typeOf = (length: number): ValueType | undefined =>
    entryOf('kubeletField', KUBELET, parts.slice(0, length).join('.'))?.type;
  const map = parts.findIndex((_, length) => typeOf(length) === 'map' || typeOf(length) === 'boolMap');
  if (map < 0) return { path: parts, type: typeOf(parts.length) };
  return {
    path: [...parts.slice(0, map), parts.slice(map).join('.')],
    type: typeOf(map) === 'map' ? 'string' : 'bool',
  };
}

function checkField({ path }: Target, value: Json | undefined, release: number | undefined): Advice[] {
  const names = path.map((_, index) => path.slice(0, index + 1).join('.'));
  const field =
    names.find((name) => /^(boolM|m)ap$/.test(entryOf('kubeletField', KUBELET, name)?.type ?? '')) ??
    path.join('.');
  const inner = namesOf('kubeletField', KUBELET, release ?? Infinity).find((name) =>
    name.startsWith(`${field}.`),
  );
  if (inner !== undefined)
    throw usage(`${field} holds several fields`, `Name one of them, such as ${inner}.`);
  const gates = field === 'featureGates' ? valueAt(withValue({}, path, value ?? null), [field]) : undefined;
  return [
    ...checkName('kubeletField', KUBELET, field, release),
    ...Object.entries(isObject(gates) ? gates : {}).flatMap(([gate, state]) =>
      checkName('gate', KUBELET, gate, release, state === true),
    ),
  ];
}

function valueFor(
  assignment: Assignment,
  { path, type }: Target,
  { drifted }: NodeFile,
  data: { node: Json; stored: Json },
): Json {
  const { name, operator, value } = assignment;
  const items = value.split(',').filter(Boolean);
  if (operator !== '=') {
    if (type !== 'list')
      throw usage(
        `${name} is not a list of words`,
        `Write it as ${name}=VALUE, or one key of a map as ${name}.KEY=VALUE.`,
      );
    const changed = (config: Json): string[] =>
      changedList(
        listAt(config, ...path).map((item) => textAt(item) ?? ''),
        operator,
        items,
        false,
      );
    const lists = { node: changed(data.node), stored: changed(data.stored) };
    return agreedList(
      assignment,
      lists,
      drifted.find((each) => each.name === name),
    );
  }
  const malformed = (form: string): Error =>
    usage(`${name} takes ${form}, not "${value}"`, 'Correct the value.');
  const form = expectedForm(type, value);
  if (form !== undefined) throw malformed(form);
  switch (type) {
    case 'bool':
      return booleanIn(value) ?? false;
    case 'int':
    case 'uint':
    case 'float':
      return Number(value);
    case 'list':
      if (/^[[{]/.test(value)) throw malformed('a list such as a,b');
      return items;
    case 'map':
    case 'boolMap':
      return Object.fromEntries(
        items.map((item) => {
          const [, key, text] = /^([^=<]+)[=<](.+)$/.exec(item) ?? [];
          if (key === undefined || text === undefined) throw malformed('a list such as cpu=100m,memory=1Gi');
          return [key, type === 'map' ? text : (booleanIn(text) ?? false)];
        }),
      );
    case 'objects': {
      const list = parsed(value);
      if (Array.isArray(list) && list.every(isObject)) return list;
      throw malformed('a YAML list such as [{key: a, effect: NoSchedule}]');
    }
    case undefined:
      return parsed(value) ?? value;
    default:
      return value;
  }
}

function parsed(text: string): Json | undefined {
  try {
    return yaml.parse(text).data;
  } catch (error) {
    if (error instanceof FormatError) return undefined;
    throw error;
  }
}

/** A map goes with its last key. */
function withValue(data: Json | undefined, [key, ...rest]: readonly string[], value: Json | undefined): Json {
  if (key === undefined) return value ?? null;
  const inner = withValue(valueAt(data, [key]), rest, value);
  const others = mergePatch(isObject(data) ? data : {}, { [key]: null });
  const isGone =
    inner === null || (value === undefined && isObject(inner) && Object.keys(inner).length === 0);
  return isGone ? others : mergePatch(others, { [key]: inner });
}

function sideEffects(
  { name, operator, value }: Assignment,
  path: string[],
  config: Json,
  kubelet: Kubelet,
): Advice[] {
  const overrider = overriderOf({ name, key: path }, kubelet);
  if (overrider !== undefined)
    throw usage(
      `${name} would have no effect, since ${overrider} overrides it`,
      'Change or remove it there.',
    );
  if (operator === 'unset') return [];
  if (name === 'healthzPort' && value !== '10248')
    return [
      {
        message: "an older kubeadm waits for the kubelet's health at port 10248",
        remedy: 'Keep that port unless you must move it.',
      },
    ];
  const isFirstThreshold = path[0] === 'evictionHard' && !valueAt(config, ['evictionHard']);
  return isFirstThreshold && valueAt(config, ['mergeDefaultEvictionSettings']) !== true
    ? [
        {
          message: "with evictionHard set, the kubelet's other default thresholds are off",
          remedy: 'Set each one that you want, or from 1.33 set mergeDefaultEvictionSettings=true.',
        },
      ]
    : [];
}
