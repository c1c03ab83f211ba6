// What the stored configuration asks for, and only kubeadm may do: a new version.
import { textAt } from '../../data';
import type { ControlPlaneConfig } from '../../node/config';
import type { Snapshot } from '../../node/snapshot';
import type { Difference, Setting } from '../../settings/setting';

/** Another repository for the same tag is no new version. */
export function isVersionChange({ name, generated, actual }: Difference): boolean {
  const tagOf = (image: Setting | undefined): string | undefined =>
    textAt(image?.value)?.replace(/^.*\/[^:@]*/, '');
  return name === 'image' && tagOf(generated) !== tagOf(actual);
}

export function kubeadmSteps(snapshot: Snapshot, config: ControlPlaneConfig): string[] {
  const stated = textAt(config.inputs.cluster.field.value, 'kubernetesVersion')?.replace(/^v?/, 'v');
  const running = snapshot.pods.find(({ version }) => version)?.version?.text;
  const isBehind = stated && running && /^v1\.\d+\.\d+$/.test(stated) && stated !== running;
  return isBehind
    ? [
        `This node runs ${running}, and the configuration says ${stated}. \`kubeadm upgrade node\` changes the version.`,
      ]
    : [];
}
