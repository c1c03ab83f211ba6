// Files inside other documents: a ConfigMap's keys, cloud-init's write_files, Butane, Ignition and Cluster API.
import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { gunzipSync } from 'node:zlib';
import { isObject, isSameData } from '../../../data';
import type { Json, Key } from '../../../data';
import { withoutMark } from '../../../formats/byte-order-mark';
import type { Field, Source } from '../../../formats/document';
import { child, entriesOf, itemsOf, pathOf, textOf } from '../../../formats/field';
import { FormatError } from '../../../formats/format';
import type { Format } from '../../../formats/format';
import { limits } from '../../../formats/limits';
import { toml } from '../../../formats/toml';
import { yaml } from '../../../formats/yaml';
import { kubeadmConfigSpecOf } from '../../../node/config/cluster-api';
import { holdsKubeadmConfig } from './relevance';

interface Carried {
  /** The file's path or key. */
  name: string;
  field: Field;
  /** If it is encoded: its bytes, and what the operator should fix instead. */
  encoded?: { bytes: Buffer; origin: string };
}

const PROSE = /\.(md|rst|txt|html?)$/;
const DOCUMENT_NAME = /\.(ya?ml|json|toml|bu|fcc|ign)$|^<stdin>$/;
const DOCUMENT_OPENING = /^(?:[ \t]*(?:#.*)?\r?\n){0,200}[ \t]*(?:---|\{|[\w-]+:(?:\s|$))/;

/** TOML by its name or its first table; else YAML, which includes JSON. */
export function formatOf(name: string, text: string): Format {
  const isToml =
    /\.toml$|\bcrio\.conf$/.test(name) ||
    (!/\.(ya?ml|json|bu)$/.test(name) && /^\[\s*(crio|plugins)\b/m.test(text));
  return isToml ? toml : yaml;
}

/** A script, a unit or another program's config may mention kubeadm or a path without being a document. */
export function isOtherText({ name, text, format }: Source): boolean {
  if (/^(#!|Content-Type:|MIME-Version:)/i.test(text) || /\.((ba)?sh|tf|hcl|nix)$|Vagrantfile$/.test(name))
    return true;
  if (text.includes('[') && /^\[(Unit|Service)\]/m.test(text)) return true;
  return format.name === 'YAML' && !DOCUMENT_NAME.test(name) && !DOCUMENT_OPENING.test(withoutMark(text));
}

/** One at a time, since a small file may inflate to a large one. */
export function* embeddedSources(root: Field, onDecoded: (bytes: number) => void): Generator<Source> {
  const known = carriedBy(root);
  const others = configsUnder(root).filter(
    ({ field }) => !known.some((each) => isSameData([...pathOf(each.field)], [...pathOf(field)])),
  );
  for (const { name, field, encoded } of [...known, ...others]) {
    if (PROSE.test(name)) continue;
    const text = encoded ? decoded(encoded.bytes, onDecoded) : textOf(field);
    if (text === undefined) continue;
    const format = formatOf(name, text);
    yield {
      name: posix.basename(name),
      text,
      format: encoded ? readOnly(format, name, encoded.origin) : format,
      home: { kind: 'embedded', parent: field },
      isConfidential: encoded !== undefined,
    };
  }
}

function carriedBy(root: Field): Carried[] {
  const kind = textOf(root, 'kind');
  if (kind === 'ConfigMap' || kind === 'Secret') {
    const [plain, base64] = kind === 'Secret' ? ['stringData', 'data'] : ['data', 'binaryData'];
    return [
      ...entriesOf(root, plain).map(([name, field]) => ({ name, field })),
      ...entriesOf(root, base64).map(([name, field]) =>
        inBase64(name, field, `the file that this ${kind} is made from`),
      ),
    ];
  }
  const spec = kubeadmConfigSpecOf(root);
  return [
    ...[...itemsOf(root, 'write_files'), ...(spec ? itemsOf(spec, 'files') : [])].map(cloudInitFile),
    ...itemsOf(root, 'runcmd')
      .flatMap((command) => [command, ...itemsOf(command)])
      .map((field) => ({ name: 'runcmd.sh', field })),
    ...itemsOf(root, 'storage', 'files').map((file) =>
      storageFile(file, child(root, 'ignition').value !== undefined),
    ),
  ];
}

/** kubeadm configs in any other text of several lines, as in an Ansible task. A patch is no whole config. */
function configsUnder(root: Field): Carried[] {
  const found: Carried[] = [];
  const path: Key[] = [];
  const visit = (value: Json | undefined, key: Key): void => {
    path.push(key);
    if (typeof value === 'object') visitMembers(value);
    else if (typeof value === 'string' && value.includes('\n') && holdsKubeadmConfig(value))
      found.push({ name: String(key), field: child(root, ...path) });
    path.pop();
  };
  const visitMembers = (value: Json | undefined): void => {
    if (Array.isArray(value)) value.forEach(visit);
    else if (isObject(value))
      for (const key of Object.keys(value)) if (!/patch|^description$/i.test(key)) visit(value[key], key);
  };
  visitMembers(root.value);
  return found;
}

function inBase64(name: string, field: Field, origin: string): Carried {
  return { name, field, encoded: { bytes: Buffer.from(textOf(field) ?? '', 'base64'), origin } };
}

function cloudInitFile(file: Field): Carried {
  const [name, field] = [textOf(file, 'path') ?? '', child(file, 'content')];
  return /b64|base64|gz/i.test(textOf(file, 'encoding') ?? '')
    ? inBase64(name, field, 'the file that was encoded')
    : { name, field };
}

function storageFile(file: Field, isIgnition: boolean): Carried {
  const [name, field] = [textOf(file, 'path') ?? '', child(file, 'contents', 'source')];
  const [, type, data] = /^data:([^,]*),(.*)$/s.exec(textOf(field) ?? '') ?? [];
  if (data === undefined) return { name, field: child(file, 'contents', 'inline') };
  const bytes = Buffer.from(unescape(data), type?.endsWith('base64') ? 'base64' : 'utf8');
  return {
    name,
    field,
    encoded: {
      bytes,
      origin: isIgnition ? 'the Butane config that this is built from' : 'the file that was encoded',
    },
  };
}

function decoded(bytes: Buffer, onDecoded: (bytes: number) => void): string | undefined {
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const plain = isGzip ? inflated(bytes) : bytes;
  onDecoded(plain?.length ?? limits.documentLength);
  return plain && isUtf8(plain) ? plain.toString() : undefined;
}

/** Nothing if it is damaged, or too large to be a document. */
function inflated(bytes: Buffer): Buffer | undefined {
  try {
    return gunzipSync(bytes, { maxOutputLength: limits.documentLength });
  } catch {
    return undefined;
  }
}

/** Encoded content is judged like any other, so that it is reported only if it needs a change. */
function readOnly(format: Format, name: string, origin: string): Format {
  const refuse = (): never => {
    const message = `${name} needs a change, but is encoded here`;
    throw new FormatError('encoding', 0, message, `Patch ${origin}, then generate this file again.`);
  };
  return {
    name: format.name,
    parse: (text) => ({ ...format.parse(text), splice: refuse }),
    ...(format.stream && { stream: { ...format.stream, append: refuse } }),
  };
}
