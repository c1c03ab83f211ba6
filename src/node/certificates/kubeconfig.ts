// What a kubeconfig's current context proves its user with, and whom it trusts.
import { posix } from 'node:path';
import type { Field } from '../../formats/document';
import { child, itemsOf, textOf } from '../../formats/field';
import { yaml } from '../../formats/yaml';
import type { Host } from '../../host/host';
import { bytesOf, firstRoot, hostSource } from '../../host/view';

/** PEM, and the host's file that holds it. */
export interface PemFile {
  path: string;
  bytes: Buffer;
}

export interface KubeconfigCredentials {
  server?: string | undefined;
  authority?: PemFile | undefined;
  certificate?: PemFile | undefined;
  key?: PemFile | undefined;
}

export function pemFileAt(host: Host, path: string | undefined): PemFile | undefined {
  const bytes = path === undefined ? undefined : bytesOf(host, path);
  return path === undefined || !bytes ? undefined : { path, bytes };
}

/** Nothing if the file is absent. `hostPathOf` says where the host has a file that it names. */
export function readKubeconfig(
  host: Host,
  path: string,
  hostPathOf = (named: string): string | undefined => posix.resolve(posix.dirname(path), named),
): KubeconfigCredentials | undefined {
  const root = firstRoot({ ...hostSource(host, path, yaml), isConfidential: true });
  if (!root) {
    // A full disk leaves an empty one, and so does the kubelet when it mounts one that is missing.
    const certificate = pemFileAt(host, path);
    return certificate && { certificate };
  }
  const entry = (kind: string, name: string | undefined): Field | undefined => {
    const found = itemsOf(root, `${kind}s`).find((each) => textOf(each, 'name') === name);
    return found && child(found, kind);
  };
  const context = entry('context', textOf(root, 'current-context'));
  const [cluster, user] = ['cluster', 'user'].map((kind) => context && entry(kind, textOf(context, kind)));
  const pem = (owner: Field | undefined, key: string): PemFile | undefined => {
    const [data, file] = [`${key}-data`, key].map((each) => owner && textOf(owner, each));
    return data
      ? { path, bytes: Buffer.from(data, 'base64') }
      : pemFileAt(host, file ? hostPathOf(file) : undefined);
  };
  return {
    server: cluster && textOf(cluster, 'server'),
    authority: pem(cluster, 'certificate-authority'),
    certificate: pem(user, 'client-certificate'),
    key: pem(user, 'client-key'),
  };
}
