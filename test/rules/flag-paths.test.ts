import { run } from '../support/command';
import type { Tree } from '../support/files';
import { sampleNode } from '../support/sample-node';
import { API_SERVER, DIRECTORY, edited, ETCD, HEALTHY, healthyConfig, lines, MANIFESTS } from './nodes';
import { SCHEDULER, stock } from './nodes';
import { withFlags, withVolume } from './pod-edits';
import type { Volume } from './pod-edits';
import { atRisk, CONFIG, error, testRule, unknown, warning } from './rule-tester';

const PKI = '/etc/kubernetes/pki';
const POLICY = '/etc/audit/policy.yaml';
const AUDITING = `--audit-policy-file=${POLICY}`;
const AUDIT = { name: 'etc-audit', path: '/etc/audit' };
const LOG = '/var/log/trail/api.log';
const LOGS = { name: 'var-log-trail', path: '/var/log/trail', isWritable: true };
const KEYS = { name: 'srv-keys', path: '/srv/keys' };
// An empty config file would be a finding of `component-start`.
const CONTENT = '{}\n';
const FLAG_LINE = `${API_SERVER}:42`;

const pod =
  (file: string) =>
  (flags: string[], ...volumes: Volume[]) => ({
    [file]: volumes.reduce(withVolume, withFlags(stock(file), ...flags)),
  });
const [apiServer, scheduler, etcd] = [pod(API_SERVER), pod(SCHEDULER), pod(ETCD)];
const cannotOpen = (path: string, cause: string, at?: string) =>
  error(`kube-apiserver cannot open ${path}: ${cause}`, { at });
const losesLog = (path: string) =>
  warning(`kube-apiserver loses ${path} with its container: no volume holds it`, { at: FLAG_LINE });

/** The API server has `flag`, which leads through `files` to `path`; and `repair` adds `volume`. */
const mounts = (
  name: string,
  flag: string,
  files: Tree,
  path: string,
  label: string,
  at: string,
  volume: Volume,
) => ({
  name,
  files: { ...apiServer([flag]), [path]: CONTENT, ...files },
  findings: [cannotOpen(path, `${label} is not mounted`, at)],
  output: apiServer([flag], volume),
});
const kubeconfig = (ca: string, key = `${PKI}/hook.key`) => ({
  [`${PKI}/hook.key`]: '',
  [`${PKI}/hook-ca.crt`]: '',
  [`${PKI}/hook.conf`]: lines(
    `clusters: [{name: hook, cluster: {certificate-authority: ${ca}}}]`,
    `users: [{name: api, user: {client-key: ${key}}}, {name: unused, user: {client-key: /root/key}}]`,
    'contexts: [{name: hook, context: {cluster: hook, user: api}}]',
    'current-context: hook',
  ),
});
const WEBHOOK = `--audit-webhook-config-file=${PKI}/hook.conf`;
const ADMISSION = `--admission-control-config-file=${PKI}/admission.yaml`;
const ENCRYPTION = `--encryption-provider-config=${PKI}/enc.yaml`;
const kms = (socket: string) => ({
  [`${PKI}/enc.yaml`]: lines('resources:', `- providers: [{kms: {endpoint: 'unix://${socket}'}}]`),
});
const config = (...more: string[]) => ({
  [CONFIG]: healthyConfig([
    'apiServer:',
    '  extraArgs:',
    '  - name: audit-policy-file',
    `    value: ${POLICY}`,
    ...more,
  ]),
});
const extraVolume = (name: string, hostPath: string) => [
  '  extraVolumes:',
  `  - name: ${name}`,
  `    hostPath: ${hostPath}`,
  '    mountPath: /etc/audit',
  '    readOnly: true',
  '    pathType: DirectoryOrCreate',
];
const willNotOpen = (at: string) =>
  atRisk(
    `the kube-apiserver that kubeadm will write cannot open ${POLICY}: --audit-policy-file is not mounted`,
    { at },
  );
const PATCH = '/etc/kubernetes/patches/kube-apiserver+json.yaml';

testRule('flag-paths', {
  base: { ...HEALTHY, [POLICY]: CONTENT },
  valid: [
    { name: 'a file in a mounted directory', files: apiServer([AUDITING], AUDIT) },
    {
      name: 'a file that the host has under another path',
      files: apiServer(['--audit-policy-file=/a/policy.yaml'], { ...AUDIT, mountPath: '/a' }),
    },
    { name: 'a log that is not written yet', files: apiServer([`--audit-log-path=${LOG}`], LOGS) },
    {
      name: 'a log on standard output',
      files: { ...apiServer(['--audit-log-path=-']), ...etcd(['--log-outputs=stderr,/dev/stdout']) },
    },
    {
      name: 'a bad path that a later use of the flag overrides',
      files: apiServer(['--audit-policy-file=/a', AUDITING], AUDIT),
    },
    {
      name: 'an unknown flag whose path the host lacks',
      files: apiServer(['--future-file=/srv/a']),
      options: { ignore: ['removed-settings'] },
    },
    {
      name: 'a key prefix that looks like a path',
      files: { ...apiServer(['--etcd-prefix=/registry']), '/registry': DIRECTORY },
    },
    {
      name: "a kubeconfig's relative path, and a user that its context does not name",
      files: { ...apiServer([WEBHOOK]), ...kubeconfig('hook-ca.crt') },
    },
    { name: 'an abstract KMS socket', files: { ...apiServer([ENCRYPTION]), ...kms('/@kms') } },
    {
      name: 'a config whose extraVolumes hold the file',
      files: config(...extraVolume('audit', '/etc/audit')),
    },
  ],
  invalid: [
    {
      ...mounts(
        'an encryption config in /etc/kubernetes, and mounts only that file',
        '--encryption-provider-config=/etc/kubernetes/enc.yaml',
        {},
        '/etc/kubernetes/enc.yaml',
        '--encryption-provider-config',
        FLAG_LINE,
        { name: 'etc-kubernetes-enc-yaml', path: '/etc/kubernetes/enc.yaml', type: 'File' },
      ),
      isUndoDestructive: true,
    },
    mounts(
      'a file with a directory of its own, and mounts that read-only',
      AUDITING,
      {},
      POLICY,
      '--audit-policy-file',
      FLAG_LINE,
      AUDIT,
    ),
    mounts(
      "a kubeconfig's CA",
      WEBHOOK,
      kubeconfig('/srv/keys/a.crt'),
      '/srv/keys/a.crt',
      '`certificate-authority` in hook.conf',
      `${PKI}/hook.conf:1`,
      KEYS,
    ),
    mounts(
      "a key that an admission config leads to through a plugin's file and its kubeconfig",
      ADMISSION,
      {
        [`${PKI}/admission.yaml`]: 'plugins: [{name: ImagePolicyWebhook, path: images.yaml}]\n',
        [`${PKI}/images.yaml`]: `imagePolicy: {kubeConfigFile: ${PKI}/hook.conf}\n`,
        ...kubeconfig('hook-ca.crt', '/srv/keys/a.key'),
      },
      '/srv/keys/a.key',
      '`client-key` in hook.conf',
      `${PKI}/hook.conf:2`,
      KEYS,
    ),
    {
      name: 'a KMS socket, and mounts its directory although the plugin has not started',
      files: { ...apiServer([ENCRYPTION]), ...kms('/run/kms/kms.sock') },
      findings: [
        cannotOpen('/run/kms/kms.sock', '`endpoint` in enc.yaml is not mounted', `${PKI}/enc.yaml:2`),
      ],
      output: apiServer([ENCRYPTION], { name: 'run-kms', path: '/run/kms' }),
      isUndoDestructive: true,
    },
    {
      name: "the kubeconfig in a scheduler's config",
      files: {
        ...scheduler(['--config=/etc/audit/s.yaml'], AUDIT),
        '/etc/audit/s.yaml': 'clientConnection: {kubeconfig: /srv/keys/s.conf}\n',
        '/srv/keys/s.conf': '',
      },
      findings: [error('kube-scheduler cannot open /srv/keys/s.conf: `kubeconfig` in s.yaml is not mounted')],
      output: scheduler(['--config=/etc/audit/s.yaml'], AUDIT, KEYS),
    },
    {
      name: 'an unmounted kubeconfig, and mounts what it names in the same repair',
      files: {
        ...apiServer([`--audit-webhook-config-file=${POLICY}`]),
        [POLICY]: 'users: [{user: {client-key: /srv/keys/a.key}}]\n',
        '/srv/keys/a.key': '',
      },
      findings: [cannotOpen(POLICY, '--audit-webhook-config-file is not mounted')],
      output: apiServer([`--audit-webhook-config-file=${POLICY}`], AUDIT, KEYS),
    },
    {
      name: 'a link that leaves its mount, and mounts the target',
      files: { ...apiServer([AUDITING], AUDIT), [POLICY]: { link: '/srv/keys/a' }, '/srv/keys/a': CONTENT },
      findings: [cannotOpen(POLICY, 'it leads to /srv/keys/a, which is not mounted')],
      output: apiServer([AUDITING], AUDIT, KEYS),
    },
    {
      name: 'a file and a log in one directory, and mounts it once, writable',
      files: apiServer(['--audit-log-path=/etc/audit/log', AUDITING]),
      findings: [losesLog('/etc/audit/log'), cannotOpen(POLICY, '--audit-policy-file is not mounted')],
      output: apiServer(['--audit-log-path=/etc/audit/log', AUDITING], { ...AUDIT, isWritable: true }),
    },
    {
      name: 'a file that the host lacks too, and mounts nothing',
      files: { ...apiServer([AUDITING]), [POLICY]: null },
      findings: [
        { ...cannotOpen(POLICY, '--audit-policy-file is not mounted'), remedy: /^The host has no / },
      ],
    },
    {
      name: 'a file that its mount lacks',
      files: { ...apiServer([AUDITING], AUDIT), [POLICY]: null },
      findings: [cannotOpen(POLICY, `the host has no ${POLICY}`, FLAG_LINE)],
    },
    {
      name: 'a directory in place of the file',
      files: { ...apiServer([AUDITING], AUDIT), [POLICY]: DIRECTORY },
      findings: [cannotOpen(POLICY, `the host's ${POLICY} is a directory`)],
    },
    {
      name: 'a log outside every mount as a warning, and mounts its directory writable',
      files: apiServer([`--audit-log-path=${LOG}`]),
      findings: [losesLog(LOG)],
      output: apiServer([`--audit-log-path=${LOG}`], LOGS),
    },
    {
      name: 'a log directly in /var/log, and mounts neither it nor /var/log',
      files: apiServer(['--audit-log-path=/var/log/api.log']),
      findings: [losesLog('/var/log/api.log')],
    },
    {
      name: 'a log in a read-only mount',
      files: apiServer([`--audit-log-path=${LOG}`], { ...LOGS, isWritable: false }),
      findings: [cannotOpen(LOG, '--audit-log-path is written, and its mount is read-only')],
    },
    {
      name: "etcd's data outside every mount, and neither moves nor guesses it",
      files: {
        [ETCD]: edited(stock(ETCD), 'dir=/var/lib/etcd', 'dir=/srv/etcd'),
        '/srv/etcd/member': DIRECTORY,
      },
      findings: [
        error('etcd loses its data with its container: no volume holds /srv/etcd', {
          at: `${ETCD}:18`,
          remedy: /snapshot/,
        }),
      ],
    },
    {
      name: 'an unknown flag whose path only the host has as a warning, and leaves it',
      files: apiServer([`--future-file=${POLICY}`]),
      options: { ignore: ['removed-settings'] },
      findings: [
        warning(
          `--future-file of kube-apiserver names ${POLICY}, which the host has and the container lacks`,
          { at: FLAG_LINE },
        ),
      ],
    },
    {
      name: 'a followed file that cannot be parsed',
      files: {
        ...apiServer([WEBHOOK]),
        [`${PKI}/hook.conf`]: 'a: 1\nb: "c',
      },
      findings: [
        unknown(`cannot tell what ${PKI}/hook.conf names: invalid YAML: missing closing "quote`, {
          at: `${PKI}/hook.conf:2`,
        }),
      ],
    },
    {
      name: 'a flag in a config, and adds to its extraVolumes',
      files: { [MANIFESTS]: null, ...config() },
      findings: [willNotOpen(`${CONFIG}:8`)],
      output: config(...extraVolume('etc-audit', '/etc/audit')),
    },
    {
      name: "a config that lacks the node's volume, and gives it the same one",
      files: {
        ...apiServer([AUDITING], { name: 'audit', path: '/srv/audit', mountPath: '/etc/audit' }),
        '/srv/audit/policy.yaml': CONTENT,
        ...config(),
      },
      findings: [willNotOpen(`${CONFIG}:8`)],
      output: config(...extraVolume('audit', '/srv/audit')),
    },
    {
      name: "a flag in this node's patch, and leaves the shared config alone",
      files: {
        [CONFIG]: healthyConfig(),
        [PATCH]: `- {op: add, path: /spec/containers/0/command/-, value: ${AUDITING}}\n`,
      },
      findings: [willNotOpen(PATCH)],
    },
  ],
});

test.each([
  [
    'names an unmounted socket',
    'resources: [{providers: [{kms: {endpoint: unix:///run/k/s}}, {aescbc: {keys: [aHVudGVyMg]}}]}]',
  ],
  ['is broken', 'resources: [{providers: [{aescbc: {keys: ["aHVudGVyMg'],
])('no line is shown of an encryption config that %s', (_, text) => {
  const { flags } = sampleNode({ ...HEALTHY, ...apiServer([ENCRYPTION]), [`${PKI}/enc.yaml`]: text });
  for (const format of ['text', 'json']) {
    const { stdout } = run(['preflight', ...flags, '-o', format]);
    expect(stdout).toContain(`${PKI}/enc.yaml`);
    expect(stdout).not.toContain('aHVudGVyMg');
  }
});
