// Where `adopt` stores a setting, with a real API server and the installed kubeadm's dry run.
import { parse } from 'yaml';
import type { AdoptReport } from '../../src';
import { manifestOf, PATCHES, startControlPlane } from './adopt-node';
import type { ControlPlane } from './adopt-node';
import { CHECKOUT, CONFIG } from './bed';
import { expectStatus, KUBELET_CONFIG, storedTexts } from './operator';

const KUBEADM_MAP = expect.stringContaining('kubeadm-config');
const MAX_AGE = '--audit-log-maxage';
const POLICY = '/etc/kubernetes/audit/policy.yaml';

let node: ControlPlane;

beforeAll(async () => {
  node = await startControlPlane();
});
afterEach(() => node.reset());

const places = ({ adopted }: AdoptReport) =>
  Object.fromEntries(adopted.map(({ name, storedIn }) => [name, storedIn]));
const storedCluster = async () => parse((await storedTexts(node.api)).kubeadm);
const expectNothingShared = async () => expect(await storedTexts(node.api)).toEqual(node.original);

async function addAuditPolicy() {
  await node.api.write(POLICY, 'apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata}]\n');
  await node.edit(manifestOf('kube-apiserver'), ({ spec }) => {
    spec.containers[0].command.push(`--audit-policy-file=${POLICY}`);
    spec.containers[0].volumeMounts.push({ name: 'audit', mountPath: POLICY, readOnly: true });
    spec.volumes.push({ name: 'audit', hostPath: { path: POLICY, type: 'File' } });
  });
}

describe('a lone control plane', () => {
  test('stores its edits in the ConfigMaps, confirmed by a dry run, and rollback takes them out', async () => {
    await addAuditPolicy();
    await node.addFlags('etcd', '--quota-backend-bytes=8589934592');
    await node.setMaxPods();
    const files = () => node.api.must(`cat ${manifestOf('*')} ${KUBELET_CONFIG}`);
    const before = await files();
    expect((await node.run('preflight')).status).toBe(3);

    const { status, report } = await node.run('adopt');

    expect({ status, findings: report.findings }).toEqual({ status: 0, findings: [] });
    expect(report.notChecked.join()).not.toContain('dry run');
    expect(await storedCluster()).toMatchObject({
      apiServer: {
        extraArgs: [{ name: 'audit-policy-file', value: POLICY }],
        extraVolumes: [
          { name: 'audit', hostPath: POLICY, mountPath: POLICY, readOnly: true, pathType: 'File' },
        ],
      },
      etcd: { local: { extraArgs: [{ name: 'quota-backend-bytes', value: '8589934592' }] } },
    });
    expect(parse((await storedTexts(node.api)).kubelet).maxPods).toBe(250);
    expect(await node.patches()).toBe('');
    expect(await files()).toBe(before);
    expect((await node.run('adopt')).report).toMatchObject({ adopted: [], changes: [] });

    await expectStatus(node.api, 0, 'rollback');
    await expectNothingShared();
  });

  test('keeps its address, its name and a secret in patches that only root can read', async () => {
    await node.addFlags('kube-apiserver', '--bind-address=192.0.2.10', '--external-hostname=node1.example');
    await node.edit(manifestOf('kube-controller-manager'), ({ spec }) => {
      spec.containers[0].env = [{ name: 'AWS_SECRET_ACCESS_KEY', value: 'made-up-value' }];
    });

    const { report, output } = await node.run('adopt');

    expect(places(report)).toEqual({
      '--bind-address': PATCHES,
      '--external-hostname': PATCHES,
      'env AWS_SECRET_ACCESS_KEY': PATCHES,
    });
    expect(report.notChecked.join()).not.toContain('dry run');
    await expectNothingShared();
    expect(await node.patches()).toContain('made-up-value');
    expect(output).not.toContain('made-up-value');
    expect(await node.api.must(`stat -c %a ${PATCHES}/* | sort -u`)).toBe('600\n');
  });
});

describe('beside other nodes', () => {
  test('an edit that a control plane lacks goes into a patch', async () => {
    await node.addPeer('node2', 'control-plane');
    await node.addFlags('kube-apiserver', `${MAX_AGE}=30`);

    const { report } = await node.run('adopt');

    expect(report.adopted).toMatchObject([
      { name: MAX_AGE, storedIn: PATCHES, reason: expect.stringContaining('node2') },
    ]);
    expect(await node.patches()).toContain(`${MAX_AGE}=30`);
    await expectNothingShared();
  });

  test('an edit that every control plane has goes into the ConfigMap, unless their values differ', async () => {
    await addAuditPolicy();
    await node.addFlags('kube-apiserver', `${MAX_AGE}=7`);
    await node.addPeer('node2', 'control-plane');
    await node.addFlags('kube-apiserver', `${MAX_AGE}=30`);

    const { report } = await node.run('adopt');

    expect(places(report)).toEqual({
      '--audit-policy-file': KUBEADM_MAP,
      [`mount ${POLICY}`]: KUBEADM_MAP,
      [MAX_AGE]: PATCHES,
    });
    expect((await storedCluster()).apiServer.extraArgs).toEqual([
      { name: 'audit-policy-file', value: POLICY },
    ]);
  });

  test("a worker keeps a kubelet's field out of the ConfigMap, but not a flag", async () => {
    await node.addPeer('worker1', 'worker');
    await node.addFlags('kube-apiserver', `${MAX_AGE}=30`);
    await node.setMaxPods();

    expect(places((await node.run('adopt')).report)).toEqual({ [MAX_AGE]: KUBEADM_MAP, maxPods: PATCHES });
  });

  test('--cluster-wide shares an edit, and names the nodes that lack it and the file that they need', async () => {
    await node.addPeer('node2', 'control-plane');
    await node.addPeer('node3', 'control-plane');
    await addAuditPolicy();
    await node.addFlags('kube-apiserver', '--bind-address=192.0.2.10');

    const output = await expectStatus(node.api, 0, 'adopt', '--cluster-wide', '--ignore=volatile-state');

    expect(output.replace(/\s+/g, ' ')).toMatch(
      new RegExp(`node2, node3 lack it.* Those nodes will need ${POLICY}\\.`),
    );
    expect((await storedCluster()).apiServer.extraArgs).toEqual([
      { name: 'audit-policy-file', value: POLICY },
    ]);
    expect(await node.patches()).toContain('--bind-address=192.0.2.10');
  });

  test("a worker, with only its kubelet's credentials, stores its edit in a patch", async () => {
    await node.api.must(
      'mv /etc/kubernetes/admin.conf /run/kept.conf; rm /etc/kubernetes/{super-admin.conf,manifests/*}',
    );
    await node.setMaxPods();

    const { status, report } = await node.run('adopt', '--cluster-wide');

    await node.api.must('mv /run/kept.conf /etc/kubernetes/admin.conf');
    expect({ status, places: places(report) }).toEqual({ status: 0, places: { maxPods: PATCHES } });
    expect(report.notChecked.join()).not.toContain('dry run');
    await expectNothingShared();
  });
});

describe("the lines for the configuration's owner are printed", () => {
  const linesIn = ({ notes }: AdoptReport) =>
    parse(
      notes
        .join('\n')
        .match(/^ {2}.*/gm)
        ?.join('\n') ?? '',
    );

  test('for Cluster API', async () => {
    await node.addPeer('worker1', 'worker', { 'cluster.x-k8s.io/machine': 'worker1' });
    await node.addFlags('kube-apiserver', `${MAX_AGE}=30`);

    const { report } = await node.run('adopt');

    expect(report.notes.join()).toContain('KubeadmControlPlane');
    expect(linesIn(report)).toEqual({
      clusterConfiguration: { apiServer: { extraArgs: [{ name: 'audit-log-maxage', value: '30' }] } },
    });
  });

  test('for kubespray', async () => {
    await node.api.write('/etc/kubernetes/kubelet.env', '');
    await node.addFlags('kube-apiserver', `${MAX_AGE}=30`);
    await node.setMaxPods();

    expect(linesIn((await node.run('adopt')).report)).toEqual({
      kube_kubeadm_apiserver_extra_args: { 'audit-log-maxage': '30' },
      kubelet_config_extra_args: { maxPods: 250 },
    });
  });
});

describe('nothing is stored', () => {
  test.each(['kubeadm-config', 'kubelet-config'])('if only %s may be written', async (name) => {
    const kubeconfig = await node.api.kubeconfig('nobody');
    await node.api.must(
      `kubectl delete clusterrole,clusterrolebinding reader writer --ignore-not-found
       kubectl create clusterrole reader --verb=get,list --resource=configmaps,nodes,pods,daemonsets,deployments
       kubectl create clusterrole writer --verb=update,patch --resource=configmaps --resource-name=${name}
       for role in reader writer; do kubectl create clusterrolebinding $role --clusterrole=$role --user=nobody; done`,
    );
    await node.addFlags('kube-apiserver', `${MAX_AGE}=30`, '--bind-address=192.0.2.10');
    await node.setMaxPods();

    const { status, report } = await node.run('adopt', '--kubeconfig', kubeconfig);

    expect({ status, message: report.error?.message }).toEqual({
      status: 2,
      message: expect.stringMatching(/forbidden|may not/i),
    });
    await expectNothingShared();
    expect(await node.patches()).toBe('');
  });

  test.each(['adopt', 'repair'])('by %s in a cluster with another CA and no such Node', async (command) => {
    await node.api.must(
      `rm -rf /var/tmp/other; cp -a ${CHECKOUT}/fixtures/coreos-node /var/tmp/other; cd /var/tmp/other/root
       echo stranger >etc/hostname; echo 'maxPods: 250' >>.${KUBELET_CONFIG}
       sed "s|^clusterName.*||; s|^imageRepository.*|certificatesDir: $PWD/etc/kubernetes/pki|" ${CONFIG.init} >/run/other.yaml
       kubeadm init phase certs ca --config /run/other.yaml`,
    );
    const host = ['--root=/var/tmp/other/root', '--mountinfo=/var/tmp/other/mountinfo'];

    const output = await expectStatus(
      node.api,
      2,
      command,
      ...host,
      '--kubeconfig=/etc/kubernetes/admin.conf',
    );

    expect(output).toMatch(/another CA.*stranger/s);
    await expectNothingShared();
  });
});
