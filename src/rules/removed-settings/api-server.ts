// Values that the API server has taken so far, and that a later release refuses.
import { isIP } from 'node:net';
import type { RuleFinding } from '../../finding';
import { whereIs } from '../../formats/located';
import type { Located } from '../../formats/located';
import { API_SERVER } from '../../kubeadm/components';
import { certificatesAt } from '../../node/certificates/pem';
import { flagOf, hostPathIn } from '../../node/component';
import type { Component } from '../../node/component';
import { whyInvalidNodeIp } from '../../node/desired';
import { webhookAdmissionApisOf } from '../../node/named-paths';
import { firstFrom } from '../../node/releases';
import type { Snapshot } from '../../node/snapshot';
import type { Reading } from './releases';

interface Check {
  since: number;
  /** Completes "does not start with". */
  setting: string;
  remedy: string;
  /** Where the API server has it. */
  find: (apiServer: Component, snapshot: Snapshot) => Pick<Located, 'field'> | undefined;
}

const CHECKS: Check[] = [
  {
    since: 35,
    setting: 'one CA for clients and for the front proxy, and no --requestheader-allowed-names',
    remedy:
      "Any client could pass for the front proxy. Name that proxy's certificate: `kubeadm-patcher set kube-apiserver requestheader-allowed-names=NAME`.",
    find: (apiServer, { host }) => {
      if (apiServer.uses('requestheader-allowed-names').some(({ value }) => value !== '')) return undefined;
      const [clients = [], proxies = []] = ['client-ca-file', 'requestheader-client-ca-file'].map((flag) => {
        const path = hostPathIn(apiServer, flag)?.hostPath;
        return path === undefined ? [] : certificatesAt(host, path);
      });
      const isShared = clients.some(({ raw }) => proxies.some((proxy) => proxy.raw.equals(raw)));
      return isShared ? flagOf(apiServer, 'requestheader-client-ca-file') : undefined;
    },
  },
  {
    since: 36,
    setting: 'a webhook admission config of apiserver.config.k8s.io/v1alpha1',
    remedy: 'Write `apiVersion: apiserver.config.k8s.io/v1` and `kind: WebhookAdmissionConfiguration`.',
    find: (apiServer, { host }) =>
      webhookAdmissionApisOf(host, apiServer).find(
        ({ value }) => value === 'apiserver.config.k8s.io/v1alpha1',
      ),
  },
  {
    since: 37,
    setting: 'a loopback or link-local --advertise-address',
    remedy: 'Give it an address that pods can reach. The Service `kubernetes` points there.',
    find: (apiServer) => {
      const address = flagOf(apiServer, 'advertise-address');
      const isPublished = flagOf(apiServer, 'endpoint-reconciler-type')?.value !== 'none';
      return isPublished && address && isIP(address.value) && whyInvalidNodeIp(address.value)
        ? address
        : undefined;
    },
  },
];

export function apiServerFindings(snapshot: Snapshot, reading: Reading): RuleFinding[] {
  const { name, component, running } = reading;
  // A node's manifest has what kubeadm will write again.
  if (name !== API_SERVER || component.isGenerated || !snapshot.node) return [];
  return CHECKS.flatMap(({ since, setting, remedy, find }) => {
    const release = firstFrom(reading, since);
    const found = release === undefined ? undefined : find(component, snapshot);
    if (release === undefined || !found) return [];
    const isNow = release === running;
    return {
      severity: isNow ? 'error' : 'at-risk',
      message: `${name} 1.${release} ${isNow ? 'does' : 'will'} not start with ${setting}`,
      location: whereIs(found),
      remedy,
      blocksPod: isNow,
      component: name,
      due: isNow ? undefined : { release, setting },
    } satisfies RuleFinding;
  });
}
