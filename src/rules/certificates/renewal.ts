// How a faulty certificate is replaced. We write none ourselves.
import { posix } from 'node:path';
import { unlessFailed } from '../../errors';
import { bytesOf } from '../../host/view';
import { DEFAULT_PKI } from '../../kubeadm/values';
import { certificateDirectoryOf, credentialsOf } from '../../node/certificates';
import type { Credential, Owner } from '../../node/certificates';
import { certificatesAt, expiryOf } from '../../node/certificates/pem';
import { nodeFactsOf } from '../../node/config/node-facts';
import { runningRelease } from '../../node/releases';
import { nodeNameOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { inOrder, word } from './commands';
import type { Fault } from './faults';

const FIRST_WITHOUT_ALPHA = 20;

/**
 * The programs that read a kubeconfig only at their start, by the kernel's short name for each. The API server and etcd
 * notice a new certificate by themselves.
 */
const RESTARTED = { 'controller-manager.conf': 'kube-controller', 'scheduler.conf': 'kube-scheduler' };

/** Without its key, a CA is external. */
export function canSign({ host }: Snapshot, ca: string): boolean {
  return (unlessFailed(() => bytesOf(host, `${ca}.key`))?.length ?? 0) > 0;
}

/** `faulty` are all that have a fault, since one set of commands renews them. */
export function renewalOf(
  snapshot: Snapshot,
  credential: Credential,
  faulty: ReadonlyMap<Credential, Fault>,
): string {
  const { owner, path } = credential;
  const kind = faulty.get(credential)?.kind;
  if (kind === 'early')
    return "Check this host's clock first. If that is right, the clock of the host that issued it was not.";
  if (kind === 'unreadable' && owner.kind !== 'kubelet-client' && owner.kind !== 'kubelet-server')
    return path.endsWith('.conf')
      ? 'Restore it from a backup, or remove it and have `kubeadm init phase kubeconfig` write it again.'
      : 'Restore it from a backup. Kubernetes reads no DER, UTF-16, byte order mark, or line that ends in a carriage return alone.';
  switch (owner.kind) {
    case 'ca':
      return kind === 'key'
        ? 'Copy the CA and its key from another control plane, or from a backup.'
        : 'kubeadm never renews a CA. Follow "Manual Rotation of CA Certificates" in the Kubernetes documentation, before you renew anything else.';
    case 'operator':
      return "It is not one of kubeadm's. Have its issuer make a new one.";
    case 'kubeadm':
      return canSign(snapshot, owner.ca)
        ? kubeadmRenewal(snapshot, faulty)
        : `${owner.ca}.crt is an external CA, so kubeadm cannot renew it. Have that CA issue a new one.`;
    case 'kubelet-client':
      return kubeletClientRenewal(snapshot, owner);
    case 'kubelet-server':
      return owner.isRotated
        ? "Nothing has approved the kubelet's request. Find it with `kubectl get csr`, and run `kubectl certificate approve NAME`."
        : inOrder([`rm ${word(path)} ${word(path.replace(/crt$/, 'key'))}`, 'systemctl restart kubelet']);
  }
}

function certDirFlag(snapshot: Snapshot): string {
  const { pki } = credentialsOf(snapshot);
  return pki === DEFAULT_PKI ? '' : ` --cert-dir ${word(pki)}`;
}

function kubeadmRenewal(snapshot: Snapshot, faulty: ReadonlyMap<Credential, Fault>): string {
  const own = credentialsOf(snapshot).credentials.filter(({ owner }) => owner.kind === 'kubeadm');
  const names = own.flatMap((credential) => {
    const { owner } = credential;
    const isRenewable = !['early', 'unreadable', undefined].includes(faulty.get(credential)?.kind);
    return owner.kind === 'kubeadm' && isRenewable && canSign(snapshot, owner.ca) ? [owner.name] : [];
  });
  const certs = (runningRelease(snapshot) ?? Infinity) < FIRST_WITHOUT_ALPHA ? 'alpha certs' : 'certs';
  const kills = Object.entries(RESTARTED).flatMap(([name, process]) =>
    names.includes(name) ? [`pkill -x ${process}`] : [],
  );
  const renewals = (names.length === own.length ? ['all'] : names).map(
    (name) => `kubeadm ${certs} renew ${name}${certDirFlag(snapshot)}`,
  );
  const notes = [
    kills.length > 0 && 'The kubelet starts a killed program again, with its new kubeconfig.',
    names.includes('admin.conf') && 'Replace any copy of admin.conf, such as ~/.kube/config.',
  ];
  return [inOrder([...renewals, ...kills]), ...notes.filter(Boolean)].join('\n');
}

/** `kubeadm certs renew` leaves this one out. */
function kubeletClientRenewal(
  snapshot: Snapshot,
  { kubeconfig, server = '', isRotated }: Extract<Owner, { kind: 'kubelet-client' }>,
): string {
  const { host, node, pods } = snapshot;
  const current = `${node?.kubelet ? certificateDirectoryOf(node.kubelet) : ''}/kubelet-client-current.pem`;
  const finalize = `kubeadm init phase kubelet-finalize all`;
  const [rotated] = isRotated ? [] : certificatesAt(host, current);
  const isEmbedded = credentialsOf(snapshot).credentials.some(({ path }) => path === kubeconfig);
  if (isEmbedded && rotated && expiryOf(rotated) > new Date())
    return inOrder([finalize], `The kubelet has a newer one in ${current}. Point it there:`);

  const name = word(nodeNameOf(snapshot) ?? 'NODE');
  const restart = [`rm -f ${word(current)}`, 'systemctl restart kubelet'];
  const afterwards = `\nOnce the kubelet has written ${posix.basename(current)} again, \`${finalize}\` has it rotate that.`;
  const version = pods.find((pod) => pod.version)?.version?.text;
  if (!canSign(snapshot, `${credentialsOf(snapshot).pki}/ca`) || !version || !URL.canParse(server)) {
    const mint = `kubeadm kubeconfig user --org system:nodes --client-name system:node:${name}`;
    const lead = `Where the CA's key is, run \`${mint}\`. Save its output here as ${kubeconfig}. Then run:`;
    // That command writes its own node's address, and not the load balancer's.
    const redirect = server ? [`sed -i ${word(`s|server: .*|server: ${server}|`)} ${word(kubeconfig)}`] : [];
    return inOrder([...redirect, ...restart], lead) + afterwards;
  }
  // kubeadm writes the endpoint or this node's address as the server, depending on its release.
  const [{ host: endpoint }, { address, port }] = [new URL(server), nodeFactsOf(host, pods)];
  const flags = [
    `--node-name ${name} --kubernetes-version ${word(version)} --control-plane-endpoint ${word(endpoint)}`,
    `--apiserver-advertise-address ${word(address)} --apiserver-bind-port ${port}`,
  ].join(' ');
  const mint = `kubeadm init phase kubeconfig kubelet ${flags}${certDirFlag(snapshot)}`;
  return (
    inOrder([`mv --backup=numbered ${word(kubeconfig)} ${word(`${kubeconfig}.old`)}`, mint, ...restart]) +
    afterwards
  );
}
