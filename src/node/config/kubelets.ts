// The kubelets that a kubeadm config will set up.
import { textAt } from '../../data';
import { PatcherError, unlessFailed } from '../../errors';
import { refuse } from '../../finding';
import type { Action } from '../../finding';
import { child, set } from '../../formats/field';
import type { Field } from '../../formats/field';
import { locationOf } from '../../formats/source';
import type { KubeletOption } from '../kubelet';
import { flagOf, settingAt } from '../../formats/located';
import type { Setting } from '../../formats/located';
import type { KubeadmConfig, Registration } from '.';
import { generateKubeletConfig } from '../../kubeadm/generate-kubelet';
import type { KubeletLayers } from '../../kubeadm/generate-kubelet';
import { KUBELET_TARGET } from '../../kubeadm/patches';

export interface GeneratedKubelet {
  purpose: Registration['purpose'];
  /** Nothing if the config leaves the option unset. */
  setting: Setting | undefined;
  /** Where it is, or would be, written. */
  field: Field;
  set(value: string): Action[];
}

export function generatedKubelets(config: KubeadmConfig, option: KubeletOption): GeneratedKubelet[] {
  const init = config.registrations.find(({ purpose }) => purpose === 'init');
  const joins = config.registrations.filter(({ purpose }) => purpose === 'join');
  const inits = init !== undefined || config.components.length > 0 || (config.kubelet && joins.length === 0);
  const isDecidedElsewhere = config.hasKubeletElsewhere && !(init && flagOf(init.flags, option.flag));
  return [
    ...(inits && !isDecidedElsewhere ? [initKubelet(config, init, option)] : []),
    // A joining node's config file comes from the cluster, so only a flag can be set here.
    ...joins.map(({ purpose, flags }) => {
      const setting = flagOf(flags, option.flag);
      return {
        purpose,
        setting,
        field: setting?.field ?? config.field,
        set: (value: string) => flags.set(option.flag, value),
      };
    }),
  ];
}

function initKubelet(
  config: KubeadmConfig,
  init: Registration | undefined,
  option: KubeletOption,
): GeneratedKubelet {
  const { releases, kubelet } = config;
  const flag = init && flagOf(init.flags, option.flag);
  const field = kubelet && releases.last >= option.since ? child(kubelet, option.field) : undefined;
  const written = field && settingAt(field);
  const setting = flag ?? (init && overrideOf(config, option)) ?? written;

  const setTo = (value: string): Action[] => {
    // The field is preferred, since kubeadm stores it for the nodes that join; but an old kubelet ignores it.
    const usesFlag = init && (flag !== undefined || !field || releases.first < option.since);
    const usesField = field && (written !== undefined || !usesFlag);
    if (!usesFlag && !usesField) return refuse(hasNoSetting(config, option, value));
    return [
      ...(usesFlag ? init.flags.set(option.flag, value) : []),
      ...(usesField ? [set(field, value)] : []),
    ];
  };
  const place = field?.document.index === undefined ? config.field : field;
  return { purpose: 'init', setting, field: setting?.field ?? place, set: setTo };
}

/** The value that a patch, or else a node's `instance` config, puts in place of the shared one. */
export function overrideOf(
  config: KubeadmConfig,
  option: KubeletOption,
  instance?: Field,
): Setting | undefined {
  const { generation, kubelet } = config;
  const patches = config.patches?.all.filter(({ target }) => target === KUBELET_TARGET) ?? [];
  const layers = [...patches.map(({ field }) => field), ...(instance ? [instance] : [])];
  const origin = layers.findLast(({ value }) => JSON.stringify(value ?? null).includes(option.field));
  if (!generation || !origin) return undefined;
  const valueWith = (own: KubeletLayers): string | undefined =>
    textAt(
      unlessFailed(() => generateKubeletConfig(generation, { shared: kubelet?.value, ...own })),
      option.field,
    );
  const value = valueWith({ patches, instance: instance?.value });
  if (!value || value === valueWith({})) return undefined;
  return { value, field: settingAt(child(origin, option.field))?.field ?? origin };
}

function hasNoSetting({ field }: KubeadmConfig, { flag }: KubeletOption, value: string): PatcherError {
  const remedy = `Run \`kubeadm-patcher repair\` on the node, or set ${value} where the kubelet is configured.`;
  return new PatcherError(
    'unsupported',
    `this config cannot set the kubelet's --${flag}`,
    remedy,
    locationOf(field),
  );
}
