// Inputs that kubeadm 1.34.3 reads otherwise than they look.
import { OPT_DIR } from '../support/sample-node';
import { BLANK, DEFAULTS, documents, edited, HEALTHY, healthyConfig, kubeadm, ofRelease } from './nodes';
import { atRisk, CONFIG, testRule, warning } from './rule-tester';

const CANNOT_START =
  'the kube-controller-manager that kubeadm will write cannot start: its volume flexvolume-dir cannot be created';
const BREAKING = 'spec: {volumes: [{name: flexvolume-dir, hostPath: {path: /usr/flex}}]}\n';
const DEFAULT_PATCHES = '/etc/kubernetes/patches';
const OWN_PATCH = '/srv/patches/kube-controller-manager.yaml';
const INSTANCE = '/var/lib/kubelet/instance-config.yaml';

const brokenBy = (at: string) => [atRisk(`once it is patched, ${CANNOT_START}`, { at })];
const naming = (kind: string, line: string) => ({
  [CONFIG]: documents(healthyConfig(), kubeadm('v1beta4', kind, line)),
});
const joining = (...directories: string[]) => ({
  [CONFIG]: kubeadm(
    'v1beta4',
    'JoinConfiguration',
    'nodeRegistration:',
    '  kubeletExtraArgs:',
    ...directories.map((value) => `  - {name: volume-plugin-dir, value: ${value}}`),
  ),
});
const underscored = edited(healthyConfig(), 'flex-volume-plugin-dir', 'flex_volume_plugin_dir');
// The controller manager reads either spelling, and an extra volume replaces kubeadm's own of that name.
const OWN_VOLUME = `{name: flexvolume-dir, hostPath: ${OPT_DIR}, mountPath: ${OPT_DIR}, pathType: DirectoryOrCreate}`;

testRule('flex-volume-dir', {
  base: { ...HEALTHY, [CONFIG]: healthyConfig() },
  valid: [
    { name: 'a breaking patch in a directory that nothing names', files: { [OWN_PATCH]: BREAKING } },
    {
      name: 'a breaking patch in the default directory, if the config names another',
      files: {
        ...naming('InitConfiguration', 'patches: {directory: /srv/patches}'),
        [OWN_PATCH]: '{}',
        [`${DEFAULT_PATCHES}/kube-controller-manager.yaml`]: BREAKING,
      },
    },
    {
      name: "a breaking patch in the config's directory, if --patches names another",
      files: {
        ...naming('InitConfiguration', 'patches: {directory: /srv/patches}'),
        [OWN_PATCH]: BREAKING,
        '/srv/other/etcd.yaml': '{}',
      },
      options: { patches: '/srv/other' },
    },
    {
      name: 'an instance-config.yaml before 1.34, which kubeadm does not read',
      files: {
        ...ofRelease('v1.33.4'),
        [CONFIG]: edited(healthyConfig(), 'v1.34.3', 'v1.33.4'),
        [INSTANCE]: 'volumePluginDir: /usr/flex\n',
      },
    },
    {
      name: 'a repeated kubelet flag whose broken last entry is sorted first',
      files: { ...BLANK, ...joining('/var/flex', '/usr/flex') },
      options: { kubernetesVersion: '1.34.3' },
    },
  ],
  invalid: [
    {
      name: 'an argument with underscores, which kubeadm passes on while it still mounts /usr/libexec',
      files: { [CONFIG]: underscored },
      findings: [atRisk(CANNOT_START)],
      output: { [CONFIG]: edited(underscored, '}]}', `}], extraVolumes: [${OWN_VOLUME}]}`) },
    },
    // As a merge patch, the last would replace every volume.
    ...['+strategic.patch.yaml', '+strategic-1.yaml', '.v2+merge.yaml'].map((suffix) => {
      const path = `${DEFAULT_PATCHES}/kube-controller-manager${suffix}`;
      return {
        name: `a breaking patch whose name ends in ${suffix}, as a strategic one`,
        files: { [path]: BREAKING },
        findings: brokenBy(path),
      };
    }),
    ...['apply', 'node'].map((step) => ({
      name: `a breaking patch that an UpgradeConfiguration names for ${step}`,
      files: {
        ...naming('UpgradeConfiguration', `${step}: {patches: {directory: /srv/patches}}`),
        [OWN_PATCH]: BREAKING,
      },
      findings: brokenBy(OWN_PATCH),
    })),
    {
      name: 'a breaking patch that --patches names',
      files: { [OWN_PATCH]: BREAKING },
      options: { patches: '/srv/patches' },
      findings: brokenBy(OWN_PATCH),
    },
    {
      name: 'an instance-config.yaml that wins over the shared config, and pins the working directory',
      files: { [INSTANCE]: 'volumePluginDir: /usr/flex\n' },
      findings: [
        atRisk(`an upgrade will replace the kubelet's volumePluginDir, ${OPT_DIR}, with /usr/flex`, {
          detail: /instance-config.yaml sets it/,
        }),
      ],
      output: { [DEFAULTS]: `KUBELET_EXTRA_ARGS=--volume-plugin-dir=${OPT_DIR}\n` },
    },
    {
      name: 'a repeated kubelet flag whose broken first entry is sorted last, and keeps one',
      files: joining('/usr/flex', OPT_DIR),
      options: { kubernetesVersion: '1.34.3' },
      findings: [
        warning('the kubelet that `kubeadm join` sets up cannot create its plugin directory', {
          at: `${CONFIG}:5`,
        }),
      ],
      output: joining(OPT_DIR),
    },
  ],
});
