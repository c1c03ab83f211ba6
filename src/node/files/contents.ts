// What a file holds, in a form that can be compared and gives nothing away. Comments and layout do not count.
import { createPublicKey } from 'node:crypto';
import type { FileContents } from '../../cluster/record';
import { isObject, listAt, textAt } from '../../data';
import type { Json } from '../../data';
import { unlessFailed } from '../../errors';
import { digestOfData, fingerprintOf } from '../../fingerprint';
import { yaml } from '../../formats/yaml';
import type { Host } from '../../host/host';
import { bytesOf, firstRoot, hostSource } from '../../host/view';
import type { PathFlag } from '../../kubeadm/flags/facts';

export type { FileContents };

export const IDENTITY = 'identity';

const PEM_BLOCK = /^-----BEGIN [A-Z\d ]+-----[^-]+-----END [A-Z\d ]+-----/gm;

/** Nothing if it cannot be read. */
export function contentsOf(host: Host, path: string, use: PathFlag | undefined): FileContents | undefined {
  const bytes = unlessFailed(() => bytesOf(host, path));
  if (!bytes) return undefined;
  const blocks = use?.holds ? null : bytes.toString().match(PEM_BLOCK);
  if (blocks) {
    const keys = use?.shared === 'keys' ? blocks.flatMap(publicKeyIn) : [];
    const parts = keys.length > 0 ? keys : blocks.map((block) => block.replace(/\s/g, ''));
    return { digest: digestOfData(parts.toSorted()), ...(keys.length > 0 && { keys }) };
  }
  const data = unlessFailed(() => firstRoot(hostSource(host, path, yaml)))?.value;
  if (!isObject(data)) return { digest: digestOfData(bytes.toString('base64')) };
  const encryption = use?.holds === 'encryption' ? encryptionIn(data) : [];
  return { digest: digestOfData(data), ...(encryption.length > 0 && { encryption }) };
}

/** The same, as other nodes may see it. */
export function salted({ digest, keys, encryption }: FileContents, salt: string): FileContents {
  const hidden = (text: string): string => text.replace(/[\da-f]{64}$/, (each) => fingerprintOf(each, salt));
  return {
    digest: hidden(digest),
    ...(keys && { keys: keys.map(hidden) }),
    ...(encryption && {
      encryption: encryption.map((entry) => ({ ...entry, keys: entry.keys.map(hidden) })),
    }),
  };
}

/** A private key, its public half and a certificate for it are one key. */
function publicKeyIn(pem: string): string[] {
  try {
    return [digestOfData(createPublicKey(pem).export({ type: 'spki', format: 'der' }).toString('base64'))];
  } catch {
    return [];
  }
}

function encryptionIn(config: Json): NonNullable<FileContents['encryption']> {
  return listAt(config, 'resources').map((entry) => ({
    resources: listAt(entry, 'resources').map((name) => textAt(name)?.replace(/^([^*.]+)\.$/, '$1') ?? ''),
    keys: listAt(entry, 'providers').flatMap(keysOf),
  }));
}

function keysOf(provider: Json): string[] {
  return Object.entries(isObject(provider) ? provider : {}).flatMap(([type, settings]) => {
    if (type === IDENTITY) return settings === null ? [] : [IDENTITY];
    if (type === 'kms')
      return [`kms:${textAt(settings, 'apiVersion') ?? 'v1'}:${textAt(settings, 'name') ?? ''}:`];
    return listAt(settings, 'keys').map((key) => {
      const secret = Buffer.from(textAt(key, 'secret') ?? '', 'base64').toString('hex');
      return `${type}:v1:${textAt(key, 'name') ?? ''}:${digestOfData(secret)}`;
    });
  });
}

/** Whether a value in etcd, of which `head` is the beginning, takes this key to read. */
export function isStoredWith(key: string, head: string): boolean {
  const mark = 'k8s:enc:';
  return key === IDENTITY ? !head.startsWith(mark) : head.startsWith(mark + key.replace(/[^:]*$/, ''));
}
