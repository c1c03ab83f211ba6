import { existsSync, readFileSync } from 'node:fs';
import { isIP, SocketAddress } from 'node:net';
import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';

export interface Address {
  family: 4 | 6;
  /** One spelling for each address. */
  text: string;
}

export function parseAddress(text: string): Address | undefined {
  // Go's parser, which the kubelet uses, takes no zone. ipaddr.js would also take octal, hex and short forms.
  const family = text.includes('%') ? 0 : isIP(text);
  if (family === 4) return { family, text };
  if (family !== 6) return undefined;
  return { family, text: new SocketAddress({ address: text, family: 'ipv6' }).address };
}

/** Such as `loopback`, `linkLocal` or `multicast`. */
export function rangeOf({ text }: Address): string {
  return ipaddr.parse(text).range();
}

/** The tenth address of a subnet, which may be written with any address in it. Nothing if it is no subnet. */
export function tenthAddressIn(subnet: string): string | undefined {
  // In a subnet, kubeadm passes over leading zeros, where ipaddr.js would read octal.
  const cidr = subnet.replace(/\b0+(?=\d)/g, '');
  const address = parseAddress(cidr.replace(/\/.*/, ''));
  if (!address || !ipaddr.isValidCIDR(cidr)) return undefined;
  const bytes = (address.family === 4 ? ipaddr.IPv4 : ipaddr.IPv6).networkAddressFromCIDR(cidr).toByteArray();
  // A subnet that holds ten addresses ends in at least four zero bits, so nothing carries.
  return parseAddress(ipaddr.fromByteArray(bytes.with(-1, (bytes.at(-1) ?? 0) | 10)).toString())?.text;
}

/** An address and a port, as a URL writes them. */
export function withPort(address: string, port: number | string): string {
  return `${address.includes(':') ? `[${address}]` : address}:${port}`;
}

/** Nothing if the address is none that a URL can hold. */
export function serverUrl(address: string, port: number | string): string | undefined {
  const url = `https://${withPort(address, port)}`;
  return URL.canParse(url) ? url : undefined;
}

/**
 * Of the live machine, or nothing if they cannot be read. Node's own list leaves out an interface that has no
 * carrier yet, whose address the kubelet accepts.
 */
export function ownAddresses(): string[] | undefined {
  try {
    const listed = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
    const v4 = kernelTable('fib_trie').match(/[\d.]+(?=\n +\/32 host LOCAL)/g) ?? [];
    const v6 = (kernelTable('if_inet6').match(/^[\da-f]{32}/gm) ?? []).map((hex) =>
      ipaddr.fromByteArray([...Buffer.from(hex, 'hex')]).toString(),
    );
    const all = [...listed.map(({ address }) => address), ...v4, ...v6];
    return [...new Set(all.flatMap((address) => parseAddress(address)?.text ?? []))];
  } catch {
    return undefined;
  }
}

function kernelTable(name: string): string {
  const path = `/proc/net/${name}`;
  return existsSync(path) ? readFileSync(path, 'utf8') : '';
}
