// A real API server cannot be made to answer 429 or 503 on cue, so a small one of our own does.
import { execFile } from 'node:child_process';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { parse } from 'yaml';
import { COMMAND } from '../support/command';
import { fixture, writeTree } from '../support/files';
import { MANIFEST, sampleNode, VAR_DIR } from '../support/sample-node';

const TOKEN = 'a-bearer-token';

/** `interfere` sees each request for kubeadm-config, and may give a status to answer it with. */
async function repairAgainst(interfere: (method: string, count: number) => number | undefined) {
  const requests: Record<string, number> = { GET: 0, PATCH: 0 };
  const server = createServer(({ method = '', url = '' }, response) => {
    const name = /configmaps\/(.*-config)$/.exec(url)?.[1];
    const isAddOn = /\/(coredns|kube-dns|kube-proxy)$/.test(url);
    const status =
      name === 'kubeadm-config' ? interfere(method, ++requests[method]) : isAddOn ? 403 : undefined;
    const body = name ? parse(fixture(`kubeadm/1.34.3/configmaps/${name}.yaml`)) : { items: [] };
    response.writeHead(status ?? 200, status === 429 ? { 'Retry-After': '0' } : {});
    response.end(JSON.stringify(status ? { message: 'not now' } : body));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const node = sampleNode();
  const cluster = {
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    'insecure-skip-tls-verify': true,
  };
  const kubeconfig = {
    clusters: [{ name: 'c', cluster }],
    users: [{ name: 'u', user: { token: TOKEN } }],
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'x',
  };
  writeTree(node.directory, { kubeconfig: JSON.stringify(kubeconfig) });
  const args = [COMMAND, 'repair', ...node.flags, '--kubeconfig', join(node.directory, 'kubeconfig')];
  const result = await new Promise<{ status: unknown; output: string }>((resolve) => {
    execFile(process.execPath, args, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, output: stdout + stderr }),
    );
  });
  server.close();
  expect(result.output).not.toContain(TOKEN);
  return { ...result, requests, isFixed: node.read(MANIFEST).includes(VAR_DIR) };
}

test('a write that is answered 429 is sent again', async () => {
  const result = await repairAgainst((method, count) => (method === 'PATCH' && count < 3 ? 429 : undefined));
  expect(result).toMatchObject({ status: 0, requests: { PATCH: 3 }, isFixed: true });
});

test('a server that never stops answering 429 is given up on, and the local fix lands', async () => {
  const result = await repairAgainst((method) => (method === 'PATCH' ? 429 : undefined));
  expect(result).toMatchObject({ status: 4, requests: { PATCH: 4 }, isFixed: true });
  expect(result.output).toContain('answered 429: not now');
});

test('a read that is answered 503 is sent again', async () => {
  const result = await repairAgainst((method, count) => (method === 'GET' && count === 1 ? 503 : undefined));
  expect(result).toMatchObject({ status: 0, requests: { PATCH: 1 } });
});

test('a write that is answered 503 is not sent again, since it may have been made', async () => {
  const result = await repairAgainst((method) => (method === 'PATCH' ? 503 : undefined));
  expect(result).toMatchObject({ status: 4, requests: { PATCH: 1 }, isFixed: true });
});

test('a ConfigMap that keeps changing does not hold up the local fix', async () => {
  const result = await repairAgainst((method) => (method === 'PATCH' ? 409 : undefined));
  expect(result).toMatchObject({ status: 4, isFixed: true });
});
