import { stringify } from 'yaml';
import { DEFAULT_DIR, OPT_DIR, VAR_DIR } from '../support/sample-node';
import { daemonSet, documentsOf, MANIFEST, patchText, podSpec, RELOCATED } from './documents';

describe('--os', () => {
  test.each([
    ['coreos', VAR_DIR],
    ['fedora-coreos', VAR_DIR],
    ['rhcos', VAR_DIR],
    ['bootc', VAR_DIR],
    ['microos', VAR_DIR],
    ['cos', '/home/kubernetes/flexvolume'],
  ])('%s moves the controller manager to %s', (os, directory) => {
    expect(patchText(MANIFEST, { os })).toMatchObject({
      exitCode: 0,
      output: RELOCATED.replaceAll(OPT_DIR, directory),
    });
  });

  test.each(['flatcar', 'kairos'])('%s needs no change, and the report says so', (os) => {
    const { output, notes, findings } = patchText(MANIFEST, { os });
    expect([output, findings]).toEqual([MANIFEST, []]);
    expect(notes).toEqual([
      expect.stringContaining(`${os} needs no FlexVolume change`),
      `Examined 1 file against ${os}. Changed 0.`,
    ]);
  });

  test('an unknown name lists the known ones', () => {
    expect(() => patchText(MANIFEST, { os: 'constructor' })).toThrow(
      expect.objectContaining({ code: 'usage', remedy: expect.stringMatching(/bootc.*flatcar.*rhcos/) }),
    );
  });

  test('a desired directory that is read-only there is refused', () => {
    expect(() => patchText(MANIFEST, { os: 'bootc', flexVolumeDir: OPT_DIR })).toThrow(
      expect.objectContaining({ code: 'unusable-value' }),
    );
  });

  test.each([
    ['cos', '/home/kubernetes/bin'],
    ['fedora-coreos', '/opt/cni/bin'],
  ])('on %s a CNI installer writes to %s', (os, directory) => {
    const before = daemonSet('/opt/cni/bin');
    expect(patchText(before, { os }).output).toBe(
      before.replace(' path: /opt/cni/bin', ` path: ${directory}`),
    );
  });
});

describe('workloads', () => {
  const spec = podSpec(`${DEFAULT_DIR}/vendor~driver`);
  const template = { template: { spec } };
  const pod = { apiVersion: 'v1', kind: 'Pod', spec };

  test.each([
    pod,
    ...['DaemonSet', 'Deployment', 'StatefulSet', 'ReplicaSet', 'Job'].map((kind) => ({
      kind,
      spec: template,
    })),
    { kind: 'CronJob', spec: { jobTemplate: { spec: template } } },
    { kind: 'List', items: [{ kind: 'Service' }, pod] },
  ])('the hostPath of a $kind moves with its suffix, and its mountPath stays', (workload) => {
    const before = stringify(workload);
    expect(patchText(before).output).toBe(before.replace(` path: ${DEFAULT_DIR}`, ` path: ${VAR_DIR}`));
  });

  test('JSON stays JSON', () => {
    const before = JSON.stringify(pod, null, 4);
    expect(patchText(before, undefined, 'pod.json').output).toBe(
      before.replace(`"path": "${DEFAULT_DIR}`, `"path": "${VAR_DIR}`),
    );
  });

  test.each([
    `${DEFAULT_DIR}-old`,
    '/usr/libexec/kubernetes/kubelet-plugins',
    '/opt/cni/binaries',
    '/etc/cni/net.d2',
  ])('%s only shares a prefix, and stays', (path) => {
    const desired = { flexVolumeDir: VAR_DIR, cniBinDir: '/var/cni/bin', cniConfDir: '/var/cni/net.d' };
    expect(patchText(daemonSet(path), desired).output).toBe(daemonSet(path));
  });

  test.each([
    ['/opt/cni/bin', { cniBinDir: '/var/cni' }, '/var/cni'],
    ['/etc/cni/net.d/', { cniConfDir: '/var/net.d' }, '/var/net.d/'],
    ['/opt/cni/bin', { cniBinDir: '/opt/cni/bin/own' }, '/opt/cni/bin/own'],
  ])('%s follows %j, once', (from, desired, to) => {
    const { output } = patchText(daemonSet(from), desired);
    expect(output).toBe(daemonSet(from).replace(` path: ${from}`, ` path: ${to}`));
    expect(patchText(output, desired).output).toBe(output);
  });

  test("Rook's variable follows", () => {
    const containers = [{ name: 'operator', env: [{ name: 'FLEXVOLUME_DIR_PATH', value: DEFAULT_DIR }] }];
    const before = stringify({ kind: 'Deployment', spec: { template: { spec: { containers } } } });
    expect(patchText(before).output).toBe(before.replace(DEFAULT_DIR, VAR_DIR));
  });

  test('an add-on follows the kubelet of the same input', () => {
    const kubelet = `apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nvolumePluginDir: ${OPT_DIR}\n`;
    const [, addOn] = documentsOf(patchText(`${kubelet}---\n${daemonSet(DEFAULT_DIR)}`).output);
    expect(addOn.spec.template.spec.volumes[0].hostPath.path).toBe(OPT_DIR);
  });
});

describe.each([
  ['v1beta1', (name: string) => ({ [name]: VAR_DIR })],
  ['v1beta2', (name: string) => [{ name, value: VAR_DIR }]],
])('Cluster API %s', (version, args) => {
  const kubelet = { nodeRegistration: { kubeletExtraArgs: args('volume-plugin-dir') } };
  const controlPlane = {
    clusterConfiguration: { controllerManager: { extraArgs: args('flex-volume-plugin-dir') } },
    initConfiguration: kubelet,
    joinConfiguration: kubelet,
  };
  const patched = (group: string, kind: string, spec: object) => {
    const report = patchText(stringify({ apiVersion: `${group}.cluster.x-k8s.io/${version}`, kind, spec }));
    expect(patchText(report.output).changes).toEqual([]);
    return { ...report, spec: documentsOf(report.output)[0].spec };
  };

  test('a control plane is fixed for init and join, with a warning that its machines are replaced', () => {
    const { spec, findings, exitCode } = patched('controlplane', 'KubeadmControlPlane', {
      version: 'v1.33.4',
    });
    expect(spec.kubeadmConfigSpec).toEqual(controlPlane);
    expect(findings).toMatchObject([
      { severity: 'warning', message: expect.stringContaining('replaces its machines') },
    ]);
    expect(exitCode).toBe(0);
  });

  test("a control plane's template is fixed for init and join", () => {
    const { spec } = patched('controlplane', 'KubeadmControlPlaneTemplate', { template: { spec: {} } });
    expect(spec.template.spec.kubeadmConfigSpec).toMatchObject(controlPlane);
  });

  test('a config that inits gets no join section', () => {
    const { spec, findings } = patched('bootstrap', 'KubeadmConfig', { initConfiguration: {} });
    expect(Object.keys(spec).sort()).toEqual(['clusterConfiguration', 'initConfiguration']);
    expect([spec.initConfiguration, findings]).toEqual([kubelet, []]);
  });

  test("a worker's template gets only a join section", () => {
    const { spec } = patched('bootstrap', 'KubeadmConfigTemplate', { template: { spec: {} } });
    expect(spec.template.spec).toEqual({ joinConfiguration: kubelet });
  });
});

test('an unknown version of Cluster API is refused at its line', () => {
  const { error } = patchText('kind: KubeadmConfig\napiVersion: bootstrap.cluster.x-k8s.io/v9\n');
  expect(error).toMatchObject({ code: 'unsupported', location: { line: 2 } });
});
