// The addresses that the control plane listens on.
import { isIP } from 'node:net';
import { groups } from 'd3-array';
import type { RuleFinding } from '../../finding';
import { child } from '../../formats/field';
import { whereIs } from '../../formats/located';
import { isControlPlaneName } from '../../kubeadm/components';
import { flagOf } from '../../node/component';
import { addressesIn, isUnspecified, whyInvalidNodeIp } from '../../node/desired';
import type { Snapshot } from '../../node/snapshot';
import { sysctlOf } from '../../node/sysctls';
import { inWords } from '../../words';

const FLAGS = [
  'bind-address',
  ...['client', 'client-http', 'peer', 'metrics'].map((kind) => `listen-${kind}-urls`),
];

export function addressFindings({ host, node, pods }: Snapshot): RuleFinding[] {
  const own = node?.addresses();
  if (!own) return [];
  const isForeign = (address: string): boolean =>
    isIP(address) !== 0 &&
    !own.includes(address) &&
    !isUnspecified(address) &&
    !address.startsWith('127.') &&
    // As for a floating address.
    sysctlOf(host, `net.ipv${address.includes(':') ? 6 : 4}.ip_nonlocal_bind`) !== '1';
  return pods
    .filter(({ field }) => child(field, 'spec', 'hostNetwork').value === true)
    .flatMap(({ containers }) => containers.filter(({ name }) => isControlPlaneName(name)))
    .flatMap((container) => {
      const uses = FLAGS.flatMap((flag) => {
        const use = flagOf(container, flag);
        const hosts = use?.value.replace(/\w+:\/\/(?:\[([^\]]*)\]|([^:,]*))[^,]*/g, '$1$2') ?? '';
        return addressesIn(hosts)
          .filter(isForeign)
          .map((address) => ({ address, flag, use }));
      });
      return groups(uses, ({ address }) => address).map(([address, all]): RuleFinding => ({
        severity: 'error',
        message: `${container.subject} cannot listen on ${address}, which this host does not have`,
        detail: `It is in ${inWords(all.map(({ flag }) => `--${flag}`))}. The host has ${inWords(own.filter((each) => !whyInvalidNodeIp(each))) || 'no address'}.`,
        location: whereIs(all[0]?.use),
        remedy:
          "Give the host that address again, and make it static. kubeadm cannot change a control plane's address.",
        blocksPod: true,
        component: container.name,
      }));
    });
}
