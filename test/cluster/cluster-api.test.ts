// A real API server judges what `patch` makes of a KubeadmControlPlane.
import { patchText } from '../patch/documents';
import { DEFAULT_DIR, VAR_DIR } from '../support/sample-node';
import { eventually, startApiServer, type ApiServer } from './bed';

const GROUP = 'controlplane.cluster.x-k8s.io';

// Cluster API's v1beta2 has these rules for the fields that we edit (api/bootstrap/kubeadm/v1beta2/kubeadm_types.go).
const text = { type: 'string', minLength: 1, maxLength: 256 };
const section = (properties: object, required: string[] = []) => ({
  type: 'object',
  minProperties: 1,
  properties,
  required,
});
const list = (items: object) => ({ type: 'array', minItems: 1, maxItems: 100, items });
const args = {
  ...list(section({ name: text, value: { type: 'string' } }, ['name', 'value'])),
  'x-kubernetes-validations': [{ rule: 'self.all(x, self.exists_one(y, x.name == y.name))' }],
};
const volume = { name: text, hostPath: text, mountPath: text, pathType: text, readOnly: { type: 'boolean' } };
const component = section({
  extraArgs: args,
  extraVolumes: list(section(volume, ['name', 'hostPath', 'mountPath'])),
});
const registration = section({ nodeRegistration: section({ kubeletExtraArgs: args }) });
const kubeadmConfigSpec = section({
  clusterConfiguration: section({ apiServer: component, controllerManager: component }),
  initConfiguration: registration,
  joinConfiguration: registration,
});

const controlPlane = (clusterConfiguration: string) => `apiVersion: ${GROUP}/v1beta2
kind: KubeadmControlPlane
metadata: {name: a}
spec:
  version: v1.34.3
  kubeadmConfigSpec:
    clusterConfiguration:${clusterConfiguration}\n`;

let api: ApiServer;
const submit = (input: string) => api.run('kubectl create --dry-run=server -f -', { input });

beforeAll(async () => {
  api = await startApiServer();
  const openAPIV3Schema = {
    type: 'object',
    properties: { spec: section({ version: text, kubeadmConfigSpec }) },
  };
  await api.apply({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `kubeadmcontrolplanes.${GROUP}` },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: { kind: 'KubeadmControlPlane', plural: 'kubeadmcontrolplanes' },
      versions: [{ name: 'v1beta2', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  });
  await eventually(() => api.kubectl('get', 'kubeadmcontrolplanes'));
});

test.each([
  ['an empty list', ' {apiServer: {extraVolumes: []}}', 'at least 1 items'],
  ['an empty section', ' {apiServer: {}}', 'at least 1 properties'],
  ['a repeated flag', ' {apiServer: {extraArgs: [{name: v, value: "1"}, {name: v, value: "2"}]}}', 'rule'],
])('the server rejects %s', async (_, config, complaint) => {
  expect((await submit(controlPlane(config))).stderr).toContain(complaint);
});

test.each([
  [
    'loses its only flag',
    `
      apiServer:
        extraArgs:
        - {name: cloud-provider, value: external}`,
    'cloud-provider',
  ],
  [
    'loses its only volume',
    `
      controllerManager:
        extraArgs:
        - {name: flex-volume-plugin-dir, value: ${VAR_DIR}}
        extraVolumes:
        - {name: old, hostPath: ${DEFAULT_DIR}, mountPath: ${DEFAULT_DIR}, pathType: DirectoryOrCreate}`,
    'extraVolumes',
  ],
  [
    'has a flag changed',
    `
      controllerManager:
        extraArgs:
        - {name: flex-volume-plugin-dir, value: ${DEFAULT_DIR}}`,
    DEFAULT_DIR,
  ],
  [
    'gains a volume',
    `
      apiServer:
        extraArgs:
        - {name: audit-policy-file, value: /etc/kubernetes/audit/policy.yaml}`,
    'extraVolumes',
  ],
])('a control plane that %s is still accepted', async (_, config, changed) => {
  const { output } = patchText(controlPlane(config));

  expect(output.includes(changed)).toBe(!config.includes(changed));
  expect(await submit(output)).toMatchObject({ status: 0, stderr: '' });
});
