// Stored settings, in the form that the tool which owns the configuration takes.
import { isEmpty, listAt } from '../../data';
import type { Json, JsonObject } from '../../data';
import { shownLine } from '../../formats/conceal';
import { renderYaml } from '../../formats/yaml';
import { API_SERVER, CONTROLLER_MANAGER, ETCD, KUBELET, SCHEDULER } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import { mergePatch } from '../../kubeadm/patch-types';
import type { Owner } from '../../node/config/owners';
import { isKnownName } from '../describe';
import { volumeIn } from '../desired';
import type { Difference, Setting } from '../setting';

interface OwnerFormat {
  /** Where it takes a component's settings. */
  place: string;
  /** Its own form of them. What it has no key for is left out. */
  translate(component: ComponentName, settings: readonly Setting[]): JsonObject;
}

const FORMATS: Record<Owner['name'], OwnerFormat> = {
  'Cluster API': {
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
  kubespray: {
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
};

/** What to tell the owner, so that it writes these settings too. */
export function ownerLines(
  owner: Owner,
  stored: readonly { component: ComponentName; difference: Difference }[],
): string {
  const format = FORMATS[owner.name];
  const components = [...new Set(stored.map(({ component }) => component))];
  const settingsOf = (name: ComponentName): Setting[] =>
    stored.flatMap(({ component, difference }) => (component === name && difference.actual) || []);
  const data = components
    .map((name) => format.translate(name, settingsOf(name)))
    .reduce<Json>(mergePatch, {});
  const text = isEmpty(data) ? '' : renderYaml(data);
  const lines = text.replace(/.+/g, (_, offset: number) => shownLine(text, offset, isKnownName));
  const add = lines && ` Add this to ${format.place}:\n${lines.replace(/^(?=.)/gm, '  ')}`;
  return `${owner.name} owns this cluster's configuration, and will not keep what was stored.${add || ' '}Give it any other setting as a kubeadm patch.`;
}

function flagsIn(settings: readonly Setting[]): [string, Json][] {
  return settings.flatMap(({ kind, key, meaning }) =>
    kind === 'flag' ? listAt(meaning).map((value): [string, Json] => [String(key[0]), value]) : [],
  );
}

function volumesIn(settings: readonly Setting[]): Json[] {
  return settings
    .flatMap(({ value }) => volumeIn(value) ?? [])
    .map(({ name, hostPath, mountPath, isReadOnly, type }) =>
      filled({ name, hostPath, mountPath, readOnly: isReadOnly, pathType: type }),
    );
}

function filled(data: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(data).filter(([, value]) => !isEmpty(value)));
}
