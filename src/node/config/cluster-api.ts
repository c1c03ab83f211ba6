// Cluster API's objects that hold a kubeadm configuration.
import type { Path } from '../../data';
import type { Action } from '../../finding';
import type { Field } from '../../formats/document';
import { child, textOf } from '../../formats/field';
import { unknown } from '../../kubeadm/api';
import type { Section } from '../../kubeadm/api';
import { narrow, parseVersion } from '../../kubeadm/version';
import { configFrom } from '.';
import type { ConfigContext, KubeadmConfig } from '.';

const SPEC_PATHS = new Map<string | undefined, Path>([
  ['KubeadmControlPlane', ['spec', 'kubeadmConfigSpec']],
  ['KubeadmControlPlaneTemplate', ['spec', 'template', 'spec', 'kubeadmConfigSpec']],
  ['KubeadmConfig', ['spec']],
  ['KubeadmConfigTemplate', ['spec', 'template', 'spec']],
]);
const ARGS: Record<string, 'map' | 'list' | undefined> = {
  v1alpha3: 'map',
  v1alpha4: 'map',
  v1beta1: 'map',
  v1beta2: 'list',
};
const SUPPORTED_RELEASES = { first: 16, last: Infinity };

function replacesMachines(root: Field): Action {
  const name = [textOf(root, 'kind'), textOf(root, 'metadata', 'name')].filter(Boolean).join(' ');
  if (textOf(root, 'kind') === 'KubeadmControlPlaneTemplate')
    return {
      kind: 'caveat',
      message: `the changed ${name} cannot be applied over the old one: it is immutable`,
      remedy:
        'Give it a new name, and point the ClusterClass at that. The machines are then replaced, one by one.',
    };
  return {
    kind: 'caveat',
    message: `applying the changed ${name} replaces its machines, one by one`,
    remedy: 'Apply it when a rollout of the control plane is acceptable.',
  };
}

export function kubeadmConfigSpecOf(root: Field): Field | undefined {
  const path = SPEC_PATHS.get(textOf(root, 'kind'));
  return path && textOf(root, 'apiVersion')?.includes('.cluster.x-k8s.io/')
    ? child(root, ...path)
    : undefined;
}

export function readClusterApiConfig(root: Field, context: ConfigContext): KubeadmConfig | undefined {
  const spec = kubeadmConfigSpecOf(root);
  if (!spec) return undefined;
  const name = textOf(root, 'apiVersion')?.replace(/.*\//, '') ?? '';
  const args = Object.hasOwn(ARGS, name) ? ARGS[name] : undefined;
  if (!args) throw unknown(root, 'apiVersion', Object.keys(ARGS));

  const section = (key: string): Section => ({
    field: child(spec, key),
    api: { name, args, layout: 'nested', forbidsEmpty: name === 'v1beta2' },
  });
  const isWritten = (key: string): boolean => child(spec, key).value !== undefined;
  // A control plane's first machine runs init, and its others join. A plain config says which it does.
  const isControlPlane = spec.key === 'kubeadmConfigSpec';
  const inits = isControlPlane || isWritten('initConfiguration') || isWritten('clusterConfiguration');
  const joins = isControlPlane || isWritten('joinConfiguration') || !inits;
  const sections = {
    cluster: inits ? section('clusterConfiguration') : undefined,
    init: inits ? section('initConfiguration') : undefined,
    join: joins ? section('joinConfiguration') : undefined,
  };
  const statedVersion = parseVersion(textOf(root, 'spec', 'version'), 'kubernetesVersion');
  const version = context.version ?? statedVersion;
  const caveats = isControlPlane ? [replacesMachines(root)] : [];
  const releases = narrow(SUPPORTED_RELEASES, version);
  return { ...configFrom(spec, sections, releases, { host: context.host, version, caveats }), statedVersion };
}
