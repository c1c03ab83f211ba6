// Every API server reads what any has written.
import { createHash } from 'node:crypto';
import { isObject, listAt, textAt, valueAt } from '../../data';
import type { Json } from '../../data';
import { itemsOf, textOf } from '../../formats/field';
import { API_SERVER } from '../../kubeadm/components';
import { documentOf } from '../../node/component';
import { containersOf } from '../../node/pods/pod';
import type { Effect } from './effect';
import { fieldsIn, unmounted } from './inquiry';
import type { Inquiry, NamedFile } from './inquiry';

const IDENTITY = 'identity';
const EVERYTHING = '*.*';

interface EncryptionConfig {
  files: NamedFile[];
  entries: { resources: string[]; providers: Json[] }[];
  doubt?: string;
}

function configOf(apiServer: Inquiry): EncryptionConfig {
  const paths = ['', 'experimental-'].flatMap((era) => apiServer.values(`${era}encryption-provider-config`));
  const files = paths.map((path) => apiServer.file(path));
  const [file] = files;
  if (!file) return { files, entries: [] };
  const fields = fieldsIn(apiServer, file);
  if (typeof fields === 'string') return { files, entries: [], doubt: fields };
  const entries = listAt(fields, 'resources').map((entry) => ({
    resources: listAt(entry, 'resources').map((name) => textAt(name)?.replace(/^([^*.]+)\.$/, '$1') ?? ''),
    providers: listAt(entry, 'providers'),
  }));
  if (entries.length > 0) return { files, entries };
  return { files, entries, doubt: `${file.hostPath} lists no resources to encrypt` };
}

/** A key is found by its provider and name, which stand before the stored value. */
function keysOf(provider: Json): string[] {
  return Object.entries(isObject(provider) ? provider : {}).flatMap(([type, settings]) => {
    if (type === IDENTITY) return settings === null ? [] : [IDENTITY];
    if (type === 'kms')
      return [`kms ${textAt(settings, 'apiVersion') ?? 'v1'} ${textAt(settings, 'name') ?? ''}`];
    return listAt(settings, 'keys').map((key) => {
      const secret = Buffer.from(textAt(key, 'secret') ?? '', 'base64');
      return `${type} ${textAt(key, 'name') ?? ''} ${createHash('sha256').update(secret).digest('hex')}`;
    });
  });
}

/** The first key writes, and all of them read. The entries that name a resource outrank the wildcards. */
function keysFor({ entries }: EncryptionConfig, resource: string): string[] {
  const group = /\.(.*)/.exec(resource)?.[1] ?? '';
  const matching = [resource, `*.${group}`, EVERYTHING]
    .map((name) => entries.filter(({ resources }) => resources.includes(name)))
    .find((found) => found.length > 0);
  return matching?.flatMap(({ providers }) => providers.flatMap(keysOf)) ?? [IDENTITY];
}

/** For each resource that either config names, and for all the rest. */
function keysByResource(own: EncryptionConfig, other: EncryptionConfig): [string, string[]][] {
  const named = [...own.entries, ...other.entries].flatMap(({ resources }) => resources);
  return [...new Set([EVERYTHING, ...named])].map((resource) => [resource, keysFor(own, resource)]);
}

function itemsFor(
  keys: [string, string[]][],
  isMeant: (key: string) => boolean,
): { reads: string[]; writes: string[] } {
  const among = (count: number): string[] =>
    keys.flatMap(([resource, all]) =>
      all
        .slice(0, count)
        .filter(isMeant)
        .map((key) => `${resource} ${key}`),
    );
  return { reads: among(Infinity), writes: among(1) };
}

/** Where each KMS plugin listens, and what the containers that can serve it there run. */
function pluginsOf(apiServer: Inquiry): string[] {
  const { component, consulted } = apiServer;
  const others = containersOf(documentOf(component)).filter(({ value }) => value !== component.field.value);
  const plugins = configOf(apiServer).entries.flatMap(({ providers }) =>
    providers.flatMap((provider) => valueAt(provider, ['kms']) ?? []),
  );
  return plugins.flatMap((plugin) => {
    const socket = textAt(plugin, 'endpoint')?.replace(/^unix:\/\/(\/(?=@))?/, '') ?? '';
    const isAbstract = socket.startsWith('@');
    const place = isAbstract ? socket : apiServer.place(socket);
    if (place === undefined) return [];
    const servers = others.flatMap((other) => {
      const words = ['command', 'args'].flatMap((key) =>
        itemsOf(other, key).map((word) => textOf(word) ?? ''),
      );
      const mounted = itemsOf(other, 'volumeMounts').flatMap(
        (mount) => apiServer.place(textOf(mount, 'mountPath') ?? '', other) ?? [],
      );
      const reaches = isAbstract
        ? JSON.stringify(other.value).includes(socket)
        : mounted.some((each) => place === each || place.startsWith(each.replace(/\/?$/, '/')));
      if (!reaches) return [];
      consulted.add(`container ${textOf(other, 'name') ?? ''}`);
      // Its arguments, variables or files name the key. A new image alone does not change that.
      const variables = itemsOf(other, 'env').map((each) =>
        [textOf(each, 'name'), textOf(each, 'value')].join('='),
      );
      return [words.join(' '), ...variables, ...mounted];
    });
    return [place, ...servers].map((each) => `${textAt(plugin, 'name') ?? ''} ${each}`);
  });
}

const ENCRYPTED = {
  component: API_SERVER,
  consequence: 'Encrypted Secrets can no longer be read.',
  symptom: 'cannot read encrypted Secrets',
} as const;

export const ENCRYPTION_EFFECTS: readonly Effect[] = [
  {
    ...ENCRYPTED,
    steps:
      'First give every control plane the new provider or key second, after the one that writes now (`identity`, if nothing is encrypted yet): copy that file to each, run `set` on one, and `apply` on the others. Then move it to the front, in the same way.',
    footprint: (apiServer, other) => {
      const config = configOf(apiServer);
      const { files, doubt } = config;
      const paths = files.map(({ hostPath }) => hostPath);
      const items =
        doubt === undefined
          ? itemsFor(keysByResource(config, configOf(other)), (key) => key !== IDENTITY)
          : { reads: paths, writes: paths };
      return { ...items, hazards: unmounted(files), doubt };
    },
  },
  { ...ENCRYPTED, footprint: (apiServer) => ({ reads: pluginsOf(apiServer) }) },
  {
    component: API_SERVER,
    consequence: 'Secrets that are not encrypted yet can no longer be read, without the provider `identity`.',
    symptom: 'cannot read the Secrets that are not encrypted',
    footprint: (apiServer, other) => {
      const config = configOf(apiServer);
      const { files, doubt } = config;
      // Without its file the API server does not start, which the rules report.
      if (doubt !== undefined && files.some(({ exists }) => exists)) return { doubt };
      const items = itemsFor(keysByResource(config, configOf(other)), (key) => key === IDENTITY);
      return doubt === undefined ? items : { reads: items.reads };
    },
  },
];
