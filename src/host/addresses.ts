import { isIP, SocketAddress } from 'node:net';
import { networkInterfaces } from 'node:os';

export interface Address {
  family: 4 | 6;
  /** One spelling for each address. */
  text: string;
}

export function parseAddress(text: string): Address | undefined {
  // Go's parser, which the kubelet uses, takes no zone.
  const family = text.includes('%') ? 0 : isIP(text);
  if (family === 4) return { family, text };
  if (family !== 6) return undefined;
  return { family, text: new SocketAddress({ address: text, family: 'ipv6' }).address };
}

/** Of the live machine. Nothing if they cannot be read. */
export function ownAddresses(): string[] | undefined {
  try {
    const interfaces = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
    return interfaces.flatMap(({ address }) => parseAddress(address)?.text ?? []);
  } catch {
    return undefined;
  }
}
