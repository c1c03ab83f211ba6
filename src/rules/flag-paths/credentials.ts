// An image may be built with its manifests, and get its certificates at the first boot.
import { isKnownToHave } from '../../host/view';
import { KUBERNETES_DIR } from '../../kubeadm/paths';
import type { Component } from '../../node/component';
import type { Snapshot } from '../../node/snapshot';

/** What `kubeadm init` creates, in phases of its own. */
export const CREDENTIAL =
  /\/((ca|sa|apiserver[\w-]*|front-proxy-\w+|server|peer)\.(crt|key|pub)|(controller-manager|scheduler)\.conf)$/;

export function hasCredentials({ host }: Snapshot): boolean {
  return ['pki/ca.crt', 'pki/apiserver.crt', 'pki/sa.key', 'kubelet.conf', 'scheduler.conf'].some((name) =>
    isKnownToHave(host, `${KUBERNETES_DIR}/${name}`),
  );
}

/** Whether kubeadm has yet to create this file, which is missing. */
export function isYetToCome(snapshot: Snapshot, { isGenerated }: Component, path: string): boolean {
  return CREDENTIAL.test(path) && (isGenerated || !hasCredentials(snapshot));
}
