// The kubelet's config with its fields changed.
import { isObject, valueAt } from '../../data';
import type { Json } from '../../data';
import type { Warning } from '../../finding';
import { dataIn } from '../../formats/yaml';
import { entryOf, namesOf } from '../../kubeadm/accepted';
import type { ValueType } from '../../kubeadm/accepted';
import { booleanIn, expectedForm } from '../../kubeadm/accepted/judge';
import { KUBELET } from '../../kubeadm/components';
import { documentOf } from '../../node/component';
import type { Component } from '../../node/component';
import { generate } from '../../node/generate';
import { without } from '../../settings/desired';
import type { Drift } from '../../settings/drift';
import { withoutConfig } from '../../settings/drift/compare';
import { overriderOf } from '../../settings/kubelet-options';
import { fieldAt, settingsOf } from '../../settings/read';
import { textsIn } from '../../settings/setting';
import { edited } from '../../settings/write';
import { checkName } from './check-flags';
import { agreedList, changedList } from './lists';
import { usage } from './request';
import type { Assignment, Reconfigured, Request } from './request';

export const AWAITS_APPROVAL: Warning = {
  message: "with serverTLSBootstrap, logs and exec fail on a node until its kubelet's request is approved",
  remedy:
    'Find it with `kubectl get csr`, and run `kubectl certificate approve NAME`. It asks again within a year.',
};

interface Target {
  path: string[];
  type: ValueType | undefined;
}

export function desiredKubelet(drift: Drift, { assignments }: Request): Reconfigured {
  const {
    actual: node,
    inputs,
    releases: [release],
  } = drift;
  const stored = generate(KUBELET, inputs);
  const defaults = generate(KUBELET, withoutConfig(KUBELET, inputs));
  const result: Reconfigured = { desired: node, names: new Set(), removals: [], warnings: [] };
  for (const assignment of assignments) {
    const { name, operator } = assignment;
    const { desired: current } = result;
    const target = targetOf(name);
    const setting = { kind: 'field', key: target.path } as const;
    const valueIn = (kubelet: Component): Json | undefined => fieldAt(kubelet, target.path).value;
    const isUnset = operator === 'unset';
    // A misspelt name is no list either.
    if (!isUnset && target.type === undefined) checkField(target, undefined, release);
    const value = isUnset
      ? valueIn(defaults)
      : valueFor(assignment, target, drift, { node: valueIn(current), stored: valueIn(stored) });
    const isPresent = [current, stored].some((each) => valueIn(each) !== undefined);
    if (!isUnset || !isPresent) result.warnings.push(...checkField(target, value, release));
    result.warnings.push(...sideEffects(assignment, target.path, documentOf(current).value, node));
    if (isUnset) result.removals.push(without(setting));
    result.desired = edited(current, [{ ...setting, value }]);
    for (const each of [current, stored, result.desired].flatMap((kubelet) => [
      ...settingsOf(kubelet).keys(),
    ]))
      if (`${each}.`.startsWith(`${name}.`)) result.names.add(each);
  }
  return result;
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

function checkField({ path }: Target, value: Json | undefined, release: number | undefined): Warning[] {
  const names = path.map((_, index) => path.slice(0, index + 1).join('.'));
  const field =
    names.find((name) => /^(boolM|m)ap$/.test(entryOf('kubeletField', KUBELET, name)?.type ?? '')) ??
    path.join('.');
  const inner = namesOf('kubeletField', KUBELET, release ?? Infinity).find((name) =>
    name.startsWith(`${field}.`),
  );
  if (inner !== undefined)
    throw usage(`${field} holds several fields`, `Name one of them, such as ${inner}.`);
  const [, key] = path;
  const gates =
    field !== 'featureGates' || value === undefined ? {} : key === undefined ? value : { [key]: value };
  return [
    ...checkName('kubeletField', KUBELET, field, release),
    ...Object.entries(isObject(gates) ? gates : {}).flatMap(([gate, state]) =>
      checkName('gate', KUBELET, gate, release, state === true),
    ),
  ];
}

function valueFor(
  assignment: Assignment,
  { type }: Target,
  { settings: drifted }: Drift,
  data: Record<'node' | 'stored', Json | undefined>,
): Json {
  const { name, operator, value } = assignment;
  const items = value.split(',').filter(Boolean);
  if (operator !== '=') {
    if (type !== 'list')
      throw usage(
        `${name} is not a list of words`,
        `Write it as ${name}=VALUE, or one key of a map as ${name}.KEY=VALUE.`,
      );
    const changed = (list: Json | undefined): string[] => changedList(textsIn(list), operator, items, false);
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
      const list = dataIn(value);
      if (Array.isArray(list) && list.every(isObject)) return list;
      throw malformed('a YAML list such as [{key: a, effect: NoSchedule}]');
    }
    case undefined:
      return dataIn(value) ?? value;
    default:
      return value;
  }
}

function sideEffects(
  { name, operator, value }: Assignment,
  path: string[],
  config: Json | undefined,
  kubelet: Component,
): Warning[] {
  const overrider = overriderOf({ name, key: path }, kubelet);
  if (overrider !== undefined)
    throw usage(
      `${name} would have no effect, since ${overrider} overrides it`,
      'Change or remove it there.',
    );
  if (operator === 'unset') return [];
  if (name === 'serverTLSBootstrap' && booleanIn(value)) return [AWAITS_APPROVAL];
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
