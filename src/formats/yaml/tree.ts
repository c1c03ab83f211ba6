// A YAML document with its positions. A node's range stops at its last character, before any comment.
import type { Json, JsonObject } from '../../data';
import { isObject } from '../../data';
import type { Range } from '../text';

interface Positioned extends Range {
  /** An alias refers to it, so a change here would show elsewhere. */
  isShared?: boolean;
}
export interface Scalar extends Positioned {
  kind: 'scalar';
  value: string | number | boolean | null;
  style: 'plain' | 'single' | 'double' | 'literal' | 'folded';
}
export interface Alias extends Positioned {
  kind: 'alias';
  target: YamlNode;
}
/** An entry of a map, from its key; or an item of a list, from its dash. */
export interface Member {
  start: number;
  key?: string;
  /** Just after the colon or the dash. */
  afterIndicator: number;
  value: YamlNode;
}
export interface Collection extends Positioned {
  kind: 'map' | 'list';
  isFlow: boolean;
  members: Member[];
}
export type YamlNode = Scalar | Alias | Collection;

export function isCollection(node: YamlNode): node is Collection {
  return node.kind === 'map' || node.kind === 'list';
}

export function emptyScalar(offset: number): Scalar {
  return { kind: 'scalar', value: null, style: 'plain', start: offset, end: offset };
}

/** Of two equal keys the last wins, as in Kubernetes. */
export function memberAt(node: Collection, key: string | number | undefined): Member | undefined {
  return typeof key === 'number' ? node.members[key] : node.members.findLast((member) => member.key === key);
}

export function repeatedMember(node: YamlNode): Member | undefined {
  if (!isCollection(node)) return undefined;
  const keys = new Set<string | undefined>();
  for (const member of node.members) {
    const repeated = node.kind === 'map' && keys.has(member.key) ? member : repeatedMember(member.value);
    if (repeated) return repeated;
    keys.add(member.key);
  }
  return undefined;
}

export function dataOf(node: YamlNode): Json {
  switch (node.kind) {
    case 'scalar':
      return node.value;
    case 'alias':
      return dataOf(node.target);
    case 'list':
      return node.members.map(({ value }) => dataOf(value));
    case 'map':
      return objectOf(node);
  }
}

function objectOf({ members }: Collection): JsonObject {
  const object: JsonObject = {};
  for (const { key = '', value } of members) {
    const data = dataOf(value);
    if (key === '<<' && isMergeable(data)) {
      // In Kubernetes' parser a merge overrides the keys before it, and of several merged maps the first wins.
      for (const map of [data].flat().reverse())
        for (const [name, item] of Object.entries(map)) put(object, name, item);
    } else put(object, key, data);
  }
  return object;
}

function isMergeable(data: Json): data is JsonObject | JsonObject[] {
  return Array.isArray(data) ? data.length > 0 && data.every(isObject) : isObject(data);
}

function put(object: JsonObject, key: string, value: Json): void {
  // Assigning to this one key would set the prototype.
  if (key === '__proto__')
    Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  else object[key] = value;
}
