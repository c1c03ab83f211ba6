// The only user of @kubernetes/client-node. It is built as a file of its own, and loaded only for a cluster.
import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import type { ConnectionOptions, SecureContext } from 'node:tls';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Cluster } from '@kubernetes/client-node/dist/config_types.js';
import { loadYaml } from '@kubernetes/client-node/dist/yaml.js';
import { isObject, listAt, textAt, toJson, valueAt } from '../data';
import type { Json } from '../data';
import { causeOf, errnoOf } from '../errors';
import { credentialSource } from './exec-plugin';
import { proxyFor } from './proxy';

/** A file; or else what kubectl would use: $KUBECONFIG, ~/.kube/config, the pod's service account. */
export interface KubeconfigChoice {
  kubeconfig?: string | undefined;
  context?: string | undefined;
  /** In milliseconds. 0 is none. */
  requestTimeout?: number | undefined;
  /** Another way to the same cluster, taken without a proxy. */
  server?: string | undefined;
}

export interface Credentials {
  server: string;
  /** Asked for each request, since a token may be refreshed. Throws if a file or a plugin fails. */
  requestOptions(): Promise<RequestOptions>;
  /** When the client certificate ran out, if it has. */
  expiry(): string | undefined;
}

/** An entry as it is written, since the client leaves out some of what kubectl reads. */
interface Entry {
  data: Json | undefined;
  directory: string;
}

/** Gives the cause if they cannot be loaded. */
export function loadCredentials(choice: KubeconfigChoice): Credentials | string {
  const config = new KubeConfig();
  const paths = pathsOf(choice);
  try {
    if (paths) config.loadFromOptions(merged(paths));
    else config.loadFromDefault();
  } catch (error) {
    // A parser's message quotes the file, which holds a private key.
    return errnoOf(error) ? causeOf(error) : 'it is not a valid kubeconfig';
  }
  if (choice.context !== undefined) config.setCurrentContext(choice.context);
  const named = config.getCurrentCluster();
  const server = choice.server ?? named?.server.replace(/^(?!\w+:\/\/)/, 'https://');
  if (!named || !server || !URL.canParse(server))
    return `it names no server for the context "${config.getCurrentContext()}"`;
  const proxyUrl = choice.server === undefined ? (named.proxyUrl ?? proxyFor(new URL(server))) : undefined;
  // The client takes plain HTTP, as `kubectl proxy` serves it, only if it is told not to verify.
  const cluster = {
    ...named,
    server,
    proxyUrl,
    skipTLSVerify: named.skipTLSVerify || server.startsWith('http:'),
  };
  const own = config.getCurrentUser() ?? { name: '' };
  const user = entryIn(paths ?? [], 'user', own.name);
  config.loadFromClusterAndUser(cluster, { ...own, exec: undefined });

  const exec = valueAt(user.data, ['exec']);
  const info = clusterInfo(cluster, entryIn(paths ?? [], 'cluster', cluster.name));
  const plugin =
    exec && !own.token ? credentialSource({ exec, directory: user.directory, cluster: info }) : undefined;
  let known: { material: string; context: SecureContext } | undefined;
  return {
    server,
    requestOptions: async () => {
      const options: RequestOptions & ConnectionOptions = {};
      await config.applyToHTTPSOptions(options);
      const { token = tokenInFile(user), cert, key } = (await plugin?.()) ?? {};
      if (cert && key) Object.assign(options, { cert, key });
      // Parsing a key takes longer than a request, so it is done again only if the key has changed.
      const material = JSON.stringify([options.ca, options.cert, options.key]);
      if (known?.material !== material) known = { material, context: createSecureContext(options) };
      options.secureContext = known.context;
      const headers = Object.assign(
        {},
        options.headers,
        token && { Authorization: `Bearer ${token}` },
        impersonation(user),
      );
      return { ...options, headers };
    },
    expiry: () => expiryOf(config),
  };
}

function pathsOf({ kubeconfig }: KubeconfigChoice): string[] | undefined {
  if (kubeconfig !== undefined) return [kubeconfig];
  if (process.env.KUBECONFIG) return process.env.KUBECONFIG.split(delimiter).filter(existsSync);
  const usual = join(homedir(), '.kube/config');
  return existsSync(usual) ? [usual] : undefined;
}

/** As kubectl does it: the first file to give a name wins. The client's own merge takes the last one's context. */
function merged(
  paths: readonly string[],
): Pick<KubeConfig, 'clusters' | 'users' | 'contexts' | 'currentContext'> {
  const files = paths.map((path) => {
    const file = new KubeConfig();
    // An entry that is not in use may be incomplete.
    file.loadFromFile(path, { onInvalidEntry: 'filter' });
    return file;
  });
  return {
    clusters: files.flatMap(({ clusters }) => clusters),
    users: files.flatMap(({ users }) => users),
    contexts: files.flatMap(({ contexts }) => contexts),
    currentContext: files.map(({ currentContext }) => currentContext).find(Boolean) ?? '',
  };
}

function entryIn(paths: readonly string[], kind: 'user' | 'cluster', name: string): Entry {
  for (const path of paths) {
    const entries = listAt(toJson(loadYaml<unknown>(readFileSync(path, 'utf8'))), `${kind}s`);
    const entry = entries.find((each) => textAt(each, 'name') === name);
    if (entry) return { data: valueAt(entry, [kind]), directory: dirname(resolve(path)) };
  }
  return { data: undefined, directory: '' };
}

function tokenInFile({ data, directory }: Entry): string | undefined {
  const file = textAt(data, 'tokenFile');
  try {
    return file ? readFileSync(resolve(directory, file), 'utf8').trim() : undefined;
  } catch (error) {
    if (textAt(data, 'token')) return undefined;
    throw new Error(`its tokenFile ${file ?? ''} cannot be read: ${causeOf(error)}`, { cause: error });
  }
}

/** The client itself sends only the user's name. */
function impersonation({ data }: Entry): Record<string, string[]> {
  const texts = (value: Json | undefined): string[] =>
    [value, ...listAt(value)].flatMap((each) => textAt(each) ?? []);
  const extra = valueAt(data, ['as-user-extra']);
  const headers = [
    ['Uid', valueAt(data, ['as-uid'])],
    ['Group', valueAt(data, ['as-groups'])],
    ...Object.entries(isObject(extra) ? extra : {}).map(
      ([key, values]) => [`Extra-${encodeURIComponent(key)}`, values] as const,
    ),
  ] as const;
  return Object.fromEntries(
    headers.flatMap(([name, value]) =>
      texts(value).length > 0 ? [[`Impersonate-${name}`, texts(value)]] : [],
    ),
  );
}

function clusterInfo(
  { server, caData, caFile, tlsServerName, skipTLSVerify }: Cluster,
  { data }: Entry,
): Json {
  const extension = listAt(data, 'extensions').find(
    (each) => textAt(each, 'name') === 'client.authentication.k8s.io/exec',
  );
  const authority = caFile && existsSync(caFile) ? readFileSync(caFile, 'base64') : caData;
  return {
    server,
    ...(tlsServerName && { 'tls-server-name': tlsServerName }),
    ...(skipTLSVerify && { 'insecure-skip-tls-verify': true }),
    ...(authority && { 'certificate-authority-data': authority }),
    config: valueAt(extension, ['extension']) ?? null,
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
