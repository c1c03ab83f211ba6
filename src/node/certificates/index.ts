// The certificates that this node uses. A file that nothing names is left out, and one that is missing is for `flag-paths`.
import type { X509Certificate } from 'node:crypto';
import { posix } from 'node:path';
import { uniqBy } from 'es-toolkit';
import { attempt, PatcherError } from '../../errors';
import { API_SERVER, CONTROLLER_MANAGER, ETCD, SCHEDULER } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import { KUBELET_ROOT, KUBERNETES_DIR } from '../../kubeadm/paths';
import { DEFAULT_PKI, valuesOf } from '../../kubeadm/values';
import { hostPathIn as inMounts } from '../../kubeadm/volume';
import { perObject } from '../../memo';
import { hostPathIn } from '../component';
import { pathSettingOf, switchOf } from '../kubelet';
import type { Kubelet } from '../kubelet';
import { containerAmong } from '../pods/pod';
import { configIn } from '../snapshot';
import type { Snapshot } from '../snapshot';
import { pemFileAt, readKubeconfig } from './kubeconfig';
import type { PemFile } from './kubeconfig';
import { certificatesAt, certificatesIn } from './pem';

export interface Credential {
  /** The file that holds it, which may be a kubeconfig. */
  path: string;
  /** The certificate, then the rest of its file. Empty if the file holds none. */
  chain: X509Certificate[];
  key?: PemFile | undefined;
  /** The CAs that have to accept it, if that is known. */
  trust?: { path: string; roots: X509Certificate[] } | undefined;
  owner: Owner;
}

/** Who issues a new one. */
export type Owner =
  | { kind: 'ca' | 'operator' }
  /** `name` is what `kubeadm certs renew` takes, and `ca` its CA's path without the extension. */
  | { kind: 'kubeadm'; name: string; ca: string }
  | { kind: 'kubelet-client'; kubeconfig: string; server: string | undefined; isRotated: boolean }
  | { kind: 'kubelet-server'; isRotated: boolean };

export interface NodeCredentials {
  /** kubeadm's directory of certificates. */
  pki: string;
  credentials: Credential[];
  failures: PatcherError[];
}

/** By their paths in kubeadm's directory: the CA of each. */
const KUBEADM_LEAVES: Record<string, string | undefined> = {
  apiserver: 'ca',
  'apiserver-kubelet-client': 'ca',
  'apiserver-etcd-client': 'etcd/ca',
  'front-proxy-client': 'front-proxy-ca',
  'etcd/server': 'etcd/ca',
  'etcd/peer': 'etcd/ca',
  'etcd/healthcheck-client': 'etcd/ca',
};

type FlagOf = readonly [component: ControlPlaneName, flag: string];
const CLIENT_CA: FlagOf = [API_SERVER, 'client-ca-file'];
const PROXY_CA: FlagOf = [API_SERVER, 'requestheader-client-ca-file'];
const ETCD_CA: FlagOf = [ETCD, 'trusted-ca-file'];
const PEER_CA: FlagOf = [ETCD, 'peer-trusted-ca-file'];

const CA_FLAGS: FlagOf[] = [
  ...[CLIENT_CA, PROXY_CA, ETCD_CA, PEER_CA],
  [API_SERVER, 'etcd-cafile'],
  [API_SERVER, 'kubelet-certificate-authority'],
  [CONTROLLER_MANAGER, 'root-ca-file'],
];

const LEAF_FLAGS: [...FlagOf, keyFlag: string, acceptedBy?: FlagOf][] = [
  [API_SERVER, 'tls-cert-file', 'tls-private-key-file', CLIENT_CA],
  [API_SERVER, 'kubelet-client-certificate', 'kubelet-client-key', CLIENT_CA],
  [API_SERVER, 'proxy-client-cert-file', 'proxy-client-key-file', PROXY_CA],
  [API_SERVER, 'etcd-certfile', 'etcd-keyfile', ETCD_CA],
  [ETCD, 'cert-file', 'key-file', ETCD_CA],
  [ETCD, 'peer-cert-file', 'peer-key-file', PEER_CA],
  [CONTROLLER_MANAGER, 'tls-cert-file', 'tls-private-key-file'],
  [SCHEDULER, 'tls-cert-file', 'tls-private-key-file'],
];

/** Reads one or two files. Nothing if they are absent. */
type Reader = () => Credential[];

export const credentialsOf = perObject((snapshot: Snapshot): NodeCredentials => {
  const inputs = configIn(snapshot)?.inputs;
  const clientCa = pathOf(snapshot, CLIENT_CA);
  const isUsual = clientCa === undefined || posix.basename(clientCa) !== 'ca.crt';
  const pki = inputs ? valuesOf(inputs).pki : isUsual ? DEFAULT_PKI : posix.dirname(clientCa);
  const kubelet = snapshot.node?.kubelet;
  const readers = snapshot.node
    ? [
        ...authorities(snapshot, pki),
        ...leaves(snapshot, pki),
        ...kubeconfigs(snapshot, pki),
        ...(kubelet?.isConfigured ? ofKubelet(snapshot, kubelet, pki) : []),
      ]
    : [];
  const results = readers.map((read) => attempt(read));
  const credentials = results.flatMap((each) => (each instanceof PatcherError ? [] : each));
  // A kubeconfig repeats its CA, and several flags name one file.
  const keyOf = ({ owner, chain, path }: Credential): string =>
    owner.kind === 'ca' && chain.length > 0 ? chain.map((each) => each.fingerprint256).join() : path;
  return {
    pki,
    credentials: uniqBy(credentials, keyOf),
    failures: results.filter((each) => each instanceof PatcherError),
  };
});

function pathOf({ pods }: Snapshot, [name, flag]: FlagOf): string | undefined {
  const container = containerAmong(pods, name);
  return container && hostPathIn(container, flag)?.hostPath;
}

function credential(file: PemFile | undefined, owner: Owner, more: Partial<Credential> = {}): Credential[] {
  return file ? [{ path: file.path, chain: certificatesIn(file.bytes), owner, ...more }] : [];
}

/** kubeadm's CA, and whatever else the component that checks the certificate is told to accept. */
function trustIn(snapshot: Snapshot, ca: string, acceptedBy: FlagOf): Credential['trust'] {
  const paths = new Set([pathOf(snapshot, acceptedBy) ?? [], `${ca}.crt`].flat());
  const roots = [...paths].flatMap((path) => certificatesAt(snapshot.host, path));
  // An external etcd may take its clients from another CA than its own.
  const isKnown = acceptedBy[0] !== ETCD || containerAmong(snapshot.pods, ETCD);
  return isKnown && roots.length > 0 ? { path: `${ca}.crt`, roots } : undefined;
}

function authorities(snapshot: Snapshot, pki: string): Reader[] {
  const { host, node } = snapshot;
  const signing = (part: string): string | undefined =>
    pathOf(snapshot, [CONTROLLER_MANAGER, `cluster-signing-${part}-file`]);
  const paths = [
    ...CA_FLAGS.map((flag) => pathOf(snapshot, flag)),
    signing('cert'),
    node?.kubelet && pathSettingOf(node.kubelet, 'client-ca-file', 'authentication.x509.clientCAFile')?.value,
  ].filter((path) => path !== undefined);
  return [...new Set(paths)].map((path) => () => {
    const beside =
      path.startsWith(`${pki}/`) && path.endsWith('ca.crt') ? path.replace(/crt$/, 'key') : undefined;
    const key = pemFileAt(host, path === signing('cert') ? signing('key') : beside);
    // An empty key stands for an external CA.
    return credential(pemFileAt(host, path), { kind: 'ca' }, { key: key?.bytes.length ? key : undefined });
  });
}

function leaves(snapshot: Snapshot, pki: string): Reader[] {
  const { host, pods } = snapshot;
  const pair =
    (path: string | undefined, keyPath: string | undefined, acceptedBy?: FlagOf): Reader =>
    () => {
      const name = posix.relative(pki, path ?? '/').replace(/\.crt$/, '');
      const issuer = Object.hasOwn(KUBEADM_LEAVES, name) ? KUBEADM_LEAVES[name] : undefined;
      const [file, key] = [path, keyPath].map((each) => pemFileAt(host, each));
      if (issuer === undefined || !acceptedBy) return credential(file, { kind: 'operator' }, { key });
      const ca = `${pki}/${issuer}`;
      const owner = { kind: 'kubeadm', name: name.replace('/', '-'), ca } as const;
      return credential(file, owner, { key, trust: trustIn(snapshot, ca, acceptedBy) });
    };
  const check = `${pki}/etcd/healthcheck-client`;
  return [
    ...LEAF_FLAGS.map(([name, flag, keyFlag, acceptedBy]) =>
      pair(pathOf(snapshot, [name, flag]), pathOf(snapshot, [name, keyFlag]), acceptedBy),
    ),
    ...(containerAmong(pods, ETCD) ? [pair(`${check}.crt`, `${check}.key`, ETCD_CA)] : []),
    ...sniPairsOf(snapshot).map(([path, keyPath]) => pair(path, keyPath)),
  ];
}

/** The host's paths of each further serving certificate of the API server, and of its key. */
export function sniPairsOf({ pods }: Snapshot): (string | undefined)[][] {
  const apiServer = containerAmong(pods, API_SERVER);
  return (apiServer?.uses('tls-sni-cert-key') ?? []).map(({ value }) =>
    value
      .replace(/:.*/, '')
      .split(',')
      .map((path) => inMounts(apiServer?.mounts ?? [], path)),
  );
}

function kubeconfigs(snapshot: Snapshot, pki: string): Reader[] {
  const { host, pods } = snapshot;
  const ca = `${pki}/ca`;
  const read = (path: string, hostPathOf?: (named: string) => string | undefined): Credential[] => {
    const { authority, certificate, key } = readKubeconfig(host, path, hostPathOf) ?? {};
    const name = /^\/etc\/kubernetes\/((?:(?:super-)?admin|controller-manager|scheduler)\.conf)$/.exec(
      certificate?.path ?? '',
    )?.[1];
    const owner: Owner = name === undefined ? { kind: 'operator' } : { kind: 'kubeadm', name, ca };
    return [
      ...credential(authority, { kind: 'ca' }),
      ...credential(certificate, owner, { key, trust: trustIn(snapshot, ca, CLIENT_CA) }),
    ];
  };
  const admins = containerAmong(pods, API_SERVER) ? ['admin.conf', 'super-admin.conf'] : [];
  return [
    ...admins.map((name) => () => read(`${KUBERNETES_DIR}/${name}`)),
    ...([CONTROLLER_MANAGER, SCHEDULER] as const).map((name) => () => {
      const path = pathOf(snapshot, [name, 'kubeconfig']);
      const mounts = containerAmong(pods, name)?.mounts ?? [];
      return path === undefined ? [] : read(path, (named) => inMounts(mounts, named));
    }),
  ];
}

export function certificateDirectoryOf(kubelet: Kubelet): string {
  return pathSettingOf(kubelet, 'cert-dir')?.value ?? `${KUBELET_ROOT}/pki`;
}

function ofKubelet(snapshot: Snapshot, kubelet: Kubelet, pki: string): Reader[] {
  const { host } = snapshot;
  const directory = certificateDirectoryOf(kubelet);
  const client: Reader = () => {
    const kubeconfig = pathSettingOf(kubelet, 'kubeconfig')?.value;
    if (kubeconfig === undefined) return [];
    const { authority, certificate, key, server } = readKubeconfig(host, kubeconfig) ?? {};
    // A certificate inside kubelet.conf stays as it is, and the kubelet needs it at every start.
    const isRotated =
      certificate?.path.endsWith('/kubelet-client-current.pem') === true &&
      switchOf(kubelet, 'rotate-certificates', 'rotateCertificates') === true;
    const trust = trustIn(snapshot, `${pki}/ca`, CLIENT_CA);
    return [
      ...credential(authority, { kind: 'ca' }),
      ...credential(certificate, { kind: 'kubelet-client', kubeconfig, server, isRotated }, { key, trust }),
    ];
  };
  const server: Reader = () => {
    const [path, keyPath] = [
      pathSettingOf(kubelet, 'tls-cert-file', 'tlsCertFile'),
      pathSettingOf(kubelet, 'tls-private-key-file', 'tlsPrivateKeyFile'),
    ].map((setting) => setting?.value);
    if (path !== undefined)
      return credential(pemFileAt(host, path), { kind: 'operator' }, { key: pemFileAt(host, keyPath) });
    const isRotated = switchOf(kubelet, 'rotate-server-certificates', 'serverTLSBootstrap') === true;
    const [file, key] = (isRotated ? ['kubelet-server-current.pem'] : ['kubelet.crt', 'kubelet.key']).map(
      (name) => pemFileAt(host, `${directory}/${name}`),
    );
    return credential(file, { kind: 'kubelet-server', isRotated }, { key: isRotated ? file : key });
  };
  return [client, server];
}
