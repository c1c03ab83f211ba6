// The only user of @kubernetes/client-node. It is built as a file of its own, and loaded only for a cluster.
import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { delimiter } from 'node:path';
import { createSecureContext } from 'node:tls';
import type { ConnectionOptions, SecureContext } from 'node:tls';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { causeOf, errnoOf } from '../errors';

/** A file; or else what kubectl would use: $KUBECONFIG, ~/.kube/config, the pod's service account. */
export interface KubeconfigChoice {
  kubeconfig?: string | undefined;
  context?: string | undefined;
}

export interface Credentials {
  server: string;
  /** Asked for each request, since a token may be refreshed. */
  requestOptions(): Promise<RequestOptions>;
  /** When the client certificate ran out, if it has. */
  expiry(): string | undefined;
}

/** Gives the cause if they cannot be loaded. */
export function loadCredentials({ kubeconfig, context }: KubeconfigChoice): Credentials | string {
  const config = new KubeConfig();
  try {
    if (kubeconfig !== undefined) config.loadFromFile(kubeconfig);
    else if (process.env.KUBECONFIG) config.loadFromOptions(merged(process.env.KUBECONFIG.split(delimiter)));
    else config.loadFromDefault();
  } catch (error) {
    // A parser's message quotes the file, which holds a private key.
    return errnoOf(error) ? causeOf(error) : 'it is not a valid kubeconfig';
  }
  if (context !== undefined) config.setCurrentContext(context);
  const server = config.getCurrentCluster()?.server;
  if (!server || !URL.canParse(server))
    return `it names no server for the context "${config.getCurrentContext()}"`;
  let known: { material: string; context: SecureContext } | undefined;
  return {
    server,
    requestOptions: async () => {
      const options: RequestOptions & ConnectionOptions = {};
      await config.applyToHTTPSOptions(options);
      // Parsing a key takes longer than a request, so it is done again only if the key has changed.
      const material = JSON.stringify([options.ca, options.cert, options.key]);
      if (known?.material !== material) known = { material, context: createSecureContext(options) };
      options.secureContext = known.context;
      return options;
    },
    expiry: () => expiryOf(config),
  };
}

/** As kubectl does it: the first file to give a name wins. The client's own merge takes the last one's context. */
function merged(
  paths: readonly string[],
): Pick<KubeConfig, 'clusters' | 'users' | 'contexts' | 'currentContext'> {
  const files = paths.filter(existsSync).map((path) => {
    const file = new KubeConfig();
    file.loadFromFile(path);
    return file;
  });
  return {
    clusters: files.flatMap(({ clusters }) => clusters),
    users: files.flatMap(({ users }) => users),
    contexts: files.flatMap(({ contexts }) => contexts),
    currentContext: files.map(({ currentContext }) => currentContext).find(Boolean) ?? '',
  };
}

function expiryOf(config: KubeConfig): string | undefined {
  const { certData, certFile } = config.getCurrentUser() ?? {};
  try {
    const { validTo } = new X509Certificate(
      certFile ? readFileSync(certFile) : Buffer.from(certData ?? '', 'base64'),
    );
    return new Date(validTo) < new Date() ? new Date(validTo).toISOString() : undefined;
  } catch {
    return undefined;
  }
}
