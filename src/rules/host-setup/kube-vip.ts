// From 1.29, admin.conf works only once `kubeadm init` has bound its group. For that, kubeadm needs the endpoint.
import { isIP } from 'node:net';
import type { RuleFinding } from '../../finding';
import { itemsOf, textOf } from '../../formats/field';
import { whereIs } from '../../formats/located';
import { KUBERNETES_DIR } from '../../kubeadm/paths';
import { endpointOf } from '../../kubeadm/values';
import { imageOf } from '../../node/component';
import { hasControlPlane } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';

const FIRST_WITH_SUPER_ADMIN = 29;

export function kubeVipFindings(snapshot: Snapshot): RuleFinding[] {
  const { node, pods, configs, version } = snapshot;
  const given = [...configs, node?.givenConfig ?? []].flat();
  const inputs = given.find((config) => config.inputs)?.inputs;
  const endpoint = inputs && endpointOf(inputs)?.host;
  const isUnborn = !node?.kubelet?.isConfigured && !hasControlPlane(snapshot);
  // A node that joins is right to use admin.conf, and has no other.
  if (!isUnborn || (given.length > 0 && !endpoint) || (version?.minor ?? Infinity) < FIRST_WITH_SUPER_ADMIN)
    return [];
  return pods
    .flatMap(({ containers }) => containers)
    .filter((container) => /(^|\/)kube-vip[:@]|(^|\/)kube-vip$/.test(imageOf(container)))
    .flatMap(({ field, mounts }) => {
      const mount = mounts.find(({ hostPath }) => hostPath === `${KUBERNETES_DIR}/admin.conf`);
      const held = itemsOf(field, 'env')
        .filter((variable) => /^(vip_)?address$/.test(textOf(variable, 'name') ?? ''))
        .flatMap((variable) => textOf(variable, 'value')?.split(',') ?? []);
      // A name may lead to any address.
      const isAnother = endpoint && isIP(endpoint) !== 0 && !held.includes(endpoint);
      if (!mount || held.length === 0 || isAnother) return [];
      return {
        severity: endpoint ? 'at-risk' : 'warning',
        message:
          '`kubeadm init` will wait in vain for the endpoint: kube-vip cannot use admin.conf until init has ended',
        detail: endpoint
          ? undefined
          : 'This holds for the first control plane, and not for one that joins. --config tells which this is.',
        location: whereIs(mount),
        remedy: `Change this hostPath to ${KUBERNETES_DIR}/super-admin.conf, and change it back after \`kubeadm init\`.`,
      } satisfies RuleFinding;
    });
}
