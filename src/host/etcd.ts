// Whether an etcd cluster can spare one member, by the members' own account.
import { listAt, parseJson, textAt, valueAt } from '../data';
import type { Json } from '../data';
import { causeOf } from '../errors';
import { request } from '../http';

const DEADLINE = 10_000;

export interface EtcdClient {
  url: string;
  tls: { ca?: Buffer | undefined; cert?: Buffer | undefined; key?: Buffer | undefined };
}

/** Nothing if the others hold a quorum, or there are none. */
export async function whyNoQuorum({ url, tls }: EtcdClient): Promise<string | undefined> {
  const call = async (base: string, path: string, body?: string): Promise<Json | undefined> => {
    const options = { ...tls, agent: false, method: body === undefined ? 'GET' : 'POST' };
    return parseJson((await request(new URL(path, base), options, DEADLINE, body)).body);
  };
  const list = await call(url, '/v3/cluster/member/list', '{}').catch(causeOf);
  const voters = listAt(list, 'members').filter((member) => valueAt(member, ['isLearner']) !== true);
  if (voters.length === 0)
    return `its members cannot be listed at ${url}: ${textAt(list) ?? textAt(list, 'message') ?? 'the reply holds none'}`;
  const others = voters.filter((member) => textAt(member, 'ID') !== textAt(list, 'header', 'member_id'));
  const states = await Promise.all(
    others.map(async (member) => {
      const health = await call(textAt(member, 'clientURLs', 0) ?? '', '/health').catch(() => undefined);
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
