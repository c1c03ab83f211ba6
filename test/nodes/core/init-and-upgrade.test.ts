// One node goes through these in order, so that they share an init and an upgrade.
import { parse, stringify } from 'yaml';
import { bootNode, CONFIG, eventually, OLD_VERSION, PLUGIN_DIR, VERSION, type Node } from '../bed';
import { DEFAULT_DIR, expectFixEverywhere, expectStatus, KUBELET_CONFIG, MANIFEST } from '../operator';
import { kubeletDirectory, storedDirectories, unfixConfigMaps } from '../operator';

const API_SERVER = '/etc/kubernetes/manifests/kube-apiserver.yaml';
const ETCD = '/etc/kubernetes/manifests/etcd.yaml';
const AUDIT_LOG = '/var/log/kubernetes/audit.log';
const FLAGS = [
  '--encryption-provider-config=/etc/kubernetes/own/encryption.yaml',
  '--audit-policy-file=/etc/kubernetes/own/audit.yaml',
  `--audit-log-path=${AUDIT_LOG}`,
];

let node: Node;

beforeAll(async () => {
  node = await bootNode({ version: OLD_VERSION });
});

/** As the guides on kubernetes.io say to. */
async function editByHand() {
  const keys = [{ name: 'first', secret: Buffer.alloc(32, 'k').toString('base64') }];
  const files = {
    encryption: {
      apiVersion: 'apiserver.config.k8s.io/v1',
      kind: 'EncryptionConfiguration',
      resources: [{ resources: ['secrets'], providers: [{ aescbc: { keys } }, { identity: {} }] }],
    },
    audit: {
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      rules: [{ level: 'Metadata', resources: [{ group: '', resources: ['secrets'] }] }],
    },
  };
  for (const [name, data] of Object.entries(files))
    await node.write(`/etc/kubernetes/own/${name}.yaml`, stringify(data));

  const pod = parse(await node.read(API_SERVER));
  const [container] = pod.spec.containers;
  container.command.push(...FLAGS);
  container.resources.requests.cpu = '300m';
  for (const [name, path] of Object.entries({ own: '/etc/kubernetes/own', log: '/var/log/kubernetes' })) {
    container.volumeMounts.push({ name, mountPath: path, readOnly: name === 'own' });
    pod.spec.volumes.push({ name, hostPath: { path, type: 'DirectoryOrCreate' } });
  }
  await node.must('systemctl stop kubelet; pkill -KILL -x kube-apiserver; pkill -KILL -x etcd');
  await node.write(API_SERVER, stringify(pod), 0o600);
  await node.must(`
    mv /var/lib/etcd /srv/etcd; sed -i 's#/var/lib/etcd#/srv/etcd#' ${ETCD}
    echo 'maxPods: 50' >>${KUBELET_CONFIG}; systemctl start kubelet`);
  await eventually(async () => {
    const pods = await node.kubectl('-n', 'kube-system', 'get', 'pods', '-o', 'yaml');
    expect(pods).toContain(FLAGS[0]);
    expect(pods).toContain('--data-dir=/srv/etcd');
    expect(pods.match(/ ready: true/g)).toHaveLength(4);
  });
}

test('wrapped, an unmodified init succeeds on a read-only host', async () => {
  const config = await node.read(CONFIG.init);

  const output = await expectStatus(node, 0, 'post-init', '--', 'kubeadm', 'init', '--config', CONFIG.init);

  expect(output).toContain('Your Kubernetes control-plane has initialized successfully!');
  expect(output).toContain('a corrected private copy of its config');
  expect(output).not.toMatch(/restart|Changed:/);
  expect(await node.log('kubelet')).not.toContain('MountVolume.SetUp failed');
  expect(await storedDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  expect(await kubeletDirectory(node)).toBe(PLUGIN_DIR);
  expect(await node.read(CONFIG.init)).toBe(config);
  expect((await node.run('kubeadm-patcher preflight')).stdout).toMatch(
    /^Kubernetes .*\nHealthy\. Checked: [^:]{1,80}\n$/,
  );
  expect(await expectStatus(node, 0, 'post-init')).toContain('Nothing was changed.');
});

test('a bad audit level is refused by a rehearsal, and the API server runs on', async () => {
  const policy = '/etc/kubernetes/audit/bad.yaml';
  await node.write(
    policy,
    stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level: 'Everything' }] }),
  );
  const state = async () => [await node.read(API_SERVER), await node.must('pgrep -x kube-apiserver')];
  const before = await state();

  const output = await expectStatus(node, 2, 'set', 'kube-apiserver', `audit-policy-file=${policy}`);

  expect(output).toMatch(/In a rehearsal, it said: .*Unsupported value: "Everything"/);
  expect(await state()).toEqual(before);
});

test("a hand-fixed and hand-edited cluster is at risk, and the wrapper's upgrade keeps every setting", async () => {
  await unfixConfigMaps(node);
  await node.must(`sed -i /volumePluginDir/d ${KUBELET_CONFIG}; systemctl restart kubelet`);
  await node.stage(VERSION);
  const predictedDiff = () => node.must(['kubeadm', 'upgrade', 'diff', `v${VERSION}`]);

  expect(await expectStatus(node, 3, 'preflight')).toContain(`${PLUGIN_DIR}, will be lost`);
  expect(await predictedDiff()).toContain(`+      path: ${DEFAULT_DIR}`);
  await expectStatus(node, 0, 'repair', '--restart');
  expect(await predictedDiff()).not.toContain(DEFAULT_DIR);

  await editByHand();
  await node.kubectl('create', 'secret', 'generic', 'before', '--from-literal=word=kept');
  await node.must('grep -rq k8s:enc:aescbc /srv/etcd');
  expect(await expectStatus(node, 3, 'preflight')).toContain('Encrypted Secrets can no longer be read.');

  const config = (await node.read(CONFIG.upgrade)).replaceAll('etcdUpgrade: false', 'etcdUpgrade: true');
  await node.write(CONFIG.upgrade, config);
  const upgrade = ['upgrade', 'apply', `v${VERSION}`, '--yes', '--config', CONFIG.upgrade];
  const { status, stdout, stderr } = await node.run(['kubeadm-patcher', ...upgrade]);

  expect([status, stdout + stderr]).toEqual([0, expect.not.stringContaining('a dry run of kubeadm')]);
  expect(stderr).toContain(`rehearsing kube-apiserver v${VERSION}`);
  expect(stderr).not.toContain('not checked: a rehearsal');
  expect(await node.read(CONFIG.upgrade)).toBe(config);
  expect(await node.read(MANIFEST)).toContain(`kube-controller-manager:v${VERSION}`);
  expect(parse(await node.read(API_SERVER)).spec.containers[0]).toMatchObject({
    image: expect.stringContaining(VERSION),
    command: expect.arrayContaining(FLAGS),
    resources: { requests: { cpu: '300m' } },
  });
  // The port's name shows that 1.34 has written this manifest.
  expect(await node.read(ETCD)).toMatch(/--data-dir=\/srv\/etcd[^]*probe-port[^]*path: \/srv\/etcd/);
  expect(parse(await node.read(KUBELET_CONFIG)).maxPods).toBe(50);
  await node.must(`truncate --size=0 ${AUDIT_LOG}`);
  expect(await node.kubectl('get', 'secret', 'before', '-o', 'jsonpath={.data.word}')).toBe(btoa('kept'));
  await eventually(() => node.must(`grep -q secrets/before ${AUDIT_LOG}`));
  await expectFixEverywhere(node);
});

test('a wrapped upgrade strands no driver', async () => {
  await node.must(`install -D /dev/null /opt/drivers/a~b/b
    sed -i 's#${PLUGIN_DIR}#/opt/drivers#' ${KUBELET_CONFIG}; systemctl restart kubelet`);
  await expectStatus(node, 0, 'post-init', '--', ...'kubeadm upgrade node phase kubelet-config'.split(' '));
  expect(await node.read(KUBELET_CONFIG)).toContain(PLUGIN_DIR);
  expect(await kubeletDirectory(node)).toBe('/opt/drivers');
});
