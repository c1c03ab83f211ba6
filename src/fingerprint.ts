import { createHash, createHmac } from 'node:crypto';
import { isObject } from './data';
import type { Json } from './data';

const FINGERPRINT_LENGTH = 16;

/** Equal for equal data, whatever the order of its keys. It stays on this node. */
export function digestOfData(data: Json): string {
  const text = JSON.stringify(data, (_, value: Json) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
  return createHash('sha256').update(text).digest('hex');
}

/** What other nodes may see of a digest. With its salt, it cannot be looked up or matched with another cluster's. */
export function fingerprintOf(digest: string, salt: string): string {
  return createHmac('sha256', salt).update(digest).digest('hex').slice(0, FINGERPRINT_LENGTH);
}
