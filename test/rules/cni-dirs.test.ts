import { openHost } from '../../src/host/open';
import { readNode } from '../../src/node/read-node';
import { cniDirs } from '../../src/rules/cni-dirs';
import { fixture } from '../support/files';
import { KUBELET_CONFIG, OPT_DIR, sampleNode } from '../support/sample-node';
import { CONTAINERD, DIRECTORY, edited, extraArgs, HEALTHY, kubeletAt, lines } from './nodes';
import { ofRelease, program, READ_ONLY_USR, service, stock } from './nodes';
import { error, testRule, unknown, warning } from './rule-tester';

const BIN = '/srv/cni/bin';
const CRIO = '/etc/crio/crio.conf';
const IMPORT = '/etc/containerd/conf.d/cni.toml';
const NETWORK = '{"plugins": [{"type": "bridge", "ipam": {"type": "host-local"}}]}';
const TABLES = {
  1: 'cri',
  2: '"io.containerd.grpc.v1.cri"',
  3: "'io.containerd.cri.v1.runtime'",
  4: "'io.containerd.cri.v1.runtime'",
};
const options = { cniBinDir: BIN };
const network = { '/etc/cni/net.d/10-pods.conflist': NETWORK };
const pluginsIn = (directory: string) => ({
  [`${directory}/bridge`]: program('bridge'),
  [`${directory}/host-local`]: program('host-local'),
});
const table = (version: keyof typeof TABLES, ...keys: string[]) =>
  lines(`[plugins.${TABLES[version]}.cni]`, ...keys);
const containerd = (version: keyof typeof TABLES, ...keys: string[]) => ({
  [CONTAINERD]: `# By hand.\nversion = ${version}\n\n${table(version, ...keys)}`,
});
const importing = (version: 2 | 3, ...keys: string[]) => ({
  [CONTAINERD]: `version = ${version}\nimports = ["conf.d/*.toml"]\n${table(version, ...keys)}`,
});
const crio = (...keys: string[]) => lines('[crio.network]', ...keys);
const usesCrio = {
  [KUBELET_CONFIG]: edited(kubeletAt(OPT_DIR), 'containerd/containerd.sock', 'crio/crio.sock'),
};
const CRIO_UNIT = '/systemd/system/crio.service';
const crioRunWith = (flags: string) => ({
  [`/etc${CRIO_UNIT}`]: service(
    'Environment=CONTAINER_CNI_CONFIG_DIR=/srv/net.d',
    `ExecStart=/usr/bin/crio ${flags}`,
  ),
});
const usesDocker = (version: string, flags: string) => ({
  ...ofRelease(version),
  '/var/lib/kubelet/instance-config.yaml': null,
  [KUBELET_CONFIG]: kubeletAt(OPT_DIR).replace(/containerRuntimeEndpoint.*\n/, ''),
  ...oldFlags(flags),
});
const oldFlags = (flags: string) => extraArgs(`--volume-plugin-dir=${OPT_DIR} --network-plugin=cni ${flags}`);
const undesired = (name = 'containerd') => warning(`${name} does not run CNI plugins from ${BIN}`);
const unusable = (name = 'containerd') => error(`${name} cannot use its CNI binary directory`);
const generated = fixture('containerd/config-default.toml');

testRule('cni-dirs', {
  base: HEALTHY,
  valid: [
    {
      name: 'a network whose plugins are in the default place',
      files: { ...network, ...pluginsIn('/opt/cni/bin') },
    },
    { name: 'the desired directory', files: containerd(2, `bin_dir = "${BIN}/"`), options },
    {
      name: 'a table that its config version ignores',
      files: { [CONTAINERD]: table(2, 'bin_dir = "/usr/a"') },
    },
    {
      name: 'a broken setting that an import overrides',
      files: { ...importing(2, 'bin_dir = "/usr/a"'), [IMPORT]: table(2, `bin_dir = "${BIN}"`) },
    },
    {
      name: 'a broken setting of a runtime that the kubelet does not use',
      files: { [CRIO]: crio('plugin_dirs = ["/usr/a"]') },
    },
    {
      name: 'a containerd whose CRI plugin is off',
      files: { [CONTAINERD]: `disabled_plugins = ["cri"]\n${table(1, 'bin_dir = "/usr/a"')}` },
    },
    { name: 'network flags before 1.24', files: usesDocker('v1.23.6', `--cni-bin-dir=${BIN}`) },
  ],
  invalid: [
    ...([1, 2, 3, 4] as const).map((version) => ({
      name: `an undesired bin_dir in config version ${version}, and copies the plugins first`,
      files: {
        ...containerd(version, "  bin_dir = '/opt/cni/bin' # Why."),
        ...network,
        ...pluginsIn('/opt/cni/bin'),
      },
      options,
      findings: [{ ...undesired(), at: `${CONTAINERD}:5` }],
      output: { ...containerd(version, `  bin_dir = '${BIN}' # Why.`), ...pluginsIn(BIN) },
    })),
    {
      name: 'the config that containerd generates, and changes only that setting',
      files: { [CONTAINERD]: generated },
      options,
      findings: [undesired()],
      output: { [CONTAINERD]: edited(generated, '"/opt/cni/bin"', `"${BIN}"`), [BIN]: DIRECTORY },
    },
    {
      name: 'a default on a read-only /opt, and adds the table',
      mounts: { ...READ_ONLY_USR, '/opt': 'ext4 ro', '/opt/libexec': 'ext4 rw' },
      findings: [unusable()],
      output: {
        [CONTAINERD]: `${stock(CONTAINERD)}\n${table(2, 'bin_dir = "/var/lib/cni/bin"')}`,
        '/var/lib/cni/bin': DIRECTORY,
      },
    },
    {
      name: 'a noexec directory, and takes the executable one of Container-Optimized OS',
      files: { ...containerd(2, 'bin_dir = "/opt/cni/bin"'), ...pluginsIn('/opt/cni/bin') },
      mounts: { ...READ_ONLY_USR, '/opt/cni': 'ext4 rw,noexec', '/var': 'ext4 rw,noexec' },
      findings: [{ ...unusable(), detail: /noexec/ }],
      output: { ...containerd(2, 'bin_dir = "/home/kubernetes/bin"'), ...pluginsIn('/home/kubernetes/bin') },
    },
    {
      name: 'plugins that are installed where the runtime does not look',
      files: { ...containerd(2, 'bin_dir = "/srv/a"'), ...network, ...pluginsIn('/opt/cni/bin') },
      findings: [error('containerd does not look for CNI plugins in /opt/cni/bin, where they are installed')],
      output: containerd(2, 'bin_dir = "/opt/cni/bin"'),
    },
    {
      name: 'a read-only directory whose plugins run, and leaves it',
      files: { ...containerd(2, 'bin_dir = "/usr/lib/cni"'), ...pluginsIn('/usr/lib/cni') },
      findings: [warning('no CNI plugin can be installed in /usr/lib/cni: /usr is mounted read-only (ext4)')],
    },
    {
      name: 'bin_dirs, and replaces its first entry',
      files: containerd(3, 'bin_dir = ""', 'bin_dirs = ["/opt/cni/bin", "/srv/more"]'),
      options,
      findings: [undesired()],
      output: { ...containerd(3, 'bin_dir = ""', `bin_dirs = ["${BIN}", "/srv/more"]`), [BIN]: DIRECTORY },
    },
    {
      name: 'an import that replaces the whole table on containerd 1, and edits that file',
      files: { ...importing(2, `bin_dir = "${BIN}"`), [IMPORT]: table(2, 'max_conf_num = 1') },
      options,
      findings: [undesired()],
      output: { [IMPORT]: table(2, 'max_conf_num = 1', `bin_dir = "${BIN}"`), [BIN]: DIRECTORY },
    },
    {
      name: 'a setting that outlives an import on containerd 2, and edits it where it is',
      files: { ...importing(3, 'bin_dir = "/srv/a"'), [IMPORT]: table(3, 'max_conf_num = 1') },
      options,
      findings: [undesired()],
      output: { ...importing(3, `bin_dir = "${BIN}"`), [BIN]: DIRECTORY },
    },
    {
      name: "the config that containerd's unit names",
      files: {
        '/etc/systemd/system/containerd.service': service('ExecStart=/bin/containerd -c /etc/own.toml'),
        '/etc/own.toml': table(1, 'bin_dir = "/usr/a"'),
      },
      findings: [{ ...unusable(), at: '/etc/own.toml:2' }],
      output: { '/etc/own.toml': table(1, 'bin_dir = "/opt/cni/bin"'), '/opt/cni/bin': DIRECTORY },
    },
    {
      name: 'a containerd with no config, and writes one with a version',
      files: { [CONTAINERD]: null },
      options,
      findings: [undesired()],
      output: { [CONTAINERD]: `version = 2\n${table(2, `bin_dir = "${BIN}"`)}`, [BIN]: DIRECTORY },
    },
    {
      name: 'an undesired conf_dir, and copies the networks first',
      files: {
        ...containerd(2, 'conf_dir = "/etc/cni/net.d"'),
        ...network,
        ...pluginsIn('/opt/cni/bin'),
        '/etc/cni/net.d/pods/a.conf': '{}',
      },
      options: { cniConfDir: '/srv/net.d' },
      findings: [warning('containerd does not read CNI networks from /srv/net.d')],
      output: {
        ...containerd(2, 'conf_dir = "/srv/net.d"'),
        '/srv/net.d/10-pods.conflist': NETWORK,
        '/srv/net.d/pods/a.conf': '{}',
      },
    },
    {
      name: 'a network whose plugin is nowhere',
      files: network,
      findings: [
        warning('the network in 10-pods.conflist needs the plugin bridge, which containerd will not find'),
      ],
    },
    {
      name: 'a bin_dir in memory',
      files: containerd(2, 'bin_dir = "/tmp/cni"'),
      findings: [warning('the CNI plugins in /tmp/cni will not outlive a reboot')],
    },
    {
      name: 'a conf_dir that cannot be created',
      files: containerd(2, 'conf_dir = "/usr/net.d"'),
      findings: [error('containerd cannot use its CNI configuration directory')],
      output: { ...containerd(2, 'conf_dir = "/etc/cni/net.d"'), '/etc/cni/net.d': DIRECTORY },
    },
    {
      name: 'a conf_template that does not exist',
      files: containerd(2, 'conf_template = "/etc/cni.template"'),
      findings: [warning("containerd's conf_template, /etc/cni.template, does not exist")],
    },
    {
      name: 'plugin_dirs that omits the plugins, appends their place and drops what cannot be created',
      files: {
        ...usesCrio,
        [CRIO]: crio('plugin_dirs = ["/srv/a/", "/usr/a"]'),
        ...network,
        ...pluginsIn('/opt/cni/bin'),
      },
      findings: [unusable('CRI-O')],
      output: { [CRIO]: crio('plugin_dirs = ["/srv/a/", "/opt/cni/bin"]') },
    },
    {
      name: 'the drop-in of CRI-O that wins, whatever its name',
      files: {
        ...usesCrio,
        [CRIO]: crio(`plugin_dirs = ["${BIN}"]`),
        [`${CRIO}.d/10.conf`]: crio(`plugin_dirs = ["${BIN}"]`),
        [`${CRIO}.d/10.conf.bak`]: crio('plugin_dirs = ["/srv/a"]'),
      },
      options,
      findings: [undesired('CRI-O')],
      output: { [`${CRIO}.d/10.conf.bak`]: crio(`plugin_dirs = ["${BIN}", "/srv/a"]`), [BIN]: DIRECTORY },
    },
    {
      name: "CRI-O's variable, which beats its files, and overrides it in a drop-in if it is set under /usr",
      files: {
        ...usesCrio,
        [CRIO]: crio(`plugin_dirs = ["${BIN}"]`),
        [`/usr/lib${CRIO_UNIT}`]: service(
          'Environment="CONTAINER_CNI_PLUGIN_DIR=/srv/a"',
          'ExecStart=/usr/bin/crio',
        ),
      },
      options,
      findings: [undesired('CRI-O')],
      output: {
        [`/etc${CRIO_UNIT}.d/80-cni-plugin-dir.conf`]: `# Written by kubeadm-patcher.\n${service(`Environment="CONTAINER_CNI_PLUGIN_DIR=${BIN},/srv/a"`)}`,
        [BIN]: DIRECTORY,
      },
    },
    {
      name: "CRI-O's flag, which beats its variable",
      files: { ...usesCrio, ...crioRunWith('--cni-config-dir /usr/a') },
      findings: [error('CRI-O cannot use its CNI configuration directory')],
      output: { ...crioRunWith('--cni-config-dir /etc/cni/net.d'), '/etc/cni/net.d': DIRECTORY },
    },
    {
      name: "a drop-in in the directory that CRI-O's unit names",
      files: {
        ...usesCrio,
        ...crioRunWith('--config-dir /srv/crio.d/'),
        '/srv/crio.d/cni': crio('plugin_dirs = ["/srv/a"]'),
      },
      options,
      findings: [undesired('CRI-O')],
      output: { '/srv/crio.d/cni': crio(`plugin_dirs = ["${BIN}", "/srv/a"]`), [BIN]: DIRECTORY },
    },
    {
      name: "CRI-O's default, and overrides it in a drop-in",
      files: usesCrio,
      options,
      findings: [undesired('CRI-O')],
      output: {
        [`${CRIO}.d/90-kubeadm-patcher.conf`]: crio(`plugin_dirs = ["${BIN}", "/opt/cni/bin"]`),
        [BIN]: DIRECTORY,
      },
    },
    {
      name: "an old kubelet's --cni-bin-dir, and leaves the containerd beneath Docker alone",
      files: usesDocker('v1.20.3', '--cni-bin-dir=/usr/a'),
      options,
      findings: [unusable('the kubelet')],
      output: { ...oldFlags(`--cni-bin-dir=${BIN}`), [BIN]: DIRECTORY },
    },
    {
      name: 'a --network-plugin-dir that holds binaries, and splits it',
      files: { ...usesDocker('v1.7.5', '--network-plugin-dir=/srv/cni'), ...pluginsIn('/srv/cni') },
      findings: [
        error(
          '--network-plugin-dir names a directory of binaries, but the kubelet looks there for network configuration',
        ),
      ],
      output: oldFlags('--cni-bin-dir=/srv/cni --cni-conf-dir=/etc/cni/net.d'),
    },
    {
      name: 'a config version that it does not know',
      files: { [CONTAINERD]: 'version = 5\n' },
      findings: [unknown('unknown containerd config version', { at: `${CONTAINERD}:1` })],
    },
    ...['bin_dir = ["/usr/a"]', 'bin_dirs = "/usr/a"'].map((key) => ({
      name: `${key}, which is of the wrong type`,
      files: containerd(3, key),
      findings: [
        unknown(
          `containerd rejects this: ${key.includes('[') ? 'bin_dir is not a string' : 'bin_dirs is not a list'}`,
          { at: `${CONTAINERD}:5` },
        ),
      ],
    })),
  ],
  rejected: [
    ...[{ cniBinDir: '/tmp/cni' }, { cniConfDir: '/run/cni' }].map((options) => ({
      name: `${Object.values(options)}, which is in memory`,
      options,
      error: { code: 'unusable-value' as const, message: /held in memory/ },
    })),
    {
      name: 'an edit beside a table that its config version ignores',
      files: { [CONTAINERD]: table(2, 'max_conf_num = 1') },
      options,
      error: {
        code: 'unsafe-edit',
        message: /version 2, which the file does not declare/,
        at: `${CONTAINERD}:1`,
      },
    },
    {
      name: 'an edit to a config under /usr',
      files: { [CONTAINERD]: { link: '/usr/share/config.toml' }, '/usr/share/config.toml': 'version = 2\n' },
      options,
      error: { code: 'unsafe-edit', message: /read-only/, at: '/usr/share/config.toml' },
    },
    {
      name: 'a version in quotes',
      files: { [CONTAINERD]: 'version = "2"\n' },
      options,
      error: { code: 'unsupported', message: /config version/, at: `${CONTAINERD}:1` },
    },
    {
      name: 'a plugin_dirs that is not a list',
      files: { ...usesCrio, [CRIO]: crio('plugin_dirs = "/srv/a"') },
      options,
      error: { code: 'syntax', message: /CRI-O rejects this/, at: `${CRIO}:2` },
    },
    {
      name: 'malformed TOML',
      files: containerd(2, 'bin_dir = /opt'),
      options,
      error: { code: 'syntax', message: /./, at: `${CONTAINERD}:5` },
    },
    {
      name: 'a read-only directory',
      options: { cniBinDir: '/usr/lib' },
      error: { code: 'unusable-value', message: /read-only/ },
    },
    {
      name: 'a noexec directory',
      mounts: { ...READ_ONLY_USR, '/srv': 'ext4 rw,noexec' },
      options,
      error: { code: 'unusable-value', message: /noexec/ },
    },
    {
      name: 'a target inside its source',
      options: { cniBinDir: '/opt/cni/bin/new' },
      error: { code: 'unusable-value', message: /lies inside/ },
    },
    {
      name: 'a move after which a plugin would be hidden',
      files: { ...network, ...pluginsIn('/opt/cni/bin'), [`${BIN}/bridge`]: 'notes' },
      options,
      error: { code: 'unusable-value', message: /10-pods.conflist would stop loading/ },
    },
    {
      name: 'a move after which another network would load',
      files: { ...network, '/srv/net.d/05-other.conf': '{"type": "ptp"}' },
      options: { cniConfDir: '/srv/net.d' },
      error: { code: 'unusable-value', message: /05-other.conf would take its place/ },
    },
  ],
});

// kubernetes-sigs/kubespray#13378. Only root can give a directory away, so its owner is changed on reading.
test('cni-dirs reports a binary directory that root does not own', () => {
  const host = openHost(sampleNode(pluginsIn('/opt/cni/bin')).options);
  const entry = (path: string) => {
    const found = host.files.entry(path);
    return found && path === '/opt/cni/bin' ? { ...found, uid: 4242 } : found;
  };
  const given = { desired: {}, version: undefined, addresses: () => undefined };
  const snapshot = readNode({ ...given, host: { ...host, files: { ...host.files, entry } } });
  expect(cniDirs.check(snapshot)).toEqual([
    {
      severity: 'warning',
      message: expect.stringContaining('/opt/cni/bin is owned by user 4242'),
      remedy: 'Run `chown root /opt/cni/bin`.',
    },
  ]);
});
