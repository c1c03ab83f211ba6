// Fields of the ClusterConfiguration, which people take for flags.
import { ETCD, KUBELET } from '../../kubeadm/components';
import { usage } from './request';

const FIELDS = [
  ...['apiServer.certSANs', 'etcd.local.serverCertSANs', 'etcd.local.peerCertSANs', 'etcd.local.imageTag'],
  ...[
    'networking.dnsDomain',
    'networking.podSubnet',
    'networking.serviceSubnet',
    'dns.disabled',
    'proxy.disabled',
  ],
  ...['caCertificateValidityPeriod', 'certificateValidityPeriod', 'certificatesDir', 'encryptionAlgorithm'],
  ...['controlPlaneEndpoint', 'imageRepository'],
];

const FIRST_FILE = `If you have no such file, this prints one:
  kubectl -n kube-system get configmap kubeadm-config -o jsonpath='{.data.ClusterConfiguration}'`;

const plain = (name: string): string => name.toLowerCase().replaceAll('-', '');

/** The field may also stand where the component should, as in `set certSANs+=NAME`. */
export function refuseConfigFields(component: string, settings: readonly string[] = []): void {
  for (const word of [component, ...settings]) {
    const name = word.replace(/[+-]?=.*/s, '').replace(/^--?/, '');
    // kubeadm's own flag for the API server's names.
    const meant = plain(name).replace(/^apiservercertextrasans$/, 'certsans');
    const field =
      component === ETCD && meant === 'certsans'
        ? 'etcd.local.serverCertSANs'
        : FIELDS.find((each) => `.${plain(each)}`.endsWith(`.${meant}`) && meant !== 'disabled');
    if (field === undefined) continue;
    const steps = field.endsWith('SANs')
      ? ' Its report gives the commands that make the new certificate.'
      : '';
    throw usage(
      `${name} is no ${component === KUBELET ? 'field of the kubelet' : 'flag'}: it is ${field} in the ClusterConfiguration`,
      `Change that field in your own file, and run \`kubeadm-patcher apply -f cluster.yaml\`.${steps}\n${FIRST_FILE}`,
    );
  }
}
