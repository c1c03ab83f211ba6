// The tools that write kubeadm's stored configuration themselves, and what to tell their users.
import type { ClusterState } from '../../cluster/state';
import { isObject, listAt, textAt, valueAt } from '../../data';
import type { Json, JsonObject } from '../../data';
import type { Action } from '../../finding';
import { shownLine } from '../../formats/conceal';
import { renderYaml } from '../../formats/yaml';
import type { Host } from '../../host/host';
import { isKnownToHave } from '../../host/view';
import { mergePatch } from '../../kubeadm/patch-types';
import { isKnownName } from '../../settings/describe';
import { isEmpty } from '../../settings/setting';
import type { Difference, NamedSetting } from '../../settings/setting';
import { API_SERVER, CONTROLLER_MANAGER, ETCD, KUBELET, SCHEDULER } from '../component';
import type { ComponentName } from '../component';

export interface Owner {
  name: string;
  /** It leaves this on every node. */
  path: string;
  isSeenIn(cluster: ClusterState): boolean;
  remedy: string;
  /** Where it takes a component's settings. */
  place: string;
  /** Its own form of them. What it has no key for is left out. */
  translate(component: ComponentName, settings: readonly NamedSetting[]): JsonObject;
}

const OWNERS: Owner[] = [
  {
    name: 'Cluster API',
    path: '/run/cluster-api',
    isSeenIn: ({ nodes = [] }) => nodes.some(({ isFromClusterApi }) => isFromClusterApi),
    remedy:
      'Set it in the KubeadmControlPlane too (spec.kubeadmConfigSpec: extraArgs, extraVolumes and kubeletExtraArgs); `kubeadm-patcher patch` does that.',
    place: "the KubeadmControlPlane's spec.kubeadmConfigSpec (v1beta2)",
    translate: (component, settings) => {
      if (component === KUBELET) return {};
      const section = filled({
        extraArgs: flagsIn(settings).map(([name, value]) => ({ name, value })),
        extraVolumes: component === ETCD ? [] : volumesIn(settings),
      });
      const key = {
        [API_SERVER]: 'apiServer',
        [CONTROLLER_MANAGER]: 'controllerManager',
        [SCHEDULER]: 'scheduler',
        [ETCD]: 'etcd',
      }[component];
      return filled({
        clusterConfiguration: filled({ [key]: component === ETCD ? filled({ local: section }) : section }),
      });
    },
  },
  {
    name: 'kubespray',
    path: '/etc/kubernetes/kubelet.env',
    isSeenIn: ({ kubeadm }) => /^certificatesDir: \/etc\/kubernetes\/ssl\b/m.test(kubeadm?.text ?? ''),
    remedy:
      'Set it in the inventory too: kubelet_flexvolumes_plugins_dir, or apiserver_extra_volumes and its kin.',
    place: 'the inventory',
    translate: (component, settings): JsonObject => {
      if (component === ETCD) return {};
      if (component === KUBELET) {
        const nested = settings.map(({ key, value }) =>
          key.reduceRight<Json>((inner, name) => ({ [name]: inner }), value),
        );
        return { kubelet_config_extra_args: nested.reduce(mergePatch, {}) };
      }
      const [args, volumes] = {
        [API_SERVER]: ['apiserver', 'apiserver'],
        [CONTROLLER_MANAGER]: ['controller', 'controller_manager'],
        [SCHEDULER]: ['scheduler', 'scheduler'],
      }[component];
      return filled({
        [`kube_kubeadm_${args ?? ''}_extra_args`]: Object.fromEntries(flagsIn(settings)),
        [`${volumes ?? ''}_extra_volumes`]: volumesIn(settings),
      });
    },
  },
];

export function ownerOf(cluster: ClusterState, host: Host): Owner | undefined {
  return OWNERS.find((each) => each.isSeenIn(cluster) || isKnownToHave(host, each.path));
}

export function caveatsOf(owner: Owner | undefined): Action[] {
  if (!owner) return [];
  const message = `${owner.name} owns this cluster's configuration, and will overwrite the change`;
  return [{ kind: 'caveat', message, remedy: owner.remedy }];
}

/** What to tell the owner, so that it writes these settings too. */
export function ownerLines(
  owner: Owner,
  stored: readonly { component: ComponentName; difference: Difference }[],
): string {
  const components = [...new Set(stored.map(({ component }) => component))];
  const settingsOf = (name: ComponentName): NamedSetting[] =>
    stored.flatMap(({ component, difference }) => (component === name && difference.actual) || []);
  const data = components.map((name) => owner.translate(name, settingsOf(name))).reduce<Json>(mergePatch, {});
  const text = isEmpty(data) ? '' : renderYaml(data);
  const lines = text.replace(/.+/g, (_, offset: number) => shownLine(text, offset, isKnownName));
  const add = lines && ` Add this to ${owner.place}:\n${lines.replace(/^(?=.)/gm, '  ')}`;
  return `${owner.name} owns this cluster's configuration, and will not keep what was stored.${add || ' '}Give it any other setting as a kubeadm patch.`;
}

function flagsIn(settings: readonly NamedSetting[]): [string, Json][] {
  return settings.flatMap(({ kind, key, meaning }) =>
    kind === 'flag' ? listAt(meaning).map((value): [string, Json] => [String(key[0]), value]) : [],
  );
}

function volumesIn(settings: readonly NamedSetting[]): Json[] {
  return settings.flatMap(({ value }) => {
    const [mount, source] = [valueAt(value, ['mount']), valueAt(value, ['volume', 'hostPath'])];
    if (!isObject(mount) || !source) return [];
    const { name = '', mountPath = '', readOnly = false } = mount;
    return [
      filled({
        name,
        hostPath: textAt(source, 'path') ?? '',
        mountPath,
        readOnly,
        pathType: textAt(source, 'type') ?? '',
      }),
    ];
  });
}

function filled(data: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(data).filter(([, value]) => !isEmpty(value)));
}
