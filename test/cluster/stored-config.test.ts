// The two ConfigMaps, in a real API server. The node is a copy of the sample, under --root.
import { join } from 'node:path';
import { OPT_DIR } from '../support/sample-node';
import { CHECKOUT, destroyAll, eventually, PLUGIN_DIR, startApiServer, type ApiServer } from './bed';
import {
  DEFAULT_DIR,
  expectStatus,
  KUBELET_CONFIG,
  MANIFEST,
  storedDirectories,
  storedTexts,
} from './operator';

const ADMIN = '/etc/kubernetes/admin.conf';
const KEYS = { 'kubeadm-config': 'ClusterConfiguration', 'kubelet-config': 'kubelet' };

let api: ApiServer;
let original: { kubeadm: string; kubelet: string };
let copies = 0;

const store = (name: string, text: string) =>
  api.apply({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace: 'kube-system' },
    data: { [KEYS[name] ?? 'kubelet']: text },
  });

const addNode = (name: string, osImage: string, annotations = {}) =>
  api.must(['kubectl', 'create', '--validate=false', '-f', '-'], {
    input: JSON.stringify({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name, annotations, labels: { added: 'yes' } },
      status: { nodeInfo: { osImage } },
    }),
  });

const withFlag = (directory: string) =>
  original.kubeadm.replace(
    'controllerManager: {}',
    `controllerManager:\n  extraArgs:\n  - name: flex-volume-plugin-dir\n    value: ${directory}`,
  );
const withField = (directory: string) =>
  original.kubelet.replace('volumeStats', `volumePluginDir: ${directory}\nvolumeStats`);

async function sampleNode(script = '', kubeconfig = ADMIN) {
  const directory = `/var/tmp/node-${copies++}`;
  await api.must(['cp', '-a', join(CHECKOUT, 'fixtures/coreos-node'), directory]);
  if (script) await api.must(script, { cwd: `${directory}/root` });
  const host = ['--root', `${directory}/root`, '--mountinfo', `${directory}/mountinfo`];
  const flags = [...host, '--kubeconfig', kubeconfig];
  return {
    root: `${directory}/root`,
    flags,
    expect: (status: number, ...args: string[]) => expectStatus(api, status, ...args, ...flags),
    expectAs: (other: string, status: number, ...args: string[]) =>
      expectStatus(api, status, ...args, ...host, '--kubeconfig', other),
    fixByHand: () => expectStatus(api, 0, 'repair', ...host),
    read: (path: string) => api.read(`${directory}/root${path}`),
  };
}

beforeAll(async () => {
  api = await startApiServer(undefined, { usr: 'read-only' });
  original = await storedTexts(api);
});
afterAll(destroyAll);
afterEach(async () => {
  await Promise.all([
    store('kubeadm-config', original.kubeadm),
    store('kubelet-config', original.kubelet),
    api.kubectl('delete', 'nodes', '-l', 'added'),
  ]);
});

describe('fixing', () => {
  test('both ConfigMaps are fixed with every other byte kept, and rollback restores them', async () => {
    const before = { kubeadm: `# Ours.\n${original.kubeadm}`, kubelet: `${original.kubelet}\n# The end.\n` };
    await store('kubeadm-config', before.kubeadm);
    await store('kubelet-config', before.kubelet);
    const hash = () =>
      api.kubectl(
        '-n',
        'kube-system',
        'get',
        'cm',
        'kubelet-config',
        '-o',
        'jsonpath={.metadata.annotations}',
      );
    const annotations = await hash();
    const node = await sampleNode();

    await node.expect(0, 'repair');
    expect(await storedTexts(api)).toEqual({
      kubeadm: `# Ours.\n${withFlag(PLUGIN_DIR)}`,
      kubelet: `${withField(PLUGIN_DIR)}\n# The end.\n`,
    });
    expect(await hash()).toBe(annotations);
    expect(await node.expect(0, 'repair')).toContain('Nothing was changed.');

    await node.expect(0, 'rollback');
    expect(await storedTexts(api)).toEqual(before);
  });

  test('rollback refuses a ConfigMap that has changed since, and another Kubernetes version even when forced', async () => {
    const node = await sampleNode();
    await node.expect(0, 'repair');
    await store('kubeadm-config', withFlag(PLUGIN_DIR).replace('v1.34.3', 'v1.35.0'));

    expect(await node.expect(2, 'rollback')).toContain('has changed since');
    expect(await node.expect(2, 'rollback', '--force')).toContain('now for Kubernetes v1.35.0');
    expect(await node.read(MANIFEST)).toContain(PLUGIN_DIR);
  });

  test("rollback does not write into another cluster's ConfigMap, even when forced", async () => {
    const node = await sampleNode();
    await node.expect(0, 'repair');
    const other = original.kubeadm.replace('clusterName: kubernetes', 'clusterName: second');
    await api.kubectl('-n', 'kube-system', 'delete', 'configmap', 'kubeadm-config');
    await store('kubeadm-config', other);

    expect(await node.expect(2, 'rollback', '--force')).toContain("may be another cluster's");
    expect((await storedTexts(api)).kubeadm).toBe(other);
    expect(await node.read(MANIFEST)).toContain(PLUGIN_DIR);
  });

  test("another writer's edit between the read and the write is kept", async () => {
    const node = await sampleNode();
    // The journal is synced after the last read and before the first write, which strace holds up.
    const journal = `${node.root}/var/lib/kubeadm-patcher/journal`;
    const delay = [
      'strace',
      '-o',
      '/dev/null',
      '-e',
      'trace=rename',
      '-e',
      'inject=rename:delay_exit=4s:when=1',
    ];
    const repair = api.start([...delay, 'kubeadm-patcher', 'repair', ...node.flags]);
    await api.must(`until [ -e ${journal}/000001.json ]; do sleep 0.02; done`, { timeout: 60 });
    await store('kubeadm-config', `${original.kubeadm}# Meanwhile.\n`);

    expect(await repair.result).toMatchObject({ status: 0 });
    expect((await storedTexts(api)).kubeadm).toBe(`${withFlag(PLUGIN_DIR)}# Meanwhile.\n`);
    await node.expect(0, 'rollback');
    expect((await storedTexts(api)).kubeadm).toBe(`${original.kubeadm}# Meanwhile.\n`);
  });

  test('two control planes that would choose differently agree when they repair at once', async () => {
    const nodes = [
      await sampleNode(),
      await sampleNode(`echo '30 20 8:17 / /var/lib/kubelet rw,noexec - ext4 /dev/sdb rw' >>../mountinfo`),
    ];
    expect(await nodes[1].expect(1, 'preflight')).toContain(`moves it to ${OPT_DIR}`);

    await Promise.all(nodes.map((node) => node.expect(0, 'repair')));

    const [directory, kubelets] = await storedDirectories(api);
    expect([PLUGIN_DIR, OPT_DIR]).toContain(directory);
    expect(kubelets).toBe(directory);
    for (const node of nodes) {
      expect(await node.read(MANIFEST)).toContain(`--flex-volume-plugin-dir=${directory}\n`);
      expect(await node.read(KUBELET_CONFIG)).toContain(`volumePluginDir: ${directory}\n`);
    }
  });

  test('a cluster before 1.24 has its versioned kubelet-config fixed', async () => {
    await store(
      'kubeadm-config',
      original.kubeadm.replace('v1beta4', 'v1beta3').replace('v1.34.3', 'v1.22.4'),
    );
    await store('kubelet-config-1.22', original.kubelet);

    const node = await sampleNode(
      `cp ${CHECKOUT}/fixtures/kubeadm/1.22.4/manifests/* etc/kubernetes/manifests`,
    );
    await node.expect(0, 'repair');

    const versioned = await api.kubectl(
      '-n',
      'kube-system',
      'get',
      'cm',
      'kubelet-config-1.22',
      '-o',
      'jsonpath={.data.kubelet}',
    );
    expect(versioned).toBe(withField(PLUGIN_DIR));
    expect((await storedTexts(api)).kubeadm).toContain(
      `  extraArgs:\n    flex-volume-plugin-dir: ${PLUGIN_DIR}\n`,
    );
  });
});

describe('what kubeadm will generate', () => {
  // kubernetes/kubeadm#2157, and kubernetes-sigs/kubespray#9773 for a fix that came from a patches directory.
  test('a fix that is only on disk is at risk, and repair stores it', async () => {
    const node = await sampleNode();
    await node.fixByHand();

    const output = await node.expect(3, 'preflight');
    expect(output).toContain(`--flex-volume-plugin-dir, ${PLUGIN_DIR}, will be lost`);
    expect(output).toContain(`volumePluginDir, ${PLUGIN_DIR}, will be lost`);

    await node.expect(0, 'repair');
    expect(await storedDirectories(api)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  });

  // kubernetes-sigs/kubespray#5539
  test("before the step to 1.17 adds the mount, the stored config adopts the kubelet's directory", async () => {
    await store(
      'kubeadm-config',
      'apiVersion: kubeadm.k8s.io/v1beta2\ncontrollerManager: {}\nkind: ClusterConfiguration\nkubernetesVersion: v1.16.9\n',
    );
    await store('kubelet-config-1.16', original.kubelet);
    const node = await sampleNode(`
      sed -i -z 's/v1.34.3/v1.16.9/; s,    - mountPath: /usr/libexec[^\\n]*\\n[^\\n]*\\n,,; s,  - hostPath:\\n      path: /usr/libexec[^\\n]*\\n[^\\n]*\\n[^\\n]*\\n,,' .${MANIFEST}
      # kubeadm wrote no issuer before 1.20.
      sed -i -E 's/v1.34.3/v1.16.9/; /--service-account-(issuer|signing-key-file)/d' etc/kubernetes/manifests/*
      echo KUBELET_EXTRA_ARGS=--volume-plugin-dir=${OPT_DIR} >etc/default/kubelet`);

    await node.expect(0, 'preflight');
    await node.expect(3, 'preflight', '--kubernetes-version', '1.17');
    await node.expect(0, 'repair', '--kubernetes-version', '1.17');

    expect((await storedTexts(api)).kubeadm).toContain(`flex-volume-plugin-dir: ${OPT_DIR}\n`);
  });

  test('before the step to 1.36 drops the mount, the stored config gets a volume of its own', async () => {
    const node = await sampleNode();
    await node.expect(0, 'repair');

    expect(await node.expect(3, 'preflight', '--kubernetes-version', '1.36')).toContain(
      'not mounted in the container',
    );
    // The bed holds etcd at 3.5, which 1.36 cannot start.
    await node.expect(0, 'repair', '--kubernetes-version', '1.36', '--ignore', 'removed-settings');

    expect((await storedTexts(api)).kubeadm).toContain(
      `  extraVolumes:\n  - name: flexvolume-dir\n    hostPath: ${PLUGIN_DIR}\n    mountPath: ${PLUGIN_DIR}\n`,
    );
  });

  test('live workloads that name the old directory are listed, beyond the first page, and not changed', async () => {
    const daemonSet = (name: string, path: string) => ({
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata: { name },
      spec: {
        selector: { matchLabels: { name } },
        template: {
          metadata: { labels: { name } },
          spec: { containers: [{ name: 'c', image: 'i' }], volumes: [{ name: 'v', hostPath: { path } }] },
        },
      },
    });
    const items = [
      ...Array.from({ length: 500 }, (_, index) => daemonSet(`a-${index}`, '/var/log')),
      daemonSet('z-last', `${DEFAULT_DIR}/a~b`),
    ];
    await api.must('kubectl create --validate=false -f -', {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    });
    const node = await sampleNode();
    await node.expect(0, 'repair');

    const output = await node.expect(0, 'preflight');

    expect(output.match(/still names.*/g)).toEqual([`still names ${DEFAULT_DIR}/a~b`]);
    expect(output).toContain('DaemonSet default/z-last');
    expect(await api.kubectl('get', 'daemonset', 'z-last', '-o', 'jsonpath={.metadata.generation}')).toBe(
      '1',
    );
    await api.kubectl('delete', '--raw', '/apis/apps/v1/namespaces/default/daemonsets');
  });
});

describe('other nodes', () => {
  const pinned = (directory: string) => `KUBELET_EXTRA_ARGS=--volume-plugin-dir=${directory}\n`;

  test('a second control plane adopts the stored directory', async () => {
    await store('kubeadm-config', withFlag(OPT_DIR));
    await store('kubelet-config', withField(OPT_DIR));
    const node = await sampleNode();

    await node.expect(0, 'repair');

    expect(await node.read(MANIFEST)).toContain(`--flex-volume-plugin-dir=${OPT_DIR}\n`);
    expect(await node.read(KUBELET_CONFIG)).toContain(`volumePluginDir: ${OPT_DIR}\n`);
  });

  test('a stored directory that does not work here stays, and the node is fixed but at risk', async () => {
    await store('kubeadm-config', withFlag('/usr/local/flex'));
    await store('kubelet-config', withField('/usr/local/flex'));
    const node = await sampleNode();

    expect(await node.expect(3, 'repair')).toContain('Other nodes may rely on the stored value');

    expect(await storedDirectories(api)).toEqual(['/usr/local/flex', '/usr/local/flex']);
    expect(await node.read(MANIFEST)).toContain(`--flex-volume-plugin-dir=${PLUGIN_DIR}\n`);
    expect(await node.read('/etc/default/kubelet')).toBe(pinned(PLUGIN_DIR));
  });

  test('a node whose drivers lie outside the stored directory is pinned to its own', async () => {
    await store('kubeadm-config', withFlag(OPT_DIR));
    await store('kubelet-config', withField(OPT_DIR));
    const node = await sampleNode(`mkdir -p .${PLUGIN_DIR}/a~b`);
    await node.fixByHand();

    expect(await node.expect(3, 'preflight')).toContain('drivers would be left behind');
    // The controller manager's own directory stays in conflict with the stored one.
    expect(await node.expect(3, 'repair')).toContain(`${PLUGIN_DIR} -> ${OPT_DIR} (conflict)`);
    await node.expect(0, 'preflight', '--ignore=config-drift');

    expect(await node.read('/etc/default/kubelet')).toBe(pinned(PLUGIN_DIR));
    expect(await storedDirectories(api)).toEqual([OPT_DIR, OPT_DIR]);
  });

  test('a directory without drivers that an upgrade will replace is named', async () => {
    await store('kubeadm-config', withFlag(OPT_DIR));
    await store('kubelet-config', withField(OPT_DIR));
    const node = await sampleNode();
    await node.fixByHand();

    expect(await node.expect(0, 'preflight', '--ignore=config-drift')).toContain(
      `${PLUGIN_DIR}, with the cluster's ${OPT_DIR}`,
    );
    expect(await node.expect(3, 'preflight')).toContain(
      `volumePluginDir: ${PLUGIN_DIR} -> ${OPT_DIR} (conflict)`,
    );
  });

  test('among several distributions kubelet-config stays and the node is pinned, unless a value is desired', async () => {
    await addNode('ubuntu', 'Ubuntu 24.04.1 LTS');
    await addNode('coreos', 'Fedora CoreOS 41.20250105.3.0');
    const node = await sampleNode();

    await node.expect(0, 'repair');
    expect(await storedDirectories(api)).toEqual([PLUGIN_DIR, undefined]);
    expect(await node.read('/etc/default/kubelet')).toBe(pinned(PLUGIN_DIR));

    await node.expect(0, 'repair', '--flex-volume-dir', OPT_DIR);
    expect(await storedDirectories(api)).toEqual([OPT_DIR, OPT_DIR]);
  });

  test('two releases of one distribution are no mix', async () => {
    await addNode('older', 'Fedora CoreOS 40.20240416.3.1');
    await addNode('newer', 'Fedora CoreOS 41.20250105.3.0');
    await (await sampleNode()).expect(0, 'repair');
    expect(await storedDirectories(api)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  });

  test('a worker fixes itself, and names what is left for a control plane', async () => {
    const worker = await sampleNode(
      'rm etc/kubernetes/manifests/*',
      await api.kubeconfig('kubelet', '/run/worker/kubelet.conf'),
    );

    expect(await worker.expect(3, 'repair')).toContain('On a control plane, run');
    expect(await worker.read(KUBELET_CONFIG)).toContain(`volumePluginDir: ${PLUGIN_DIR}\n`);
    expect(await storedDirectories(api)).toEqual([undefined, undefined]);

    await (await sampleNode()).expect(0, 'repair');
    await worker.expect(0, 'preflight');
  });

  test('Cluster API is named as the owner, with its setting', async () => {
    await addNode('machine', '', { 'cluster.x-k8s.io/machine': 'm' });
    expect(await (await sampleNode()).expect(0, 'repair')).toMatch(
      /Cluster API owns.*\n.*KubeadmControlPlane/,
    );
  });

  test('kubespray is named as the owner, with its setting', async () => {
    const node = await sampleNode('touch etc/kubernetes/kubelet.env');
    expect(await node.expect(0, 'repair')).toMatch(/kubespray owns.*\n.*kubelet_flexvolumes_plugins_dir/);
  });
});

describe('when the cluster cannot be fixed', () => {
  async function expectLocalFixOnly(
    kubeconfig: string,
    cause: string,
    recover: () => Promise<unknown> = async () => {},
  ) {
    const node = await sampleNode();
    const output = await node.expectAs(kubeconfig, 4, 'repair');
    expect(output).toContain(cause);
    expect(await node.read(MANIFEST)).toContain(`--flex-volume-plugin-dir=${PLUGIN_DIR}\n`);

    const journal = await api.must(`cat ${node.root}/var/lib/kubeadm-patcher/journal/*`);
    const key = /client-key-data: \S{60}(\S{40})/.exec(await api.read(kubeconfig))?.[1];
    expect(output + journal).not.toContain(key);
    expect(output + journal).not.toContain('PRIVATE KEY');

    await recover();
    await node.expect(0, 'repair');
    expect(await storedDirectories(api)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  }

  test('Forbidden to read', async () => expectLocalFixOnly(await api.kubeconfig('nobody'), 'Forbidden'));

  test('Forbidden to write', async () =>
    expectLocalFixOnly(await api.kubeconfig('kubelet'), 'cannot patch resource "configmaps"'));

  test('an expired certificate', async () =>
    expectLocalFixOnly(await api.kubeconfig('expired'), 'the client certificate expired'));

  test('a kubeconfig that cannot be parsed', async () => {
    await api.must(`sed 's/^    client-key-data: \\(.*\\)/&: [/' ${ADMIN} >/run/broken.conf`);
    await expectLocalFixOnly('/run/broken.conf', 'not a valid kubeconfig');
  });

  test('a missing ConfigMap', async () => {
    await api.kubectl('-n', 'kube-system', 'delete', 'configmap', 'kubeadm-config');
    await expectLocalFixOnly(ADMIN, 'kube-system/kubeadm-config does not exist', () =>
      store('kubeadm-config', original.kubeadm),
    );
  });

  test('a ConfigMap that kubeadm would reject', async () => {
    await store(
      'kubeadm-config',
      original.kubeadm.replace('controllerManager: {}', 'controllerManager:\n  extraArgs: {v: "2"}'),
    );
    await expectLocalFixOnly(ADMIN, 'in v1beta4, extraArgs is a list', () =>
      store('kubeadm-config', original.kubeadm),
    );
  });

  test('a ConfigMap that is not YAML', async () => {
    await store('kubelet-config', 'kind: [');
    await expectLocalFixOnly(ADMIN, 'configmap/kubelet-config[kubelet]:1', () =>
      store('kubelet-config', original.kubelet),
    );
  });

  test('a server that accepts the connection and never answers', async () => {
    const node = await sampleNode();
    const silent = api.start([
      'node',
      '-e',
      'net.createServer(() => {}).listen(6444, () => console.log("up"))',
    ]);
    await eventually(() => silent.stdout.includes('up'));
    await api.must(`sed s/:6443/:6444/ ${ADMIN} >/run/silent.conf`);

    const output = await node.expectAs('/run/silent.conf', 4, 'repair', '--no-wait', '--request-timeout=2s');

    expect(output).toContain('no answer within 2 s');
    expect(await node.read(MANIFEST)).toContain(PLUGIN_DIR);
  });

  test('a server that is down, for repair and for rollback', async () => {
    const fixed = await sampleNode();
    await fixed.expect(0, 'repair');
    await api.stop();

    expect(await fixed.expect(4, 'rollback')).toContain('but not the ConfigMaps');
    expect(await fixed.read(MANIFEST)).not.toContain(PLUGIN_DIR);
    await expectLocalFixOnly(ADMIN, 'is unreachable', async () => {
      await api.serve();
      await fixed.expect(0, 'rollback');
      expect(await storedTexts(api)).toEqual(original);
    });
  });
});
