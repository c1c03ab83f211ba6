// Who rehearses what, and what becomes of the answer. One control plane goes through these in order.
import { stringify } from 'yaml';
import { CONFIG, eventually, OLD_VERSION, startControlPlanes, VERSION, type ControlPlane } from '../../bed';
import { IMAGES } from '../../bed/kubelet/paths';
import { expectStatus, patcher, storedTexts } from '../../operator';

const API_SERVER = '/etc/kubernetes/manifests/kube-apiserver.yaml';
const SCHEDULER = '/etc/kubernetes/manifests/kube-scheduler.yaml';
const POLICY = '/etc/kubernetes/audit/policy.yaml';
const BAD_POLICY = '/etc/kubernetes/audit/bad.yaml';
const ENCRYPTION = '/etc/kubernetes/pki/encryption.yaml';
// A release accepts only the one before it here, which no table of ours knows.
const OUTDATED = 'show-hidden-metrics-for-version';
const UPGRADE = ['kubeadm', 'upgrade', 'apply', `v${VERSION}`, '--yes', '--config', CONFIG.upgrade];

let node: ControlPlane;

const policy = (level: string) =>
  stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level }] });
const encryption = (secret: string) =>
  stringify({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [
      {
        resources: ['secrets'],
        providers: [{ identity: {} }, { aescbc: { keys: [{ name: 'first', secret }] } }],
      },
    ],
  });
/** The images that have been run since the last call. */
const containers = async () =>
  (await node.must('touch /run/ctr.log; cat /run/ctr.log; : >/run/ctr.log')).match(/[^/\n]+$/gm) ?? [];
const everything = async () => [
  await node.read(API_SERVER),
  await storedTexts(node),
  await node.must('pgrep -x kube-apiserver'),
];

beforeAll(async () => {
  [node] = await startControlPlanes();
  await node.write(POLICY, policy('None'));
  await node.write(BAD_POLICY, policy('Everything'));
});
beforeEach(containers);

test('a steady node starts nothing', async () => {
  expect(await expectStatus(node, 0, 'preflight')).not.toContain('rehears');
  expect(await containers()).toEqual([]);
});

test.each([[[]], [['--dry-run']]])(
  "a bad policy is refused in the API server's words, and nothing is touched: %j",
  async (options) => {
    const before = await everything();

    const output = await expectStatus(
      node,
      2,
      'set',
      'kube-apiserver',
      `audit-policy-file=${BAD_POLICY}`,
      ...options,
    );

    expect(output).toContain(
      `error: ${BAD_POLICY}: with this change, kube-apiserver does not start with the file of --audit-policy-file`,
    );
    expect(output).toMatch(/Unsupported value: "Everything"[^]*Nothing was changed\./);
    expect(await everything()).toEqual(before);
    expect(await containers()).toEqual([`kube-apiserver:v${OLD_VERSION}`]);
  },
);

test('a complaint of several lines is quoted whole', async () => {
  const file = '/etc/kubernetes/audit/authentication.yaml';
  const jwt = [
    {
      issuer: { url: 'https://issuer.example.test', audiences: ['a'] },
      claimMappings: { username: { expression: 'claims.sub +' } },
    },
  ];
  await node.write(
    file,
    stringify({ apiVersion: 'apiserver.config.k8s.io/v1beta1', kind: 'AuthenticationConfiguration', jwt }),
  );

  const output = await expectStatus(node, 2, 'set', 'kube-apiserver', `authentication-config=${file}`);

  expect(output).toMatch(
    /claimMappings\.username\.expression.*Syntax error.*\n +\| claims\.sub \+\n +\| \.+\^/,
  );
});

test('a good change is rehearsed once, although it is planned again under the lock', async () => {
  await node.write(ENCRYPTION, encryption(Buffer.alloc(32, 'k').toString('base64')));
  const settings = [`audit-policy-file=${POLICY}`, `encryption-provider-config=${ENCRYPTION}`];

  const output = await expectStatus(node, 0, 'set', 'kube-apiserver', ...settings);

  expect(output).toMatch(new RegExp(`Checked: [^:]*a rehearsal of kube-apiserver v${OLD_VERSION}`));
  expect(await containers()).toEqual([`kube-apiserver:v${OLD_VERSION}`]);
});

test('a file that has broken under a running pod is an error, stops a restart, and shows no key', async () => {
  const good = await node.read(ENCRYPTION);
  const secret = Buffer.alloc(31, 'Zk').toString('base64');

  for (const text of [encryption(secret), encryption(secret).replace(/^kind.*\n/m, '')]) {
    await node.write(ENCRYPTION, text);
    const output = await expectStatus(node, 1, 'preflight');

    expect(output).toContain(
      `[ERROR component-start] kube-apiserver does not start with the file of --encryption-provider-config\n  ${ENCRYPTION}\n`,
    );
    expect(output).not.toContain(secret.slice(0, 12));
    expect(await expectStatus(node, 2, 'set', 'kube-apiserver', 'v=3')).toContain('In a rehearsal, it said');
  }

  await node.write(ENCRYPTION, good);
  expect(await expectStatus(node, 0, 'preflight')).toMatch(/Checked: [^:]*a rehearsal of kube-apiserver/);
});

test.each([
  ['32 bytes', (key) => `{name: a, ${key}}`, 32],
  ['24 bytes, which has no padding', (key) => `{name: a, secret ${key}}`, 24],
])('a key of %s is not shown if the program takes it for a field', async (_, entry, bytes) => {
  const key = Buffer.alloc(bytes, 'secret').toString('base64');
  const good = await node.read(ENCRYPTION);
  await node.write(ENCRYPTION, encryption('KEY').replace(/name: first\s+secret: KEY/, entry(key)));

  const output = await expectStatus(node, 1, 'preflight').finally(() => node.write(ENCRYPTION, good));

  expect(output).toMatch(/unknown field .*keys\[0\].*\*\*\*/);
  expect(output).not.toContain(key.slice(0, 12));
});

test('a line of another file is not shown if the program takes it for a policy', async () => {
  const file = '/etc/kubernetes/audit/tokens.csv';
  await node.write(file, 'hunter2,admin,1\n');

  const settings = ['authorization-mode=Node,RBAC,ABAC', `authorization-policy-file=${file}`];
  const output = await expectStatus(node, 2, 'set', 'kube-apiserver', ...settings);

  expect(output).toContain('line 1: ***');
  expect(output).not.toContain('hunter2');
});

test('a link into a writable mount is followed, and pointing it elsewhere is a change', async () => {
  await node.write('/srv/rw/good.yaml', policy('None'));
  await node.write('/srv/rw/bad.yaml', policy('Everything'));
  await node.must('mkdir /srv/ro; ln -s /srv/rw/good.yaml /srv/ro/policy.yaml');
  const volumes = ['--volume=/srv/ro:/srv/ro:ro', '--volume=/srv/rw:/srv/rw'];

  expect(
    await expectStatus(node, 0, 'set', 'kube-apiserver', 'audit-policy-file=/srv/ro/policy.yaml', ...volumes),
  ).toMatch(/Checked: [^:]*a rehearsal of kube-apiserver/);

  await node.must('ln -sf /srv/rw/bad.yaml /srv/ro/policy.yaml');
  expect(await expectStatus(node, 1, 'preflight')).toContain('Unsupported value: "Everything"');
  await node.must('ln -sf /srv/rw/good.yaml /srv/ro/policy.yaml');
});

test('a scheduler that serves nothing gives its answer too', async () => {
  expect(await expectStatus(node, 0, 'set', 'kube-scheduler', 'secure-port=0', '--dry-run')).toMatch(
    /Checked: [^:]*a rehearsal of kube-scheduler/,
  );
});

test('a pod that is down has one finding, and each of its two faults can be mended', async () => {
  await node.must(
    `sed -i 's/^    - --leader-elect=true/&\\n    - --tls-min-version=none\\n    - --tls-cipher-suites=TLS_ROT13/' ${SCHEDULER}`,
  );
  await eventually(async () =>
    (await node.pods()).some(({ failures, name }) => name === 'kube-scheduler' && failures > 0),
  );

  const { findings } = JSON.parse((await patcher(node, 'preflight', '--output=json')).stdout);
  expect(findings.filter(({ severity }) => severity === 'error')).toMatchObject([
    {
      rule: 'component-start',
      message: 'kube-scheduler does not start with --tls-cipher-suites',
      location: { file: SCHEDULER, excerpt: expect.stringContaining('tls-cipher-suites') },
    },
  ]);

  expect(await expectStatus(node, 1, 'unset', 'kube-scheduler', 'tls-cipher-suites')).toContain(
    'it does not start without the change either',
  );
  await expectStatus(node, 0, 'unset', 'kube-scheduler', 'tls-min-version');
});

test('what only the container breaks is no refusal, if the pod that runs fails in the same way', async () => {
  // No valid setting is known that does this, so the container is made to spoil one.
  await node.must('mv /opt/bin/ctr /opt/bin/real-ctr');
  await node.write(
    '/opt/bin/ctr',
    '#!/bin/bash\nexec real-ctr "${@/--leader-elect=true/--leader-elect=perhaps}"\n',
    0o755,
  );
  await node.settled();

  const output = await expectStatus(node, 0, 'set', 'kube-scheduler', 'v=3', '--dry-run').finally(() =>
    node.must('mv /opt/bin/real-ctr /opt/bin/ctr'),
  );

  expect(output).toMatch(
    /Not checked: .*a rehearsal of kube-scheduler \S+ \(the pod that runs fails it too: .*perhaps/,
  );
  expect(await containers()).toHaveLength(2);
});

test.each([
  ['ctr is not installed', 'mv /opt/bin/ctr /opt/ctr', 'mv /opt/ctr /opt/bin'],
  [
    'not on this node; `kubeadm config images pull --kubernetes-version v1.33.4 --image-repository bed.test`',
    `mv ${IMAGES} /opt/images`,
    `mv /opt/images ${IMAGES}`,
  ],
  [
    'less than 512 MiB are free',
    'echo "MemAvailable: 300000 kB" >/run/meminfo; mount --bind /run/meminfo /proc/meminfo',
    'umount /proc/meminfo',
  ],
  ['no runtime is at', 'rm /run/containerd/containerd.sock', 'touch /run/containerd/containerd.sock'],
])('a change goes on without a rehearsal, and says why: %s', async (cause, takeAway, giveBack) => {
  await node.must(takeAway);

  const output = await expectStatus(node, 0, 'set', 'kube-scheduler', 'v=4', '--dry-run').finally(() =>
    node.must(giveBack),
  );

  expect(output.slice(output.indexOf('Not checked: '))).toContain(
    `a rehearsal of kube-scheduler v${OLD_VERSION} (${cause}`,
  );
});

test('the program is right where a table says otherwise', async () => {
  // By its tag this is 1.34, which has lost the gate. The program is 1.33's.
  await node.must(`
    ln -s $(readlink ${IMAGES}/kube-scheduler:v${OLD_VERSION}) ${IMAGES}/kube-scheduler:v1.34.0
    cp ${SCHEDULER} /run/scheduler.yaml
    sed -i 's/:v${OLD_VERSION}/:v1.34.0/; s/^    - --leader-elect=true/&\\n    - --feature-gates=ElasticIndexedJob=true/' ${SCHEDULER}`);
  await node.settled();
  await node.must(['touch', SCHEDULER]);
  const claim = 'kube-scheduler 1.34 does not start with the feature gate ElasticIndexedJob';

  expect((await patcher(node, 'preflight', '--no-rehearsal')).stdout).toContain(claim);
  expect((await patcher(node, 'preflight')).stdout).not.toContain(claim);

  await node.must(`cp /run/scheduler.yaml ${SCHEDULER}; rm ${IMAGES}/kube-scheduler:v1.34.0`);
  await node.settled();
});

describe('a setting that only the next release rejects', () => {
  beforeAll(async () => {
    await expectStatus(node, 0, 'set', 'kube-apiserver', `${OUTDATED}=1.32`);
  });

  test('is not checked without the images, and the report says how to get them', async () => {
    const output = await expectStatus(node, 0, 'preflight', '--kubernetes-version', `v${VERSION}`);

    expect(output).toContain(
      `\`kubeadm config images pull --kubernetes-version v${VERSION} --image-repository bed.test\``,
    );
    expect(await containers()).toEqual([]);
  });

  test('has the wrapper pull them, if kubeadm would', async () => {
    // The sandbox has no registry, and no upgrade is wanted.
    await node.write(
      '/run/bin/kubeadm',
      `#!/bin/sh\necho "$@" >>/run/kubeadm.log; [ "$1" != version ] || echo v${VERSION}\n`,
      0o755,
    );
    const pulls = async (config: string, ...options: string[]) => {
      await patcher(node, 'post-init', '--', '/run/bin/kubeadm', ...UPGRADE.slice(1, -1), config, ...options);
      return (await node.must('cat /run/kubeadm.log; rm /run/kubeadm.log')).match(
        /^(config images pull|upgrade apply v\S+ --yes)/gm,
      );
    };
    await node.write(
      '/run/upgrade.yaml',
      (await node.read(CONFIG.upgrade)).replaceAll('Never', 'IfNotPresent'),
    );

    expect(await pulls(CONFIG.upgrade, '--skip-phases=addon')).toEqual([`upgrade apply v${VERSION} --yes`]);
    // This config skips the preflight phase.
    expect(await pulls('/run/upgrade.yaml')).toEqual([`upgrade apply v${VERSION} --yes`]);
    expect(await pulls('/run/upgrade.yaml', '--skip-phases=addon')).toEqual([
      'config images pull',
      `upgrade apply v${VERSION} --yes`,
    ]);
  });

  test.each([[[]], [['--kubernetes-version=1.34']]])(
    'is at risk once they are there: %j',
    async (options) => {
      await node.stage(VERSION);

      const output = await expectStatus(node, 3, 'preflight', ...options);

      expect(output).toMatch(
        new RegExp(
          `kube-apiserver v${VERSION} will not start with --${OUTDATED}\n[^]*previous minor version`,
        ),
      );
      expect(output).toContain(
        `a rehearsal of kube-apiserver/kube-controller-manager/kube-scheduler v${VERSION}`,
      );
    },
  );

  test('stops the wrapper, which upgrades once it is gone', async () => {
    const output = await expectStatus(node, 3, 'post-init', '--', ...UPGRADE);
    expect(output).toMatch(new RegExp(`will not start with --${OUTDATED}[^]*kubeadm was not started`));
    expect(await node.read(API_SERVER)).toContain(`:v${OLD_VERSION}`);

    await expectStatus(node, 0, 'unset', 'kube-apiserver', OUTDATED);
    expect(await expectStatus(node, 0, 'post-init', '--', ...UPGRADE)).toContain(
      `rehearsing kube-apiserver v${VERSION}`,
    );
    expect(await node.read(API_SERVER)).toContain(`:v${VERSION}`);
  });
});
