// Certificates and keys, read as Go reads them: PEM blocks that start a line, and nothing else.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import type { KeyObject } from 'node:crypto';
import { isIP } from 'node:net';
import { unlessFailed } from '../../errors';
import type { Host } from '../../host/host';
import { bytesOf } from '../../host/view';

const BLOCK = /^-----BEGIN ([A-Z ]+)-----\s[^-]*-----END \1-----/gm;

function blocksIn<T>(bytes: Buffer, type: string, parse: (block: string) => T): T[] {
  const blocks = [...bytes.toString('latin1').matchAll(BLOCK)].filter(([, name]) => name?.endsWith(type));
  try {
    return blocks.map(([block]) => parse(block));
  } catch {
    // One damaged block makes Go reject the file.
    return [];
  }
}

export function certificatesIn(bytes: Buffer): X509Certificate[] {
  return blocksIn(bytes, 'CERTIFICATE', (block) => new X509Certificate(block));
}

export function keyIn(bytes: Buffer): KeyObject | undefined {
  return blocksIn(bytes, 'PRIVATE KEY', (block) => createPrivateKey(block))[0];
}

/** None if the file cannot be read. */
export function certificatesAt(host: Host, path: string): X509Certificate[] {
  return certificatesIn(unlessFailed(() => bytesOf(host, path)) ?? Buffer.alloc(0));
}

export function expiryOf({ validTo }: X509Certificate): Date {
  return new Date(validTo);
}

export function isSignedBy(certificate: X509Certificate, issuer: X509Certificate): boolean {
  return certificate.issuer === issuer.subject && certificate.verify(issuer.publicKey);
}

/** Those of `roots` to which the first of `chain` leads, through the others. */
export function rootsOf(
  chain: readonly X509Certificate[],
  roots: readonly X509Certificate[],
): X509Certificate[] {
  const [first, ...rest] = chain;
  if (!first) return [];
  const direct = roots.filter((root) => root.raw.equals(first.raw) || isSignedBy(first, root));
  const next = rest.find((each) => isSignedBy(first, each));
  return direct.length > 0 || !next
    ? direct
    : rootsOf([next, ...rest.filter((each) => each !== next)], roots);
}

/** Its DNS names and addresses. */
export function namesOf({ subjectAltName = '' }: X509Certificate): string[] {
  return subjectAltName.split(', ').flatMap((entry) => /^(?:DNS|IP Address):([^"]+)$/.exec(entry)?.[1] ?? []);
}

export function hasName(certificate: X509Certificate, name: string): boolean {
  const match = isIP(name) ? certificate.checkIP(name) : certificate.checkHost(name, { subject: 'never' });
  // A wildcard is no host.
  return match !== undefined || namesOf(certificate).includes(name);
}

/** Its common name, and its groups. */
export function identityOf({ subject }: X509Certificate): { user: string; groups: string[] } {
  const values = (key: string): string[] =>
    subject.split('\n').flatMap((line) => (line.startsWith(`${key}=`) ? [line.slice(key.length + 1)] : []));
  return { user: values('CN')[0] ?? '', groups: values('O') };
}
