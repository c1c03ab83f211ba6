// The differences between two objects of the API, and the strategic patch that makes them.
import { isEqualWith } from 'es-toolkit';
import { isEmpty, isObject, isSameData, listAt, textAt, valueIn } from '../../data';
import type { Json, JsonObject } from '../../data';
import { canonicalQuantity } from '../../kubeadm/pod-api/quantity';
import { shapeIn, WORKLOAD_SHAPE } from '../../kubeadm/pod-api/schema';
import type { Shape } from '../../kubeadm/pod-api/schema';

/** A key of a map; or an item of a list that Kubernetes merges by a key. */
export type Step = string | { mergeKey: string; id: Json };

export interface ObjectDifference {
  path: Step[];
  /** Nothing where the object lacks it. Several items that share a merge key stand as a list. */
  from: Json | undefined;
  to: Json | undefined;
}

/** What the API server fills in, by the end of its path. */
const DEFAULTS: [path: RegExp, value: Json][] = [
  [/^spec\.progressDeadlineSeconds$/, 600],
  [/^spec\.revisionHistoryLimit$/, 10],
  [/^spec\.strategy\.rollingUpdate\.max/, '25%'],
  [/^spec\.updateStrategy\.rollingUpdate\.maxSurge$/, 0],
  [/^spec\.updateStrategy\.rollingUpdate\.maxUnavailable$/, 1],
  [/^spec\.type$/, 'ClusterIP'],
  [/^spec\.sessionAffinity$/, 'None'],
  [/^spec\.internalTrafficPolicy$/, 'Cluster'],
  [/\.spec\.dnsPolicy$/, 'ClusterFirst'],
  [/\.spec\.restartPolicy$/, 'Always'],
  [/\.spec\.schedulerName$/, 'default-scheduler'],
  [/\.spec\.terminationGracePeriodSeconds$/, 30],
  [/\.terminationMessagePath$/, '/dev/termination-log'],
  [/\.terminationMessagePolicy$/, 'File'],
  [/\.ports\.protocol$/, 'TCP'],
  [/Probe\.(timeoutSeconds|successThreshold)$/, 1],
  [/Probe\.periodSeconds$/, 10],
  [/Probe\.failureThreshold$/, 3],
  [/\.httpGet\.scheme$/, 'HTTP'],
  [/\.fieldRef\.apiVersion$/, 'v1'],
  [/\.defaultMode$/, 420],
  [/\.hostPath\.type$/, ''],
  [/\.(volumeMounts\.readOnly|hostNetwork)$/, false],
];

/** What Kubernetes and kubectl write for themselves, and the replicas, which kubeadm keeps. */
const NO_SETTING = new RegExp(
  [
    /^(apiVersion|kind|status)$/,
    /(^|\.)metadata\.(?!labels|annotations)/,
    /\.annotations\.(deployment\.kubernetes\.io|deprecated\.daemonset|kubectl\.kubernetes\.io\/(last-applied|restartedAt)|kubernetes\.io\/change-cause|kubeadm\.kubernetes\.io)/,
    /^spec\.(replicas|clusterIPs|ipFamilies|ipFamilyPolicy|template\.spec\.serviceAccount)$/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

/** Without what has no meaning, so that what kubeadm sends equals what the API gives back. */
export function normalized(object: Json): JsonObject {
  const visit = (value: Json, path: string): Json | undefined => {
    if (value === null || NO_SETTING.test(path)) return undefined;
    if (DEFAULTS.some(([pattern, usual]) => value === usual && pattern.test(path))) return undefined;
    if (path.endsWith('.containers.image') && typeof value === 'string') return withoutKubeadmsTag(value);
    if (typeof value !== 'object') return value;
    const inner = Array.isArray(value)
      ? value.map((item) => visit(item, path) ?? {})
      : Object.fromEntries(
          Object.entries(value).flatMap(([key, member]) => {
            const kept = visit(member, path ? `${path}.${key}` : key);
            return kept === undefined ? [] : [[key, kept]];
          }),
        );
    // An empty selector selects everything.
    return isEmpty(inner) && !/\.(emptyDir|(label|namespace)Selector)$/.test(path) ? undefined : inner;
  };
  const result = visit(object, '');
  return isObject(result) ? result : {};
}

/** Kubernetes' registry has had two names, and two paths for CoreDNS. */
function withoutKubeadmsTag(image: string): string {
  return image
    .replace(/(\/(?:coredns|kube-proxy))[:@][^/]*$/, '$1')
    .replace(/^(?:k8s\.gcr|registry\.k8s)\.io\/(?:coredns\/)?(coredns|kube-proxy)$/, 'registry.k8s.io/$1');
}

/** The API server respells a quantity, as 0.5Gi to 512Mi. */
export function isSameValue(a: Json | undefined, b: Json | undefined): boolean {
  return isEqualWith(a, b, (one: Json, other: Json) => {
    const quantity = canonicalQuantity(one);
    return quantity !== undefined && quantity === canonicalQuantity(other) ? true : undefined;
  });
}

export function differencesOf(
  from: Json | undefined,
  to: Json | undefined,
  shape: Shape | undefined = WORKLOAD_SHAPE,
  path: Step[] = [],
): ObjectDifference[] {
  if (isSameValue(from, to)) return [];
  const below = (step: Step): ObjectDifference[] => {
    const [old, value] = [valueAtPath(from, [step]), valueAtPath(to, [step])];
    const inner = shapeIn(shape, typeof step === 'string' ? step : 0) ?? 'any';
    const isWhole = typeof step !== 'string' && !(isObject(old) && isObject(value));
    if (!isWhole) return differencesOf(old, value, inner, [...path, step]);
    return isSameValue(old, value) ? [] : [{ path: [...path, step], from: old, to: value }];
  };
  // What is removed goes as a whole: half a probe would be no probe.
  if (isObject(to) && !isEmpty(to) && (from === undefined || isObject(from)))
    return Object.keys({ ...from, ...to }).flatMap(below);
  const mergeKey = typeof shape === 'object' && 'list' in shape ? shape.mergeKey : undefined;
  if (mergeKey === undefined || !Array.isArray(to)) return [{ path, from, to }];
  const ids = new Set([...listAt(from), ...to].map((item) => valueIn(item, mergeKey) ?? null));
  return [...ids].flatMap((id) => below({ mergeKey, id }));
}

export function valueAtPath(data: Json | undefined, path: readonly Step[]): Json | undefined {
  return path.reduce<Json | undefined>((parent, step) => {
    if (typeof step === 'string') return valueIn(parent, step);
    const items = listAt(parent).filter((item) => valueIn(item, step.mergeKey) === step.id);
    return items.length > 1 ? items : items[0];
  }, data);
}

/** It holds only the differences, so that the next release's defaults still arrive. */
export function patchOf(differences: readonly ObjectDifference[], container: string): JsonObject {
  const build = (group: readonly ObjectDifference[], depth: number): Json => {
    const whole = group.find(({ path }) => path.length === depth);
    if (whole) return whole.to ?? null;
    const steps = [
      ...new Map(group.map(({ path }) => [JSON.stringify(path[depth]), path[depth] ?? ''])).values(),
    ];
    const members = steps.map((step) => {
      const own = group.filter(({ path }) => isSameData(path[depth], step));
      return [step, build(own, depth + 1)] as const;
    });
    if (steps.every((step) => typeof step === 'string'))
      return Object.fromEntries(members.map(([step, value]) => [textAt(step) ?? '', value]));
    const items = members.flatMap(([step, value]): Json[] => {
      const key = typeof step === 'string' ? {} : { [step.mergeKey]: step.id };
      return Array.isArray(value) ? value : [{ ...key, ...(isObject(value) ? value : { $patch: 'delete' }) }];
    });
    // A new container would come first otherwise, and kubeadm takes the first for its own.
    const isOwn = (item: Json): boolean => textAt(item, 'name') === container;
    return group[0]?.path[depth - 1] === 'containers'
      ? [items.find(isOwn) ?? { name: container }, ...items.filter((item) => !isOwn(item))]
      : items;
  };
  const patch = build(differences, 0);
  return isObject(patch) ? patch : {};
}
