import type { RuleFinding } from '../../finding';
import { probe } from '../../host/view';
import { DEFAULT_FLEX_VOLUME_DIR, FLEX_VOLUME_FLAG, FLEX_VOLUME_NAME } from '../../kubeadm/flex-volume';
import { mayMount } from '../../kubeadm/defaults';
import type { Snapshot } from '../../node/snapshot';
import { ANY_RELEASE, narrow } from '../../kubeadm/version';
import { createTarget, moveTo, whyNot, works } from './choice';
import type { Choice } from './choice';

const FIRST_WITH_LISTS = 31;

/** kubeadm has not run here, and nothing is in place to fix what it will write. */
export function blankNode(snapshot: Snapshot, { directory: chosen }: Choice): RuleFinding[] {
  const { host, node, pods, configs, cluster, version, failures } = snapshot;
  if (!node || node.hasHook || node.givenConfig || node.kubelet?.isConfigured || cluster) return [];
  if (configs.length > 0 || failures.length > 0 || pods.some(({ isControlPlane }) => isControlPlane))
    return [];
  const releases = narrow(ANY_RELEASE, version);
  if (!mayMount(FLEX_VOLUME_NAME, releases)) return [];

  const message = "`kubeadm init` will time out: the controller manager's volume cannot be created";
  const creation = createTarget(host, DEFAULT_FLEX_VOLUME_DIR);
  if (creation)
    return [
      {
        severity: 'at-risk',
        message,
        detail: `${probe(host, DEFAULT_FLEX_VOLUME_DIR).reason ?? ''}.`,
        remedy: creation,
      },
    ];
  if (works(host, DEFAULT_FLEX_VOLUME_DIR)) return [];
  const remedy =
    chosen === undefined
      ? moveTo(snapshot, chosen, () => [])
      : instructions(chosen, releases.last >= FIRST_WITH_LISTS);
  return [{ severity: 'at-risk', message, detail: whyNot(host, DEFAULT_FLEX_VOLUME_DIR), remedy }];
}

function instructions(directory: string, usesLists: boolean): string {
  const argument = usesLists
    ? [`    - name: ${FLEX_VOLUME_FLAG}`, `      value: ${directory}`]
    : [`      ${FLEX_VOLUME_FLAG}: ${directory}`];
  return [
    'Run `kubeadm-patcher post-init -- kubeadm init`, or `kubeadm-patcher hook install` first.',
    `Or put this in the ClusterConfiguration${usesLists ? ' (v1beta4)' : ''}:`,
    '  controllerManager:',
    '    extraArgs:',
    ...argument,
    'and this in the KubeletConfiguration:',
    `  volumePluginDir: ${directory}`,
  ].join('\n');
}
