import { group } from 'd3-array';
import { isEmpty, isObject, isSameData, listAt, textAt, valueIn } from '../data';
import type { Json, JsonObject, Key, Path } from '../data';
import { flagName } from '../formats/command-line';
import type { Field } from '../formats/document';
import { child, entriesOf, itemsOf, pathOf, textOf } from '../formats/field';
import { cleanPath } from '../host/files';
import type { ControlPlaneName } from '../kubeadm/components';
import { factsOf } from '../kubeadm/flags';
import { RESTART_ANNOTATION } from '../kubeadm/paths';
import { canonicalQuantity } from '../kubeadm/pod-api/quantity';
import { POD_SHAPE, shapeIn } from '../kubeadm/pod-api/schema';
import type { Shape } from '../kubeadm/pod-api/schema';
import type { Component } from '../node/component';
import { settingsFrom } from './setting';
import type { Setting, Settings } from './setting';

const SPEC = shapeIn(POD_SHAPE, 'spec');
const CONTAINER = shapeIn(shapeIn(SPEC, 'containers'), 0);
const itemShape = (owner: Shape | undefined, list: string): Shape | undefined =>
  shapeIn(shapeIn(owner, list), 0);

/** What Kubernetes fills in for a field that is left out. */
const API_DEFAULTS = new Map<Key, Json>(
  Object.entries({
    ...{ readOnly: false, privileged: false, hostNetwork: false, hostPID: false, hostIPC: false },
    ...{
      initialDelaySeconds: 0,
      timeoutSeconds: 1,
      periodSeconds: 10,
      successThreshold: 1,
      failureThreshold: 3,
    },
    ...{ scheme: 'HTTP', protocol: 'TCP', imagePullPolicy: 'IfNotPresent', mountPropagation: 'None' },
    ...{ terminationMessagePath: '/dev/termination-log', terminationMessagePolicy: 'File' },
    ...{ dnsPolicy: 'ClusterFirst', schedulerName: 'default-scheduler', enableServiceLinks: true },
    ...{
      restartPolicy: 'Always',
      terminationGracePeriodSeconds: 30,
      preemptionPolicy: 'PreemptLowerPriority',
    },
    // Of a variable's fieldRef and resourceFieldRef.
    ...{ apiVersion: 'v1', divisor: '0' },
  }),
);

/** What the kubelet and the API server add to a static pod, and a manifest has if it was saved from the mirror pod. */
const MIRROR_FIELDS = new Set([
  ...[
    ...['uid', 'resourceVersion', 'generation', 'selfLink', 'managedFields', 'ownerReferences'],
    ...['creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds'],
    ...['hash', 'mirror', 'seen', 'source'].map((name) => `annotations.kubernetes.io/config.${name}`),
  ].map((name) => `metadata.${name}`),
  'spec.nodeName',
]);

const STATIC_TOLERATIONS = [{ effect: 'NoExecute', operator: 'Exists' }];

/** `container` is the control plane's own. A volume counts through its mounts, so its name does not. */
export function podSettings(pod: Field, container: Component, name: ControlPlaneName): Settings {
  const own = container.field;
  const others = ['containers', 'initContainers']
    .flatMap((list) => itemsOf(pod, 'spec', list))
    .filter(({ value }) => value !== own.value);
  const rest = (field: Field, shape: Shape | undefined, skipped: string[], from: number): Setting[] =>
    entriesOf(field).flatMap(([key, member]) =>
      skipped.includes(key) ? [] : leaves(member, shapeIn(shape, key), from),
    );
  return settingsFrom([
    ...rest(child(pod, 'metadata'), shapeIn(POD_SHAPE, 'metadata'), [], 0),
    ...commandSettings(container, name),
    ...itemsOf(own, 'env').map((field) => {
      const meaning = objectIn(meaningOf(field.value, itemShape(CONTAINER, 'env')));
      const expands = expandedIn(field);
      return item('env', textOf(field, 'name') ?? '', field, {
        ...meaning,
        ...(expands.length > 0 && { expands }),
      });
    }),
    ...rest(own, CONTAINER, ['command', 'args', 'env', 'volumeMounts'], pathOf(own).length),
    ...itemsOf(own, 'volumeMounts').map((mount) => mountSetting(pod, mount)),
    ...others.map((field) => {
      const mounts = itemsOf(field, 'volumeMounts').map((mount) => mountSetting(pod, mount));
      const meaning = {
        list: field.parent?.key ?? null,
        rest: meaningOf({ ...objectIn(field.value), volumeMounts: null }, CONTAINER) ?? null,
        mounts: Object.fromEntries(mounts.map((mount) => [mount.name, mount.meaning ?? null])),
      };
      return item('container', textOf(field, 'name') ?? '', field, meaning);
    }),
    ...rest(child(pod, 'spec'), SPEC, ['containers', 'initContainers', 'volumes'], 0),
  ]);
}

/** The variables that a variable's value takes in. `$(NAME)` reaches only an earlier one, so their order counts. */
export function expandedIn(variable: Field): string[] {
  const value = textOf(variable, 'value') ?? '';
  const earlier = value.includes('$(') ? listAt(variable.parent?.value).slice(0, Number(variable.key)) : [];
  return earlier
    .map((each) => textAt(each, 'name') ?? '')
    .filter((name) => value.includes(`$(${name})`))
    .sort();
}

function item(kind: Setting['kind'], key: string, field: Field, meaning: Json | undefined): Setting {
  return { name: `${kind} ${key}`, kind, key: [key], value: field.value ?? null, meaning, field };
}

/** `command` and `args` are one list. Of a flag that is given twice the last use wins, unless its uses add up. */
function commandSettings({ field, args }: Component, name: ControlPlaneName): Setting[] {
  const words = [...itemsOf(field, 'command'), ...itemsOf(field, 'args')];
  const firstFlag = words.findIndex((word) => textOf(word)?.startsWith('-'));
  const program = words.slice(0, firstFlag < 0 ? undefined : firstFlag).map(({ value }) => value ?? null);
  const flags = [...group(args, (flag) => flagName(flag.name))].map(([key, uses]): Setting => {
    const value = uses.map((each) => each.value);
    const meaning = factsOf(name, key).repeats ? value : value.slice(-1);
    return { name: `--${key}`, kind: 'flag', key: [key], value, meaning, field: uses.at(-1)?.field ?? field };
  });
  return [
    { name: 'command', kind: 'command', key: [], value: program, meaning: program, field: words[0] ?? field },
    ...flags,
  ];
}

function mountSetting(pod: Field, mount: Field): Setting {
  const volume = itemsOf(pod, 'spec', 'volumes').find(
    (each) => textOf(each, 'name') === textOf(mount, 'name'),
  );
  // An empty source, such as `emptyDir: {}`, still says which kind of volume it is.
  const sources = Object.entries(objectIn(volume?.value))
    .filter(([key, source]) => key !== 'name' && source !== null)
    .map(([key, source]): [string, Json] => {
      const path = textAt(source, 'path');
      const clean = path === undefined ? source : { ...objectIn(source), path: cleanPath(path) };
      return [key, meaningOf(clean, shapeIn(itemShape(SPEC, 'volumes'), key)) ?? {}];
    });
  const options = meaningOf(
    { ...objectIn(mount.value), name: null, mountPath: null },
    itemShape(CONTAINER, 'volumeMounts'),
  );
  return {
    ...item('mount', cleanPath(textOf(mount, 'mountPath') ?? ''), mount, {
      ...objectIn(options),
      ...Object.fromEntries(sources),
    }),
    value: { mount: mount.value ?? null, volume: volume?.value ?? null },
  };
}

/** A list is one setting. `from` is how much of its path the key leaves out. */
function leaves(field: Field, shape: Shape | undefined, from: number): Setting[] {
  if (isMirrorField(field) || field.key === RESTART_ANNOTATION) return [];
  if (isObject(field.value))
    return entriesOf(field).flatMap(([key, member]) => leaves(member, shapeIn(shape, key), from));
  const key: Path = pathOf(field).slice(from);
  const value = field.value ?? null;
  // An empty label is still a label.
  const isInMap = ['labels', 'annotations', 'nodeSelector'].includes(String(field.parent?.key));
  const meaning = isInMap ? value : meaningOf(value, shape, field.key);
  return [{ name: key.join('.'), kind: 'field', key, value, meaning, field }];
}

function meaningOf(value: Json | undefined, shape: Shape | undefined, key?: Key): Json | undefined {
  if (isEmpty(value) || (key !== undefined && API_DEFAULTS.get(key) === value)) return undefined;
  if (shape === 'quantity') return canonicalQuantity(value) ?? value;
  if (Array.isArray(value)) {
    const mergeKey = typeof shape === 'object' && 'list' in shape ? shape.mergeKey : undefined;
    const idOf = (each: Json): string =>
      JSON.stringify(mergeKey === undefined ? 0 : (valueIn(each, mergeKey) ?? 0));
    return value
      .map((each) => meaningOf(each, shapeIn(shape, 0)) ?? null)
      .sort((a, b) => idOf(a).localeCompare(idOf(b)));
  }
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([name, member]): [string, Json][] => {
    // On the host's network, Kubernetes fills in this one too.
    if (name === 'hostPort' && member === value.containerPort) return [];
    const meaning = meaningOf(member, shapeIn(shape, name), name);
    return meaning === undefined ? [] : [[name, meaning]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function objectIn(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

/** Such a field is no setting. A uid would do harm as one: it becomes the hash that an upgrade waits to see change. */
function isMirrorField(field: Field): boolean {
  const name = pathOf(field).join('.');
  return (
    MIRROR_FIELDS.has(name) || (name === 'spec.tolerations' && isSameData(field.value, STATIC_TOLERATIONS))
  );
}
