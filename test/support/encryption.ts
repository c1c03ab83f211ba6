// Encryption configs, as the API server reads them.
import { stringify } from 'yaml';

export const IDENTITY = { identity: {} };

/** A key of 32 bytes, which its name determines unless a seed is given. */
export const aescbc = (name = 'key1', seed = name) => ({
  aescbc: { keys: [{ name, secret: Buffer.from(seed.padEnd(32, '.')).toString('base64') }] },
});

export const kms = (socket: string) => ({
  kms: { apiVersion: 'v2', name: 'vault', endpoint: `unix://${socket}` },
});

export const encryptionConfig = (providers: object[] = [aescbc(), IDENTITY], resources = ['secrets']) =>
  stringify({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [{ resources, providers }],
  });
