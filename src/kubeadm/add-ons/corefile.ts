// The Corefiles that kubeadm takes for its own, and replaces. It ignores their order, the zones and the upstream server.

const COMMON =
  `errors, health, ready, kubernetes, kubernetes pods insecure, kubernetes ttl 30, prometheus :9153,
  kubernetes fallthrough in-addr.arpa ip6.arpa, forward, cache 30, loop, reload, loadbalance`.split(/,\s+/);

// Those of 1.16, of 1.17 and 1.18, and of 1.19 to 1.31. It does not know the later one, and so keeps that.
const DEFAULTS = [[], ['health lameduck 5s'], ['health lameduck 5s', 'forward max_concurrent 1000']].map(
  (more) => [...COMMON, ...more].sort().join(),
);

export interface DefaultCorefile {
  zones: string;
  upstream: string;
}

/** The parts in which it may differ from kubeadm's. Nothing if kubeadm keeps it. */
export function asDefaultCorefile(text: string): DefaultCorefile | undefined {
  const [server, ...lines] = text
    .replace(/#.*/g, '')
    .split('\n')
    .map((line) => line.trim().split(/\s+/).join(' '))
    .filter(Boolean);
  const found = { zones: '', upstream: '' };
  let plugin = '';
  const entries = lines.slice(0, -1).flatMap((line) => {
    const [parent, directive] = [plugin, line.replace(/ \{$/, '')];
    if (line === '}') plugin = '';
    else if (line.endsWith(' {')) plugin = `${line.replace(/ .*/, '')} `;
    const [, zones, upstream] = /^(?:kubernetes (.+)|forward \. (\S+))$/.exec(parent + directive) ?? [];
    if (parent === '' && zones !== undefined) found.zones = zones;
    else if (upstream !== undefined) found.upstream = upstream;
    else return line === '}' ? [] : [parent + directive];
    return [directive.replace(/ .*/, '')];
  });
  return server === '.:53 {' && DEFAULTS.includes(entries.sort().join()) ? found : undefined;
}
