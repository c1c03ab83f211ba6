// Every API server reads what any has written.
import { listAt, textAt, valueAt } from '../../data';
import { itemsOf, textOf } from '../../formats/field';
import { API_SERVER } from '../../kubeadm/components';
import { documentOf } from '../../node/component';
import { IDENTITY } from '../../node/files/contents';
import type { FileContents } from '../../node/files/contents';
import { containersOf } from '../../node/pods/pod';
import type { ControlPlane } from './control-planes';
import type { Effect } from './effect';
import { fieldsIn, inquiryInto, unmounted } from './inquiry';
import type { Inquiry, ReadFile } from './inquiry';

const EVERYTHING = '*.*';

interface EncryptionConfig {
  files: ReadFile[];
  entries: NonNullable<FileContents['encryption']>;
  doubt?: string;
}

function filesOf(apiServer: Inquiry): ReadFile[] {
  return ['', 'experimental-'].flatMap((era) => apiServer.files(`${era}encryption-provider-config`));
}

function configOf(apiServer: Inquiry): EncryptionConfig {
  const files = filesOf(apiServer);
  const [file] = files;
  const entries = file?.contents?.encryption ?? [];
  if (!file || entries.length > 0) return { files, entries };
  const fields = fieldsIn(apiServer, file);
  const doubt = typeof fields === 'string' ? fields : `${file.hostPath} lists no resources to encrypt`;
  return { files, entries, doubt };
}

/** Nothing unless it is certain. Of another node, that takes its own record. */
export function keyWrittenBy(controlPlane: ControlPlane, resource: string): string | undefined {
  const apiServer = inquiryInto(controlPlane, API_SERVER);
  const config = apiServer && configOf(apiServer);
  const isGuess = config?.files.some(({ path }) => controlPlane.recorded?.includes(path) === false);
  return config && config.doubt === undefined && !isGuess ? keysFor(config, resource)[0] : undefined;
}

/** The first key writes, and all of them read. The entries that name a resource outrank the wildcards. */
function keysFor({ entries }: EncryptionConfig, resource: string): string[] {
  const group = /\.(.*)/.exec(resource)?.[1] ?? '';
  const matching = [resource, `*.${group}`, EVERYTHING]
    .map((name) => entries.filter(({ resources }) => resources.includes(name)))
    .find((found) => found.length > 0);
  return matching?.flatMap(({ keys }) => keys) ?? [IDENTITY];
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
  const plugins = filesOf(apiServer)
    .flatMap((file) => listAt(fieldsIn(apiServer, file), 'resources'))
    .flatMap((entry) => listAt(entry, 'providers'))
    .flatMap((provider) => valueAt(provider, ['kms']) ?? []);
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
      'First give every control plane the new provider or key second, after the one that writes now (`identity`, if nothing is encrypted yet): copy that file to each, run `set` on one if its path is new, and run `apply --restart` on each. Then move it to the front, in the same way.',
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
