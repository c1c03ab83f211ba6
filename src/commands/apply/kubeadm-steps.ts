// What the stored configuration asks for, and only kubeadm may do: new versions and new certificates.
import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { listAt, textAt } from '../../data';
import { bytesOf } from '../../host/view';
import { API_SERVER, ETCD } from '../../kubeadm/components';
import { valuesOf } from '../../kubeadm/values';
import type { ControlPlaneConfig } from '../../node/config';
import type { Snapshot } from '../../node/snapshot';
import type { Difference, Setting } from '../../settings/setting';

/** Another repository for the same tag is no new version. */
export function isVersionChange({ name, generated, actual }: Difference): boolean {
  const tagOf = (image: Setting | undefined): string | undefined =>
    textAt(image?.value)?.replace(/^.*\/[^:@]*/, '');
  return name === 'image' && tagOf(generated) !== tagOf(actual);
}

export function kubeadmSteps(snapshot: Snapshot, config: ControlPlaneConfig): string[] {
  const { field } = config.inputs.cluster;
  const stated = textAt(field.value, 'kubernetesVersion')?.replace(/^v?/, 'v');
  const running = snapshot.pods.find(({ version }) => version)?.version?.text;
  const isBehind = stated && running && /^v1\.\d+\.\d+$/.test(stated) && stated !== running;
  return [
    ...(isBehind
      ? [
          `This node runs ${running}, and the configuration says ${stated}. \`kubeadm upgrade node\` changes the version.`,
        ]
      : []),
    ...certificateSteps(snapshot, config),
  ];
}

function certificateSteps({ host, pods }: Snapshot, { inputs }: ControlPlaneConfig): string[] {
  const config = inputs.cluster.field.value;
  const { pki, dnsDomain } = valuesOf(inputs);
  const names = (...path: string[]): string[] =>
    listAt(config, ...path).flatMap((name) => textAt(name) ?? []);
  const endpoint = textAt(config, 'controlPlaneEndpoint')?.replace(/^\[(.*)\].*|:\d+$/, '$1');
  const certificates = [
    {
      pod: API_SERVER,
      phase: 'apiserver',
      sans: [...names('apiServer', 'certSANs'), endpoint, `kubernetes.default.svc.${dnsDomain}`],
    },
    { pod: ETCD, phase: 'etcd-server', sans: names('etcd', 'local', 'serverCertSANs') },
    { pod: ETCD, phase: 'etcd-peer', sans: names('etcd', 'local', 'peerCertSANs') },
  ];
  return certificates.flatMap(({ pod, phase, sans }) => {
    const path = `${pki}/${phase.replace('-', '/')}.crt`;
    const certificate = pods.some(({ name }) => name === pod)
      ? certificateIn(() => bytesOf(host, path))
      : undefined;
    const isCovered = (name: string): boolean =>
      (isIP(name) ? certificate?.checkIP(name) : certificate?.checkHost(name)) !== undefined ||
      certificate?.subjectAltName?.split(', ').includes(`DNS:${name}`) === true;
    const missing = sans.filter((name) => certificate && name && !isCovered(name));
    return missing.length > 0
      ? [
          `${path} lacks ${missing.join(', ')}. Move it and its key away, and run \`kubeadm init phase certs ${phase} --config FILE\`.`,
        ]
      : [];
  });
}

function certificateIn(read: () => Buffer | undefined): X509Certificate | undefined {
  try {
    return new X509Certificate(read() ?? '');
  } catch {
    return undefined;
  }
}
