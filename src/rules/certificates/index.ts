import { posix } from 'node:path';
import { findingFrom } from '../../finding';
import type { RuleFinding } from '../../finding';
import { credentialsOf } from '../../node/certificates';
import type { Credential, Owner } from '../../node/certificates';
import type { Snapshot } from '../../node/snapshot';
import { counted } from '../../words';
import type { Rule } from '../rule';
import { unreadFindings } from '../unread-files';
import { faultOf } from './faults';
import type { Fault } from './faults';
import { nameFindings } from './names';
import { renewalOf } from './renewal';

/** The order in which to mend them. */
const ORDER: Owner['kind'][] = ['ca', 'operator', 'kubeadm', 'kubelet-client', 'kubelet-server'];

const UNVERIFIED =
  "The kubelet signed it itself, and never renews it. It matters only to a client that verifies it, which kubeadm's API server does not.";

export const certificates: Rule = {
  name: 'certificates',
  summary:
    'Every certificate and kubeconfig that the node uses is valid, matches its key and its CA, has the configured names, and is in use by its component.',
  why: "kubeadm's certificates last a year, and only an upgrade renews them. It renews neither a CA nor a certificate inside kubelet.conf, and it never adds a name. A component with an expired certificate may run on until its next start.",
  fix: 'Nothing is changed. Each finding gives the commands to run, in order. Less than 30 days are at-risk and less than 90 a warning, unless the kubelet rotates the certificate.',
  options: [],
  isAdvisory: true,
  check: (snapshot) => [
    ...faultFindings(snapshot),
    ...nameFindings(snapshot),
    ...unreadFindings(snapshot, 'credentials'),
    ...credentialsOf(snapshot).failures.map((failure) => findingFrom(certificates.name, failure)),
  ],
  coverage: (snapshot) => {
    const { length } = credentialsOf(snapshot).credentials;
    return { checked: length > 0 ? [counted(length, 'certificate')] : [] };
  },
};

function faultFindings(snapshot: Snapshot): RuleFinding[] {
  const { credentials, pki } = credentialsOf(snapshot);
  const now = new Date();
  const faulty = new Map(
    credentials.flatMap((credential): [Credential, Fault][] => {
      const fault = faultOf(credential, credentials, now);
      return fault ? [[credential, fault]] : [];
    }),
  );
  const rankOf = ({ owner }: Credential): number => ORDER.indexOf(owner.kind);
  return [...faulty]
    .sort(([a], [b]) => rankOf(a) - rankOf(b))
    .map(([credential, { kind, severity, predicate }]) => {
      const { path, owner } = credential;
      const file = path.startsWith(`${pki}/`) ? posix.relative(pki, path) : posix.basename(path);
      const isUnverified = owner.kind === 'kubelet-server' && !owner.isRotated && kind === 'expiry';
      const isEmbedded = path.endsWith('.conf') && (kind !== 'unreadable' || owner.kind === 'ca');
      return {
        severity: isUnverified ? 'warning' : severity,
        message: `${isEmbedded ? `the ${owner.kind === 'ca' ? 'CA' : 'certificate'} in ` : ''}${file} ${predicate}`,
        detail: isUnverified ? UNVERIFIED : undefined,
        location: { file: path },
        remedy: renewalOf(snapshot, credential, faulty),
      };
    });
}
