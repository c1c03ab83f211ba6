// A real API server cannot be made to forget a list, or to page for ever, on cue.
import { createServer } from 'node:http';
import type { ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { collect, connect } from '../../src/cluster/api';
import { proxyFor } from '../../src/cluster/proxy';

jest.mock('../../src/cluster/kubeconfig', () => ({
  loadCredentials: ({ server }) => ({ server, requestOptions: async () => ({}), expiry: () => undefined }),
}));

async function listFrom(answer: (token: string | null, response: ServerResponse) => object | undefined) {
  const server = createServer(({ url = '' }, response) => {
    const body = answer(new URL(url, 'http://api').searchParams.get('continue'), response);
    if (body) response.end(JSON.stringify(body));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const api = await connect({ server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
  return collect(api, '/api/v1/nodes', (item) => [item]).finally(() => server.close().closeAllConnections());
}

test('a list starts again after a 410, and holds each item once', async () => {
  let starts = 0;
  const items = await listFrom((token, response) => {
    if (!token) return { items: [`a${++starts}`], metadata: { continue: 'next' } };
    if (starts === 1) response.statusCode = 410;
    return { items: ['b'] };
  });
  expect(items).toEqual(['a2', 'b']);
});

test('a list that always expires fails with the cause', async () => {
  const answer = (token, response) =>
    token ? ((response.statusCode = 410), { message: 'too old' }) : { metadata: { continue: 'next' } };
  await expect(listFrom(answer)).rejects.toThrow('answered 410: too old');
});

test('a list that never ends is given up', async () => {
  await expect(listFrom(() => ({ metadata: { continue: 'again' } }))).rejects.toThrow(
    'has not ended after 2000 pages',
  );
});

test('a reply that never ends is given up', async () => {
  const flood = (_, response: ServerResponse) => void response.write(Buffer.alloc(65 * 2 ** 20, ' '));
  await expect(listFrom(flood)).rejects.toThrow('its reply is larger than 64 MiB');
});

// As golang.org/x/net/http/httpproxy documents it.
test.each([
  ['api.example', '', true],
  ['localhost', '', false],
  ['127.0.0.2', '', false],
  ['api.example', '*', false],
  ['api.example', 'other, example', false],
  ['example', '.example', true],
  ['api.example', '.example', false],
  ['api.example', 'pi.example', true],
  ['api.example', 'api.example:443', true],
  ['api.example', 'API.example:6443', false],
  ['10.1.2.3', '10.0.0.0/8', false],
  ['11.1.2.3', '10.0.0.0/8', true],
  ['[fd00::1]', 'fd00::/8', false],
])('%s with NO_PROXY=%s goes through the proxy: %s', (host, no_proxy, isProxied) => {
  expect(proxyFor(new URL(`https://${host}:6443`), { HTTPS_PROXY: 'proxy:3128', no_proxy })).toBe(
    isProxied ? 'http://proxy:3128' : undefined,
  );
});
