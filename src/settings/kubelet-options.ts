// A kubelet's setting that has both a flag and a field, on the node or in a config.
import { textAt } from '../data';
import { unlessFailed } from '../errors';
import type { Field } from '../formats/document';
import { child } from '../formats/field';
import { locatedAt } from '../formats/located';
import type { Located } from '../formats/located';
import type { KubeletOption } from '../kubeadm/components';
import { generateKubeletConfig } from '../kubeadm/generate-kubelet';
import { unpatched } from '../kubeadm/inputs';
import type { KubeadmInputs } from '../kubeadm/inputs';
import { KUBELET_TARGET } from '../kubeadm/patches';
import { flagOf } from '../node/component';
import type { Component } from '../node/component';
import type { KubeadmConfig } from '../node/config';
import { effective, isNodeKubelet } from '../node/kubelet';
import type { Snapshot } from '../node/snapshot';
import type { Difference } from './setting';

/** Its value, unless the default is in effect; and where that is, or would be, written. */
export function optionOf(
  kubelet: Component,
  option: KubeletOption,
): { value?: string; field: Field | undefined } {
  if (isNodeKubelet(kubelet)) return effective(kubelet, option) ?? { field: kubelet.config };
  const { origin } = kubelet;
  const field = optionField(kubelet, option);
  const inputs =
    origin.kind === 'kubeadm-config' && origin.purpose === 'init' && origin.extraArgs && origin.inputs;
  const setting =
    flagOf(kubelet, option.flag) ??
    (inputs ? overrideOf(inputs, option) : undefined) ??
    (field && locatedAt(field));
  return setting ?? { field: field?.document.index === undefined ? kubelet.field : field };
}

/** In a config. Nothing if it has no KubeletConfiguration, or is for a kubelet that ignores the field. */
export function optionField({ origin, config }: Component, option: KubeletOption): Field | undefined {
  const isRead = origin.kind === 'kubeadm-config' && origin.releases.last >= option.since;
  return config && isRead ? child(config, option.field) : undefined;
}

/** The kubelets of a config whose option that config decides. */
export function kubeletsDeciding(
  { kubelets, hasKubeletElsewhere }: KubeadmConfig,
  option: KubeletOption,
): Component[] {
  return kubelets.filter((kubelet) => {
    const purpose = kubelet.origin.kind === 'kubeadm-config' ? kubelet.origin.purpose : undefined;
    return (
      purpose === 'join' || (purpose === 'init' && (!hasKubeletElsewhere || flagOf(kubelet, option.flag)))
    );
  });
}

/** The value that a patch, or else the node's instance config, puts in place of the shared one. */
function overrideOf(inputs: KubeadmInputs, option: KubeletOption): Located | undefined {
  const { patches, instance } = inputs;
  const layers = [
    ...patches.flatMap(({ target, field }) => (target === KUBELET_TARGET ? [field] : [])),
    ...(instance ? [instance] : []),
  ];
  const origin = layers.findLast(({ value }) => JSON.stringify(value ?? null).includes(option.field));
  if (!origin) return undefined;
  const [value, shared] = [inputs, { ...unpatched(inputs), instance: undefined }].map((each) =>
    textAt(
      unlessFailed(() => generateKubeletConfig(each)),
      option.field,
    ),
  );
  if (!value || value === shared) return undefined;
  return { value, field: locatedAt(child(origin, option.field))?.field ?? origin };
}

/** An upgrade leaves flags and drop-ins alone, so what they override may change without effect. */
export function overriderOf(
  { name, key }: Pick<Difference, 'name' | 'key'>,
  kubelet: Component,
): string | undefined {
  const flag = name.replace(/[A-Z]+/g, (letters) => `-${letters.toLowerCase()}`);
  if (flagOf(kubelet, flag)) return `the flag --${flag}`;
  const dropIns = isNodeKubelet(kubelet) ? kubelet.dropIns : [];
  return dropIns.findLast((file) => child(file, ...key).value !== undefined)?.document.source.name;
}

/** What an upgrade does to the option on this node. */
export interface OptionAtUpgrade {
  /** Neither a flag nor a drop-in decides it, but the file that kubeadm overwrites. */
  isRegenerated: boolean;
  /** What a patch or the instance config puts in place of the shared value. */
  override: Located | undefined;
  /** The value that only that file has, if it has one. */
  own: string | undefined;
}

export function optionAtUpgrade(
  { node, cluster, configs }: Snapshot,
  option: KubeletOption,
): OptionAtUpgrade {
  const kubelet = node?.kubelet;
  const inputs = (cluster?.config ?? configs[0])?.inputs;
  const override = inputs && overrideOf({ ...inputs, instance: kubelet?.instanceConfig }, option);
  const setting = kubelet && effective(kubelet, option);
  const isRegenerated = !setting || setting.field.document === kubelet.config?.document;
  return {
    isRegenerated,
    override,
    own: isRegenerated && setting?.value !== override?.value ? setting?.value : undefined,
  };
}
