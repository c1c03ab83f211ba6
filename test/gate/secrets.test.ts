// No secret reaches the shared configuration or a report.
import { readFileSync } from 'node:fs';
import { adopt } from '../../src';
import { PATCHES } from '../adopt/node';
import { run } from '../support/command';
import { API_SERVER, editedNode } from './node';

const SECRET = 'hunter2';
const shared = ({ config }: { config: string }) => readFileSync(config, 'utf8');

test.each([
  ['DB_PW', SECRET],
  ['REDIS_URL', `redis://:${SECRET}@cache`],
  ['HTTPS_PROXY', `http://me:${SECRET}@proxy.example.test:3128`],
  ['HTTPS_PROXY', `me:${SECRET}@proxy.example.test:3128`],
  ['GOOGLE_APPLICATION_CREDENTIALS', `{"key": "${SECRET}"}`],
  ['COLOUR', `/${SECRET}`],
])('the variable %s=%s goes into a patch', async (name, value) => {
  const [adopted, given] = [editedNode(), editedNode()];
  adopted.editPod(API_SERVER, (_, container) => (container.env = [{ name, value }]));

  const reports = [
    await adopt(adopted.options),
    await given.set(API_SERVER, [], { env: [`${name}=${value}`] }),
  ];

  expect(JSON.stringify(reports)).not.toContain(SECRET);
  for (const node of [adopted, given]) expect(shared(node)).not.toContain(SECRET);
  expect(given.patches()).toContain(SECRET);
});

test.each([
  `https://me:${SECRET}@keys.example.test/jwks`,
  `https://keys.example.test/jwks?sig=${SECRET}`,
  `https://keys.example.test/#${SECRET}`,
])('a flag with the URL %s goes into a patch', async (url) => {
  const node = editedNode();
  const report = await node.set(API_SERVER, [`service-account-jwks-uri=${url}`]);
  expect(report.adopted).toMatchObject([{ storedIn: PATCHES }]);
  expect(shared(node) + JSON.stringify(report)).not.toContain(SECRET);
});

test("etcd's discovery user, which may hold its password, goes into a patch", async () => {
  const node = editedNode();
  const report = await node.set('etcd', [`discovery-user=root:${SECRET}`]);
  expect(shared(node) + JSON.stringify(report)).not.toContain(SECRET);
  expect(node.patches()).toContain(SECRET);
});

test('what is known to be harmless is shared', async () => {
  const node = editedNode();
  await node.set(API_SERVER, ['service-account-jwks-uri=https://keys.example.test:8443/jwks'], {
    env: ['GOMEMLIMIT=4GiB'],
  });
  await node.set('etcd', [], { env: ['ETCD_QUOTA_BACKEND_BYTES=8589934592'] });
  expect(node.patches()).toBe('');
});

test('set --cluster-wide shares a secret, and still does not print it', () => {
  const node = editedNode();
  const { status, stdout } = run([
    'set',
    API_SERVER,
    `--env=DB_PW=${SECRET}`,
    '--cluster-wide',
    ...node.flags,
  ]);
  expect([status, stdout.includes(SECRET), shared(node).includes(SECRET)]).toEqual([0, false, true]);
});

describe.each([
  ['in two words', { args: ['--vault-token', SECRET] }],
  ['in two words, and short', { args: ['--pin', '7391'] }],
  ['under a name that tells nothing', { args: [`--role=${SECRET}`] }],
  ['as an operand', { command: ['login', SECRET] }],
  ['in a script', { command: ['sh', '-c', `login -u me -p ${SECRET} && exec agent`] }],
  [
    'in a header',
    { livenessProbe: { httpGet: { port: 80, httpHeaders: [{ name: 'X-Key', value: SECRET }] } } },
  ],
])("a second container's secret %s", (_, words) => {
  test.each([
    ['adopt', 'text'],
    ['adopt', 'json'],
    ['apply --prune', 'text'],
    ['apply --prune', 'json'],
  ])('is not printed by %s as %s', (command, format) => {
    const node = editedNode();
    node.editPod(API_SERVER, (spec) =>
      spec.containers.push({ name: 'agent', image: 'example.test/agent:1', ...words }),
    );

    const { stdout, stderr } = run([...command.split(' '), '--dry-run', `--output=${format}`, ...node.flags]);

    expect(stdout).toContain('example.test/agent:1');
    expect((stdout + stderr).replaceAll(node.directory, '')).not.toMatch(/hunter2|7391/);
  });
});
