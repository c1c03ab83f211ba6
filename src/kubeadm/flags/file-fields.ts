import { FILE, KUBECONFIG, RELOADED, SOCKET } from './facts';
import type { PathFlag } from './facts';

const pathsIn = (parent: string, keys: string[]): Record<string, PathFlag> =>
  Object.fromEntries(keys.map((key) => [`${parent}.${key}`, FILE]));

/** The fields of each kind of file that name further paths. A `*` stands for every item of a list. */
export const PATH_FIELDS: Record<NonNullable<PathFlag['holds']>, Record<string, PathFlag>> = {
  kubeconfig: {
    'clusters.*.cluster.certificate-authority': FILE,
    'users.*.user.client-certificate': RELOADED,
    'users.*.user.client-key': RELOADED,
    'users.*.user.tokenFile': RELOADED,
  },
  encryption: { 'resources.*.providers.*.kms.endpoint': SOCKET },
  // With the fields of a plugin's own file.
  admission: {
    'plugins.*.path': { ...FILE, holds: 'admission', shared: 'contents' },
    'plugins.*.configuration.kubeConfigFile': KUBECONFIG,
    'plugins.*.configuration.imagePolicy.kubeConfigFile': KUBECONFIG,
    kubeConfigFile: KUBECONFIG,
    'imagePolicy.kubeConfigFile': KUBECONFIG,
  },
  authorization: { 'authorizers.*.webhook.connectionInfo.kubeConfigFile': KUBECONFIG },
  scheduler: {
    'clientConnection.kubeconfig': KUBECONFIG,
    ...pathsIn('extenders.*.tlsConfig', ['caFile', 'certFile', 'keyFile']),
  },
  egress: {
    'egressSelections.*.connection.transport.uds.udsName': SOCKET,
    ...pathsIn('egressSelections.*.connection.transport.tcp.tlsConfig', [
      'caBundle',
      'clientCert',
      'clientKey',
    ]),
  },
};
