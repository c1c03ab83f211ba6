// Questions to etcd, through its HTTP gateway. Nothing here writes.
import { listAt, parseJson, textAt, valueAt } from '../data';
import type { Json } from '../data';
import { causeOf } from '../errors';
import { request } from '../http';

const DEADLINE = 10_000;
// A value may be as large as a mebibyte.
const PAGE_SIZE = 25;
const HEAD_LENGTH = 400;

export interface EtcdClient {
  url: string;
  tls: { ca?: Buffer | undefined; cert?: Buffer | undefined; key?: Buffer | undefined };
}

async function call({ url, tls }: EtcdClient, path: string, body?: Json): Promise<Json | undefined> {
  const options = { ...tls, agent: false, method: body === undefined ? 'GET' : 'POST' };
  const text = body === undefined ? undefined : JSON.stringify(body);
  return parseJson((await request(new URL(path, url), options, DEADLINE, text)).body);
}

/** The first bytes of each value below a prefix that ends in a slash. The rest is not kept. */
export async function headsUnder(client: EtcdClient, prefix: string): Promise<string[]> {
  const heads: string[] = [];
  const range = { range_end: btoa(prefix.replace(/\/$/, '0')), limit: PAGE_SIZE };
  for (let key = btoa(prefix); ;) {
    const page = await call(client, '/v3/kv/range', { ...range, key });
    if (!valueAt(page, ['header'])) throw new Error(textAt(page, 'message') ?? 'it sends no values');
    const entries = listAt(page, 'kvs');
    heads.push(...entries.map((entry) => atob(textAt(entry, 'value')?.slice(0, HEAD_LENGTH) ?? '')));
    if (valueAt(page, ['more']) !== true) return heads;
    key = btoa(`${atob(textAt(entries.at(-1), 'key') ?? '')}\0`);
  }
}

/** Whether a cluster can spare this member. Nothing if the others hold a quorum, or there are none. */
export async function whyNoQuorum(client: EtcdClient): Promise<string | undefined> {
  const { url, tls } = client;
  const list = await call(client, '/v3/cluster/member/list', {}).catch(causeOf);
  const voters = listAt(list, 'members').filter((member) => valueAt(member, ['isLearner']) !== true);
  if (voters.length === 0)
    return `its members cannot be listed at ${url}: ${textAt(list) ?? textAt(list, 'message') ?? 'the reply holds none'}`;
  const others = voters.filter((member) => textAt(member, 'ID') !== textAt(list, 'header', 'member_id'));
  const states = await Promise.all(
    others.map(async (member) => {
      const other = { url: textAt(member, 'clientURLs', 0) ?? '', tls };
      const health = await call(other, '/health').catch(() => undefined);
      return {
        name: textAt(member, 'name') ?? 'a new member',
        isHealthy: textAt(health, 'health') === 'true',
      };
    }),
  );
  const down = states.flatMap(({ name, isHealthy }) => (isHealthy ? [] : [name]));
  const [left, needed] = [others.length - down.length, Math.floor(voters.length / 2) + 1];
  if (others.length === 0 || left >= needed) return undefined;
  const who = down.length > 0 ? ` (not healthy: ${down.join(', ')})` : '';
  return `it needs ${needed} of its ${voters.length} members, and would have ${left}${who}`;
}
