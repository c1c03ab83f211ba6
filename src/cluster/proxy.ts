// The proxy that Go, and so kubectl, takes from the environment. Unlike most programs, it reads CIDRs in NO_PROXY.
import { BlockList, isIP } from 'node:net';

export function proxyFor({ protocol, hostname, port }: URL, env = process.env): string | undefined {
  const variable = (name: string): string | undefined => env[name] || env[name.toLowerCase()];
  const isSecure = protocol === 'https:';
  const proxy = variable(isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const host = hostname.replace(/^\[|\]$/g, '');
  const exceptions = ['127.0.0.0/8', '::1', ...(variable('NO_PROXY') ?? '').toLowerCase().split(',')];
  const isDirect =
    host === 'localhost' ||
    exceptions.some((each) => covers(each.trim(), host, port || (isSecure ? '443' : '80')));
  if (!proxy || isDirect) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, name = entry, onlyPort = port] =
    /^\[(.*)\]:(\d+)$/.exec(entry) ?? /^([^:]*):(\d+)$/.exec(entry) ?? [];
  if (name === '' || onlyPort !== port) return false;
  const [address = '', length] = name.split('/');
  if (isIP(address)) {
    const [family, bits] = isIP(address) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
    const prefix = Number(length ?? bits);
    if (isIP(host) !== isIP(address) || !Number.isInteger(prefix) || prefix < 0 || prefix > bits)
      return false;
    const network = new BlockList();
    network.addSubnet(address, prefix, family);
    return network.check(host, family);
  }
  const domain = name.replace(/^\*(?=\.)/, '');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}
