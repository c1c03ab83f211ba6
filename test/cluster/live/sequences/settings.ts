// The settings that sequences draw from, and the files that they name.
import { generateKeyPairSync } from 'node:crypto';
import { stringify } from 'yaml';

// The API server mounts this already, so a hand edit needs no volume.
const PKI = '/etc/kubernetes/pki';
const ISSUER = 'https://kubernetes.default.svc.cluster.local';
const OTHER_ISSUER = 'https://issuer.example.test';

export interface Setting {
  component: 'etcd' | 'kube-apiserver' | 'kube-scheduler';
  name: string;
  /** More than one repeats the flag. */
  values: string[];
  isVariable?: boolean;
}

const flags = (component: Setting['component'], name: string, ...choices: (string | string[])[]): Setting[] =>
  choices.map((choice) => ({ component, name, values: [choice].flat() }));
const apiServer = (name: string, ...choices: (string | string[])[]) =>
  flags('kube-apiserver', name, ...choices);

const aescbc = (...names: string[]) => ({
  aescbc: { keys: names.map((name) => ({ name, secret: Buffer.alloc(32, name).toString('base64') })) },
});
const identity = { identity: {} };
const PROVIDERS = {
  'aescbc-first': [aescbc('a'), identity],
  'identity-first': [identity, aescbc('a')],
  'same-keys': [aescbc('a'), identity],
  'other-keys': [aescbc('b'), identity],
  'both-keys': [aescbc('a', 'b'), identity],
  'not-on-node2': [identity, aescbc('a')],
};

export const ENCRYPTION = apiServer(
  'encryption-provider-config',
  ...Object.keys(PROVIDERS).map((name) => `${PKI}/${name}.yaml`),
);

export const STORE = [
  ...apiServer('etcd-prefix', '/other', '/registry'),
  ...apiServer('etcd-servers-overrides', '/secrets#https://127.0.0.1:2399', '/events#https://127.0.0.1:2379'),
  ...apiServer('service-cluster-ip-range', '10.112.0.0/12'),
];

export const TOKENS = [
  ...apiServer('api-audiences', 'sts.example.test', `${ISSUER},sts.example.test`),
  ...apiServer('service-account-issuer', OTHER_ISSUER, [ISSUER, OTHER_ISSUER], [OTHER_ISSUER, ISSUER]),
  ...apiServer('service-account-key-file', `${PKI}/other.pub`, [`${PKI}/sa.pub`, `${PKI}/other.pub`]),
  ...apiServer('service-account-signing-key-file', `${PKI}/other.key`),
];

export const ETCD: Setting[] = [
  ...flags('etcd', 'wal-dir', '/var/lib/etcd/wal'),
  ...flags('etcd', 'data-dir', '/var/lib/etcd/other'),
  { component: 'etcd', name: 'ETCD_FORCE_NEW_CLUSTER', values: ['true'], isVariable: true },
];

export const HARMLESS = [
  ...apiServer('event-ttl', '2h', '3h'),
  ...flags('etcd', 'quota-backend-bytes', '4294967296'),
  ...flags('kube-scheduler', 'v', '3', '4'),
];

const { publicKey, privateKey } = generateKeyPairSync('ec', {
  namedCurve: 'P-256',
  publicKeyEncoding: { type: 'spki', format: 'pem' },
  privateKeyEncoding: { type: 'sec1', format: 'pem' },
});

/** By path. */
export function filesOf(node: string): [string, string][] {
  const configs = Object.entries(PROVIDERS)
    .filter(([name]) => name !== `not-on-${node}`)
    .map(([name, providers]): [string, string] => [
      `${PKI}/${name}.yaml`,
      stringify({
        apiVersion: 'apiserver.config.k8s.io/v1',
        kind: 'EncryptionConfiguration',
        resources: [{ resources: ['secrets'], providers }],
      }),
    ]);
  return [...configs, [`${PKI}/other.pub`, publicKey], [`${PKI}/other.key`, privateKey]];
}
