// Anything that runs pods, and the host directories that it names.
import type { Path } from '../../data';
import type { Field } from '../../formats/document';
import { child, itemsOf, textOf } from '../../formats/field';
import { locatedAt } from '../../formats/located';
import type { Located } from '../../formats/located';

const TEMPLATE: Path = ['spec', 'template', 'spec'];
const POD_SPEC_PATHS = new Map<string | undefined, Path>([
  ['Pod', ['spec']],
  ['DaemonSet', TEMPLATE],
  ['Deployment', TEMPLATE],
  ['StatefulSet', TEMPLATE],
  ['ReplicaSet', TEMPLATE],
  ['Job', TEMPLATE],
  ['CronJob', ['spec', 'jobTemplate', ...TEMPLATE]],
]);

export interface Workload {
  /** Such as `DaemonSet kube-system/calico-node`. */
  label: string;
  /** It was read from a cluster, and is never changed. */
  isLive: boolean;
  hostPaths: Located[];
  /** Those that it may write into. */
  writablePaths: (Located & { isCreated: boolean })[];
  /** An operator may be told a host's directory in one of these. */
  pathVariables: (Located & { name: string })[];
}

export function readWorkload(root: Field, isLive: boolean): Workload | undefined {
  const kind = textOf(root, 'kind');
  const path = POD_SPEC_PATHS.get(kind);
  if (!path) return undefined;
  const spec = child(root, ...path);
  const name = [textOf(root, 'metadata', 'namespace'), textOf(root, 'metadata', 'name')]
    .filter(Boolean)
    .join('/');
  const containers = [...itemsOf(spec, 'initContainers'), ...itemsOf(spec, 'containers')];
  const written = containers
    .flatMap((container) => itemsOf(container, 'volumeMounts'))
    .flatMap((mount) => (child(mount, 'readOnly').value === true ? [] : [textOf(mount, 'name')]));
  return {
    label: `${kind ?? ''} ${name}`,
    isLive,
    hostPaths: itemsOf(spec, 'volumes').flatMap(
      (volume) => locatedAt(child(volume, 'hostPath', 'path')) ?? [],
    ),
    writablePaths: itemsOf(spec, 'volumes').flatMap((volume) => {
      const setting = locatedAt(child(volume, 'hostPath', 'path'));
      const isCreated = textOf(volume, 'hostPath', 'type')?.endsWith('OrCreate') ?? false;
      return setting && written.includes(textOf(volume, 'name')) ? [{ ...setting, isCreated }] : [];
    }),
    pathVariables: containers
      .flatMap((container) => itemsOf(container, 'env'))
      .flatMap((variable) => {
        const [name = '', setting] = [textOf(variable, 'name'), locatedAt(child(variable, 'value'))];
        return setting && /_(DIR|PATH)$/.test(name) ? [{ name, ...setting }] : [];
      }),
  };
}
