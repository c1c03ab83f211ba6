import { KUBELET_CONFIG, OPT_DIR } from '../support/sample-node';
import { DEFAULTS, DIRECTORY, extraArgs, HEALTHY, healthyConfig, kubeletAt, lines } from './nodes';
import { atRisk, CONFIG, error, testRule } from './rule-tester';

const withFields = (...fields: string[]) => ({ [KUBELET_CONFIG]: kubeletAt(OPT_DIR) + lines(...fields) });
const absent = (path: string) => `cannot open ${path}: the host does not have it`;

testRule('flag-paths', {
  base: HEALTHY,
  valid: [
    {
      name: "a kubelet's file that exists",
      files: { ...withFields('resolvConf: /etc/dns.conf'), '/etc/dns.conf': '' },
    },
    {
      name: 'a path relative to its config',
      files: { ...withFields('resolvConf: dns.conf'), '/var/lib/kubelet/dns.conf': '' },
    },
    { name: 'an empty path, which turns the setting off', files: withFields('resolvConf: ""') },
    { name: 'a file in /run of an image', files: withFields('resolvConf: /run/systemd/resolve/resolv.conf') },
    {
      name: 'a field that a flag overrides',
      files: { ...withFields('resolvConf: /absent'), ...extraArgs('--resolv-conf=') },
    },
    { name: 'a directory that the kubelet can create', files: withFields('podLogsDir: /var/pod-logs') },
  ],
  invalid: [
    {
      name: "a kubelet's field that names no file",
      files: withFields('tlsCertFile: /absent.crt'),
      findings: [
        error(`the kubelet ${absent('/absent.crt')}`, { at: KUBELET_CONFIG, remedy: /`tlsCertFile`/ }),
      ],
    },
    {
      name: 'a key without its certificate',
      files: { ...withFields('tlsPrivateKeyFile: /etc/own.key'), '/etc/own.key': '' },
      findings: [error('the kubelet cannot open /etc/own.key: it is given without `tlsCertFile`')],
    },
    {
      name: "a kubelet's flag that names no directory",
      files: extraArgs('--image-credential-provider-bin-dir=/opt/providers'),
      findings: [error(`the kubelet ${absent('/opt/providers')}`, { at: `${DEFAULTS}:1` })],
    },
    {
      name: 'a directory in the place of its file',
      files: { ...withFields('resolvConf: /etc/dns'), '/etc/dns': DIRECTORY },
      findings: [error('the kubelet cannot open /etc/dns: it is a directory')],
    },
    {
      name: 'a directory that the kubelet cannot create',
      files: withFields('podLogsDir: /usr/logs'),
      findings: [error('the kubelet cannot write to /usr/logs: /usr is mounted read-only (ext4)')],
    },
    {
      name: 'a file that only the shared config names',
      files: { [CONFIG]: healthyConfig([], ['resolvConf: /etc/dns.conf']) },
      findings: [
        atRisk(`the kubelet that kubeadm will set up ${absent('/etc/dns.conf')}`, { at: `${CONFIG}:9` }),
      ],
    },
  ],
});
