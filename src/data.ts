import { isEqual } from 'es-toolkit/predicate';

export type Json = string | number | boolean | null | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}
export type Key = string | number;
export type Path = readonly Key[];

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A list's item by its index, or a map's value by its key. */
export function valueIn(data: Json | undefined, key: Key): Json | undefined {
  if (typeof data !== 'object' || data === null) return undefined;
  if (Array.isArray(data)) return typeof key === 'number' ? data[key] : undefined;
  return typeof key === 'string' && Object.hasOwn(data, key) ? data[key] : undefined;
}

export function valueAt(data: Json | undefined, path: Path): Json | undefined {
  return path.reduce(valueIn, data);
}

export function textAt(data: Json | undefined, ...path: Path): string | undefined {
  const value = valueAt(data, path);
  return typeof value === 'string' ? value : undefined;
}

export function listAt(data: Json | undefined, ...path: Path): Json[] {
  const value = valueAt(data, path);
  return Array.isArray(value) ? value : [];
}

/** Equality of data: the order of keys does not count. */
export function isSameData(a: Json | undefined, b: Json | undefined): boolean {
  return isEqual(a, b);
}

/** Narrows what a library has parsed. Dates and big integers become text. */
export function toJson(value: unknown): Json {
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return value;
  if (typeof value === 'bigint') return value.toString();
  if (typeof value !== 'object' || value === null) return null;
  if (Array.isArray(value)) return value.map(toJson);
  if (value instanceof Date) return value.toISOString();
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, toJson(item)]));
}

export function parseJson(text: string): Json | undefined {
  try {
    return toJson(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Go cannot tell these from a missing value. */
export function isEmpty(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isObject(value)
    ? Object.keys(value).length === 0
    : value === undefined || value === null || value === '';
}
