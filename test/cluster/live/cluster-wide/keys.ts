import { stringify } from 'yaml';

export const KEYS = '/etc/kubernetes/encryption/config.yaml';

export const secretOf = (word: string) => Buffer.alloc(32, word).toString('base64');

/** Each provider is `identity`, the name of a key, or `NAME=WORD` for another key under that name. */
export const encryptionConfig = (...providers: string[]) =>
  stringify({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [
      {
        resources: ['secrets'],
        providers: providers.map((provider) => {
          const [name, word = name] = provider.split('=');
          return name === 'identity'
            ? { identity: {} }
            : { secretbox: { keys: [{ name, secret: secretOf(word) }] } };
        }),
      },
    ],
  });
