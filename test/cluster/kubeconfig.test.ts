// Whatever kubeconfig works in kubectl works here, and no other.
import { parse } from 'yaml';
import { manifestOf, startControlPlane } from './adopt-node';
import type { ControlPlane } from './adopt-node';
import { eventually } from './bed';

const DIRECTORY = '/run/kube';
const V1 = 'client.authentication.k8s.io/v1';
const PROXY = `require('http').createServer().on('connect', ({ url }, client) => {
  require('fs').appendFileSync('${DIRECTORY}/proxied', url);
  const server = require('net').connect(6443, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\\r\\n\\r\\n'));
  client.on('error', () => {}).pipe(server.on('error', () => {})).pipe(client);
}).listen(3128, '127.0.0.1', () => console.log('ready'))`;

let node: ControlPlane;
let admin: { cluster: object; user: Record<string, string> };

beforeAll(async () => {
  node = await startControlPlane();
  const config = parse(await node.api.read('/etc/kubernetes/admin.conf'));
  admin = { cluster: config.clusters[0].cluster, user: config.users[0].user };
  await node.api.must(`mkdir ${DIRECTORY}; cd ${DIRECTORY}; kubectl create serviceaccount robot
    kubectl create clusterrolebinding robot --clusterrole=cluster-admin --serviceaccount=default:robot --group=operators
    kubectl create token robot >token`);
  const plugin = (status: string) => `#!/bin/sh
echo "$KUBERNETES_EXEC_INFO $GREETING $*" >>${DIRECTORY}/runs; echo 'Touch your key.' >&2
printf '%s\\n' '{"apiVersion": "${V1}", "kind": "ExecCredential", "status": ${status}}'\n`;
  const pem = (key: string) => atob(admin.user[`client-${key}-data`]);
  const scripts = {
    'by-token': plugin(JSON.stringify({ token: (await node.api.read(`${DIRECTORY}/token`)).trim() })),
    'by-certificate': plugin(
      JSON.stringify({ clientCertificateData: pem('certificate'), clientKeyData: pem('key') }),
    ),
    failing: '#!/bin/sh\nexit 7\n',
    silent: '#!/bin/sh\n',
  };
  for (const [name, text] of Object.entries(scripts))
    await node.api.write(`${DIRECTORY}/${name}`, text, 0o755);
  const proxy = node.api.start(['node', '-e', PROXY]);
  await eventually(() => proxy.stdout.includes('ready'));
});

const exec = (command: string, more = {}) => ({
  exec: { apiVersion: V1, interactiveMode: 'IfAvailable', command, ...more },
});

async function compare(user: object, { cluster = {}, env = {}, flags = [] as string[] } = {}) {
  const config = {
    clusters: [
      { name: 'c', cluster: { ...admin.cluster, ...cluster } },
      { name: 'unused', cluster: {} },
    ],
    users: [{ name: 'u', user }],
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'x',
  };
  await node.api.write(`${DIRECTORY}/config`, JSON.stringify(config));
  const traces = async () =>
    (await node.api.sh(`cd ${DIRECTORY}; cat runs proxied 2>/dev/null || true; rm -f runs proxied`)).stdout;
  const common = ['--kubeconfig', `${DIRECTORY}/config`, ...flags];
  const kubectl = await node.api.run(
    ['kubectl', 'get', '--raw', '/api/v1/namespaces/kube-system/configmaps/kubeadm-config', ...common],
    { env },
  );
  const theirs = await traces();
  const { stdout, stderr } = await node.api.run(['kubeadm-patcher', 'preflight', '-o', 'json', ...common], {
    env,
  });
  const problem = JSON.parse(stdout).findings.find(({ rule }) => rule === 'cluster');
  return {
    works: [kubectl.status === 0, problem === undefined],
    problem,
    stderr,
    theirs,
    ours: await traces(),
  };
}

test.each([
  ['a relative tokenFile', () => ({ tokenFile: 'token' }), undefined],
  ['a tokenFile beside a stale token', () => ({ tokenFile: 'token', token: 'stale' }), undefined],
  ['a missing tokenFile', () => ({ tokenFile: 'gone' }), /its tokenFile gone cannot be read/],
  [
    'impersonation of a group that may',
    () => ({
      ...admin.user,
      as: 'a',
      'as-groups': ['b', 'operators'],
      'as-uid': '1',
      'as-user-extra': { 'x/y': ['z'] },
    }),
    undefined,
  ],
  ['impersonation of a user who may not', () => ({ ...admin.user, as: 'a' }), /Forbidden.*User "a"/],
  ['a plugin that gives a certificate', () => exec('./by-certificate'), undefined],
  ['a plugin that fails', () => exec('./failing'), /credential plugin .\/failing ended with 7/],
  [
    'a plugin that prints nothing',
    () => exec('./silent'),
    /credential plugin .\/silent printed no ExecCredential/,
  ],
  [
    'a plugin that is missing',
    () => exec('cloud-login', { installHint: 'Get it.' }),
    /cloud-login is not installed. Get it./,
  ],
  [
    'a plugin that needs a terminal',
    () => exec('./by-token', { interactiveMode: 'Always' }),
    /needs a terminal/,
  ],
])('%s', async (_, user, cause) => {
  const { works, problem } = await compare(user());
  expect([works, problem?.message]).toEqual([[!cause, !cause], cause && expect.stringMatching(cause)]);
});

test('a plugin is run once, is told what kubectl tells it, and its prompt is seen', async () => {
  const user = exec('./by-token', {
    args: ['a', 'b'],
    env: [{ name: 'GREETING', value: 'hello' }],
    provideClusterInfo: true,
  });
  const { works, ours, theirs, stderr } = await compare(user);

  // kubectl ends its JSON with a newline.
  const told = (runs: string) =>
    [...runs.matchAll(/(\{.*\})\s+(.*)/g)].map(([, info, rest]) => [JSON.parse(info), rest]);
  expect(told(theirs)).toHaveLength(1);
  expect([works, told(ours), stderr]).toEqual([[true, true], told(theirs), 'Touch your key.\n']);
});

test.each([
  [{ HTTPS_PROXY: 'http://127.0.0.1:3128' }, true],
  [{ https_proxy: '127.0.0.1:3128', no_proxy: 'example.com' }, true],
  [{ HTTPS_PROXY: 'http://127.0.0.1:3128', NO_PROXY: '192.0.2.0/24' }, false],
])('with %j, the proxy is used: %s', async (env, isUsed) => {
  const { works, ours, theirs } = await compare(admin.user, { env });
  expect([works, ours !== '', theirs !== '']).toEqual([[true, true], isUsed, isUsed]);
});

test("when the load balancer is down, the node's own API server is used, with a warning", async () => {
  const { works, problem } = await compare(admin.user, { cluster: { server: 'https://127.0.0.1:1' } });
  expect([works[0], problem]).toMatchObject([
    false,
    { severity: 'warning', remedy: expect.stringContaining('own API server') },
  ]);
});

test('--request-timeout ends the wait for a server that does not answer', async () => {
  const silent = node.api.start([
    'node',
    '-e',
    "require('net').createServer(() => {}).listen(7443, '127.0.0.1', () => console.log('ready'))",
  ]);
  await eventually(() => silent.stdout.includes('ready'));
  await node.api.must(`mv ${manifestOf('kube-apiserver')} /run`);

  const { problem } = await compare(admin.user, {
    cluster: { server: 'https://127.0.0.1:7443' },
    flags: ['--request-timeout=1'],
  });

  await node.reset();
  expect(problem).toMatchObject({
    severity: 'unknown',
    message: expect.stringContaining('no answer within 1 s'),
  });
});

test('nodes that may not be listed are named as not checked', async () => {
  await node.api.must(`kubectl create clusterrole maps --verb=get --resource=configmaps
    kubectl create clusterrolebinding maps --clusterrole=maps --user=nobody`);
  const { report } = await node.run('preflight', '--kubeconfig', await node.api.kubeconfig('nobody'));
  expect(report.notChecked).toContainEqual(expect.stringMatching(/^the cluster's nodes \(Forbidden/));
});
