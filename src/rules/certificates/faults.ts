// What is wrong with one certificate.
import type { X509Certificate } from 'node:crypto';
import { posix } from 'node:path';
import { maxBy, minBy } from 'es-toolkit';
import type { Severity } from '../../finding';
import type { Credential } from '../../node/certificates';
import { expiryOf, keyIn, rootsOf } from '../../node/certificates/pem';

const DAY = 24 * 60 * 60 * 1000;
const NOTICE: [days: number, severity: Severity][] = [
  [30, 'at-risk'],
  [90, 'warning'],
];

export interface Fault {
  /** `unreadable`: nothing is left from which to renew it. */
  kind: 'unreadable' | 'early' | 'key' | 'issuer' | 'expiry';
  severity: Severity;
  /** Completes the certificate's name. */
  predicate: string;
}

/** The worst one. `all` are the node's credentials. */
export function faultOf(credential: Credential, all: readonly Credential[], now: Date): Fault | undefined {
  const { chain, key, trust, owner } = credential;
  const error = (kind: Fault['kind'], predicate: string): Fault => ({ kind, severity: 'error', predicate });
  const certificate = certificateInUse(credential, all);
  if (!certificate) return error('unreadable', 'holds no certificate in PEM');
  const [start, end] = [new Date(certificate.validFrom), expiryOf(certificate)];
  if (end < now) return error('expiry', `expired on ${dayOf(end)}`);
  if (start > now)
    return error('early', `is not valid before ${start.toISOString().replace(/T(.{5}).*/, ' $1 UTC')}`);
  const privateKey = key && keyIn(key.bytes);
  const holders = owner.kind === 'ca' ? chain : [certificate];
  if (key && !(privateKey && holders.some((each) => each.checkPrivateKey(privateKey)))) {
    const name = key.path === credential.path ? 'its key' : posix.basename(key.path);
    return error(
      'key',
      privateKey ? `does not match ${name}` : `cannot be used: ${name} is no plain PEM key`,
    );
  }
  if (trust && rootsOf(chain, trust.roots).length === 0)
    return error('issuer', `is not signed by ${trust.path}`);
  const [days, severity] = NOTICE.find(([each]) => end.getTime() - now.getTime() < each * DAY) ?? [];
  const isRotated = 'isRotated' in owner && owner.isRotated;
  return severity && !isRotated
    ? { kind: 'expiry', severity, predicate: `expires on ${dayOf(end)}, in less than ${days ?? 0} days` }
    : undefined;
}

/** A bundle may keep an old CA beside the new one. The first to expire counts, of those that a certificate here needs. */
export function certificateInUse(
  { chain, owner }: Credential,
  all: readonly Credential[],
): X509Certificate | undefined {
  const timeOf = (certificate: X509Certificate): number => expiryOf(certificate).getTime();
  if (owner.kind !== 'ca' || chain.length < 2) return chain[0];
  const needed = all.flatMap((leaf) => (leaf.trust ? (maxBy(rootsOf(leaf.chain, chain), timeOf) ?? []) : []));
  return minBy(needed, timeOf) ?? maxBy(chain, timeOf);
}

function dayOf(date: Date): string {
  return date.toISOString().slice(0, 10);
}
