// Which of the kubelet's sources wins, shown by the one that a fix goes to.
import { DEFAULTS, DROP_INS, edited, extraArgs, HEALTHY, KUBEADM_FLAGS, kubeletAt } from '../rules/nodes';
import { kubeletConfiguration, manifestAt, MANIFESTS, ofRelease, service, stock } from '../rules/nodes';
import { API_SERVER, ETCD, SCHEDULER } from '../rules/nodes';
import { error, testRule, unknown, warning } from '../rules/rule-tester';
import type { Tree } from '../support/files';
import { KUBELET_CONFIG, MANIFEST, OPT_DIR } from '../support/sample-node';

const FLAG = '--volume-plugin-dir';
const BAD = '/usr/flex';
const OWN = `${DROP_INS}/20-own.conf`;
const PACKAGED = '/usr/lib/systemd/system/kubelet.service.d';
const START = `ExecStart=/opt/bin/kubelet --config ${KUBELET_CONFIG}`;
const broken = warning("the kubelet's plugin directory cannot be created");
const cannotStart = error(
  'kube-controller-manager cannot start: its volume flexvolume-dir cannot be created',
);
const missingPods = ['kube-apiserver', 'kube-scheduler'].map((name) =>
  error(`this control plane has no ${name}`, { rule: 'invalid-pod' }),
);
const noDefaults = { [DEFAULTS]: null };

/** The kubelet takes its directory from `source`, and so that is what is edited. */
const wins = (name: string, source: (directory: string) => Tree, files: Tree = {}) => ({
  name,
  files: { ...files, ...source(BAD) },
  findings: [{ ...broken, at: Object.keys(source(BAD))[0] }],
  output: source(OPT_DIR),
});
const environment = (directory: string) =>
  service(`Environment="KUBELET_EXTRA_ARGS=--v=2 ${FLAG}=${directory}"`);
const dropInConfig = (directory: string) => kubeletConfiguration(`volumePluginDir: ${directory}`);
const otherPods = Object.fromEntries(
  [API_SERVER, SCHEDULER, ETCD].map((path) => [path.replace(MANIFESTS, '/srv/pods'), stock(path)]),
);

testRule('flex-volume-dir', {
  base: HEALTHY,
  valid: [
    {
      name: 'a directive in the wrong case, which systemd ignores',
      files: { ...noDefaults, [OWN]: environment(BAD).replace('Environment', 'environment') },
    },
    {
      name: 'an empty --pod-manifest-path, which turns static pods off',
      files: { ...extraArgs('--pod-manifest-path='), '/kcm.yaml': stock(MANIFEST) },
    },
    {
      name: 'a broken field that a flag overrides',
      files: { [KUBELET_CONFIG]: kubeletAt(BAD), ...extraArgs(`${FLAG}=${OPT_DIR}`) },
    },
    {
      name: 'a field that is relative to its file',
      files: { [KUBELET_CONFIG]: kubeletAt(`../../..${OPT_DIR}`) },
    },
    {
      name: 'a drop-in whose name does not end in .conf',
      files: { ...noDefaults, [`${OWN}.bak`]: environment(BAD) },
    },
    {
      name: 'a packaged drop-in that is masked',
      files: { ...noDefaults, [`${PACKAGED}/20-own.conf`]: environment(BAD), [OWN]: { link: '/dev/null' } },
    },
    {
      name: 'an unquoted Environment=, which ends at the space',
      files: { ...noDefaults, [OWN]: environment(BAD).replaceAll('"', '') },
    },
    { name: 'a flag that is commented out', files: { [DEFAULTS]: `#KUBELET_EXTRA_ARGS=${FLAG}=${BAD}\n` } },
    {
      name: 'a file that the unit no longer reads',
      files: { ...extraArgs(`${FLAG}=${BAD}`), [OWN]: service('EnvironmentFile=') },
    },
  ],
  invalid: [
    {
      name: "a kubelet that reads another directory than kubeadm's",
      files: { [KUBELET_CONFIG]: kubeletAt(OPT_DIR).replace('kubernetes/manifests', 'kubernetes/manifest') },
      findings: [
        unknown(
          'the kubelet does not run the control plane in /etc/kubernetes/manifests: it reads static pods from /etc/kubernetes/manifest',
          { rule: 'input' },
        ),
      ],
    },
    wins('the field in --config', (directory) => ({ [KUBELET_CONFIG]: kubeletAt(directory) })),
    wins("a flag in kubeadm's file", (directory) => ({
      [KUBEADM_FLAGS]: `KUBELET_KUBEADM_ARGS="${FLAG}=${directory}"\n`,
    })),
    wins(
      "a flag in the operator's file, which beats kubeadm's",
      (directory) => extraArgs(`--volume_plugin_dir ${directory}`),
      {
        [KUBEADM_FLAGS]: `KUBELET_KUBEADM_ARGS=${FLAG}=/usr/other\n`,
      },
    ),
    wins('a flag on a continued line', (directory) => extraArgs(`--v=2 \\\n  ${FLAG}=${directory}`)),
    wins('a flag in a file with CRLF', (directory) => ({
      [DEFAULTS]: `A=1\r\nKUBELET_EXTRA_ARGS=${FLAG}=${directory}\r\n`,
    })),
    wins('a flag in Environment=', (directory) => ({ [OWN]: environment(directory) }), noDefaults),
    wins('a flag in ExecStart=', (directory) => ({
      [OWN]: service('ExecStart=', `${START} \\`, `  ${FLAG}=${directory}`),
    })),
    wins('a variable that holds only the value', (directory) => ({ [DEFAULTS]: `FLEX=${directory}\n` }), {
      [OWN]: service('ExecStart=', `${START} ${FLAG}=\${FLEX}`),
    }),
    wins(
      'the last file in --config-dir',
      (directory) => ({ '/etc/kubelet.d/b/1.conf': dropInConfig(directory) }),
      {
        ...extraArgs('--config-dir=/etc/kubelet.d'),
        '/etc/kubelet.d/a.conf': dropInConfig('/usr/earlier'),
        '/etc/kubelet.d/c.yaml': dropInConfig('/usr/ignored'),
      },
    ),
    wins(
      'another --config',
      (directory) => ({ '/etc/kubelet.yaml': dropInConfig(directory) }),
      extraArgs('--config=/etc/kubelet.yaml'),
    ),
    wins('a filesystem with no unit', (directory) => ({ [KUBELET_CONFIG]: kubeletAt(directory) }), {
      '/usr/lib/systemd': null,
    }),
    {
      name: 'a flag under /usr, and overrides it from /etc',
      files: { [`${PACKAGED}/20-own.conf`]: service('ExecStart=', `${START} ${FLAG}=${BAD}`) },
      findings: [broken],
      output: {
        [`${DROP_INS}/90-kubeadm-patcher.conf`]: `# Written by kubeadm-patcher.\n${service('ExecStart=', `${START} ${FLAG}=${OPT_DIR}`)}`,
      },
    },
    {
      name: "a flag that the package's empty variable cancels, and writes it where it wins",
      files: { [KUBELET_CONFIG]: stock(KUBELET_CONFIG), [OWN]: environment(OPT_DIR) },
      findings: [{ ...broken, detail: /20-own.conf has no effect/ }],
      output: { [DEFAULTS]: `KUBELET_EXTRA_ARGS=${FLAG}=${OPT_DIR}\n` },
    },
    ...Object.entries({ 'export ': '`export`', '\ufeff': 'a byte order mark' }).map(([prefix, cause]) => ({
      name: `a line that starts with ${cause}`,
      files: { [DEFAULTS]: `${prefix}KUBELET_EXTRA_ARGS=${FLAG}=/srv/flex\n` },
      findings: [
        warning(`this ${FLAG} never reaches the kubelet: systemd ignores a line that starts with ${cause}`),
      ],
    })),
    {
      name: 'a kubelet before 1.19, which ignores the field, and gives it the flag',
      files: ofRelease('v1.18.8'),
      findings: [broken],
      output: { [DEFAULTS]: `KUBELET_EXTRA_ARGS=${FLAG}=${OPT_DIR}\n` },
    },
    ...Object.entries({
      staticPodPath: { [KUBELET_CONFIG]: edited(kubeletAt(OPT_DIR), MANIFESTS, '/srv/pods') },
      '--pod-manifest-path': extraArgs('--pod-manifest-path=/srv/pods'),
    }).map(([setting, files]) => ({
      name: `the manifest that ${setting} leads to, and no other`,
      files: { ...files, ...otherPods, [MANIFEST]: stock(MANIFEST), '/srv/pods/kcm.yaml': stock(MANIFEST) },
      findings: [cannotStart],
      output: { '/srv/pods/kcm.yaml': manifestAt(OPT_DIR) },
    })),
    {
      name: 'the one file that --pod-manifest-path names, which leaves the other pods out',
      files: {
        ...extraArgs('--pod-manifest-path=/srv/pods/kcm.yaml'),
        ...otherPods,
        '/srv/pods/kcm.yaml': stock(MANIFEST),
      },
      findings: [cannotStart, ...missingPods],
      output: { '/srv/pods/kcm.yaml': manifestAt(OPT_DIR) },
      remaining: missingPods,
    },
    ...['/bin/sh -c', '-sh -ec', '/usr/bin/env bash -c'].map((shell) => ({
      name: `a kubelet that is started by ${shell}`,
      files: { [OWN]: service('ExecStart=', `ExecStart=${shell} 'kubelet $(cat /flags)'`) },
      findings: [
        unknown('kubelet.service is started through a shell, so its flags cannot be worked out', {
          rule: 'input',
          at: `${OWN}:3`,
        }),
      ],
    })),
    {
      name: 'a --config of another kind',
      files: { [KUBELET_CONFIG]: 'volumePluginDir: /srv/flex\n' },
      findings: [unknown('the kubelet rejects this: it is not a KubeletConfiguration', { rule: 'input' })],
    },
  ],
});
