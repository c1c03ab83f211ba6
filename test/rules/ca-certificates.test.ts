import { MANIFEST, OPT_DIR } from '../support/sample-node';
import { API_SERVER, documents, edited, HEALTHY, kubeadm, kubeletConfiguration } from './nodes';
import { lines, manifestAt, MANIFESTS, stock } from './nodes';
import { atRisk, CONFIG, error, testRule, warning } from './rule-tester';

const SHARE = '/usr/share/ca-certificates';
const mount = (path: string, name: string) =>
  lines(`    - mountPath: ${path}`, `      name: ${name}`, '      readOnly: true');
const volume = (path: string, name: string, type = 'DirectoryOrCreate') =>
  lines('  - hostPath:', `      path: ${path}`, `      type: ${type}`, `    name: ${name}`);
const both = (change: (text: string) => string) => ({
  [API_SERVER]: change(stock(API_SERVER)),
  [MANIFEST]: change(manifestAt(OPT_DIR)),
});
const withoutShare = (text: string) =>
  edited(
    edited(text, mount(SHARE, 'usr-share-ca-certificates'), ''),
    volume(SHARE, 'usr-share-ca-certificates'),
    '',
  );
/** Under names that sort last. */
const adding = (...volumes: [path: string, name: string, type?: string][]) =>
  both((text) =>
    text
      .replace('  hostNetwork', `${volumes.map(([path, name]) => mount(path, name)).join('')}$&`)
      .replace('status: {}', `${volumes.map((each) => volume(...each)).join('')}$&`),
  );
const linkTo = (target: string, file = target) => ({ '/etc/ssl/certs/a.pem': { link: target }, [file]: 'A' });
const dangles = (links = 'a CA link dangles') => [
  error(`${links} inside kube-apiserver`, { at: API_SERVER }),
  error(`${links} inside kube-controller-manager`, { at: MANIFEST }),
];
const extraVolumes = [
  '  extraVolumes:',
  '  - name: var-trust',
  '    hostPath: /var/trust',
  '    mountPath: /var/trust',
  '    readOnly: true',
  '    pathType: DirectoryOrCreate',
];
const config = (extra: string[]) =>
  documents(
    kubeadm(
      'v1beta3',
      'ClusterConfiguration',
      ...['apiServer:', '  certSANs:', '  - k8s.example.org', ...extra],
      ...['controllerManager:', '  extraArgs:', `    flex-volume-plugin-dir: ${OPT_DIR}`, ...extra],
    ),
    kubeletConfiguration(`volumePluginDir: ${OPT_DIR}`),
  );

testRule('ca-certificates', {
  base: HEALTHY,
  valid: [
    { name: 'links into a directory that is mounted', files: linkTo(`${SHARE}/a.crt`) },
    {
      name: 'a link that dangles on the host too',
      files: { '/etc/ssl/certs/a.pem': { link: '/opt/a.crt' } },
    },
    { name: 'a link to itself', files: { '/etc/ssl/certs/a.pem': { link: 'a.pem' } } },
    {
      name: 'the older workaround, which mounts the targets over /etc/ssl/certs',
      files: {
        ...linkTo(`${SHARE}/a.crt`),
        ...both((text) => edited(withoutShare(text), ' path: /etc/ssl/certs', ` path: ${SHARE}`)),
      },
    },
  ],
  invalid: [
    ...Object.entries({
      'a.key': 'key',
      'a-key.pem': 'key',
      'b.pem': '-----BEGIN EC PRIVATE KEY-----',
      'app.db': '',
    }).map(([name, text]) => ({
      name: `a target beside ${name}, and mounts only that file`,
      files: { ...linkTo('/var/tls/a.crt'), [`/var/tls/${name}`]: text },
      findings: dangles(),
      output: adding(['/var/tls/a.crt', 'var-tls-a-crt', 'File']),
    })),
    {
      name: 'links into an unmounted directory, and mounts it as kubeadm would',
      files: {
        ...both(withoutShare),
        ...linkTo(`../../..${SHARE}/mozilla/a.crt`, `${SHARE}/mozilla/a.crt`),
        '/etc/ssl/certs/5ad8a5d6.0': { link: 'a.pem' },
      },
      findings: dangles('2 CA links dangle'),
      output: both((text) => text),
    },
    {
      name: 'a chain through two unmounted directories',
      files: { ...linkTo('/var/a/a.crt', '/var/b/b.crt'), '/var/a/a.crt': { link: '../b/b.crt' } },
      findings: dangles(),
      output: adding(['/var/a', 'var-a'], ['/var/b', 'var-b']),
    },
    {
      name: 'a chain through a linked directory',
      files: { ...linkTo('/var/a/a.crt', '/var/b/a.crt'), '/var/a': { link: 'b' } },
      findings: dangles(),
      output: adding(['/var/a', 'var-a']),
    },
    {
      name: 'a target directly in a broad directory, and mounts only that file',
      files: linkTo('/var/a.crt'),
      findings: dangles(),
      output: adding(['/var/a.crt', 'var-a-crt', 'File']),
    },
    {
      name: 'a target beside a directory of keys, and mounts only that file',
      files: { ...linkTo('/var/tls/a.crt'), '/var/tls/private/a.key': 'key' },
      findings: dangles(),
      output: adding(['/var/tls/a.crt', 'var-tls-a-crt', 'File']),
    },
    {
      name: 'a CA directory that is itself a link',
      files: {
        '/etc/ssl/certs': { link: '../pki/tls/certs' },
        '/etc/pki/tls/certs/a.pem': { link: '/var/a/a.crt' },
        '/var/a/a.crt': 'A',
      },
      findings: dangles(),
      output: adding(['/var/a', 'var-a']),
    },
    {
      name: 'a link to a broad directory, and does not mount it',
      files: { '/etc/ssl/certs/all': { link: '/var' } },
      findings: dangles().map(({ message }) => warning(message)),
    },
    {
      name: 'a CA directory that is absent and cannot be created, and removes its mount',
      files: { [SHARE]: null },
      findings: ['kube-apiserver', 'kube-controller-manager'].map((name) =>
        error(`${name} cannot start: its CA directory does not exist and cannot be created`),
      ),
      output: both(withoutShare),
    },
    {
      name: 'links that will dangle in what kubeadm writes, and adds extraVolumes',
      files: { [MANIFESTS]: null, ...linkTo('/var/trust/a.crt'), [CONFIG]: config([]) },
      findings: ['kube-apiserver', 'kube-controller-manager'].map((name) =>
        atRisk(`a CA link dangles inside the ${name} that kubeadm will write`),
      ),
      output: { [CONFIG]: config(extraVolumes) },
    },
  ],
});
