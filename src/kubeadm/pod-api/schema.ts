// The fields of a core/v1 Pod. `node scripts/pod-schema.mjs` writes the table.
import { isObject } from '../../data';
import type { Json, Key } from '../../data';
import table from './schema.json';

export type Shape =
  | 'string'
  | 'integer'
  | 'boolean'
  | 'quantity'
  | 'int-or-string'
  | 'any'
  | { list: Shape; mergeKey?: string }
  | { map: Shape }
  | { fields: Record<string, Shape> };

const TYPES: Record<string, Record<string, string>> = table.types;
const LEAVES = ['string', 'integer', 'boolean', 'quantity', 'int-or-string', 'any'] as const;
const shapes = new Map<string, Shape>(LEAVES.map((leaf) => [leaf, leaf]));

/** The table writes a list of T as `[]T`, one with a merge key as `[key]T`, and a map as `{}T`. */
function shapeOf(notation: string): Shape {
  if (notation.startsWith('{}')) return { map: shapeOf(notation.slice(2)) };
  if (notation.startsWith('[')) {
    const end = notation.indexOf(']');
    const list = shapeOf(notation.slice(end + 1));
    return end === 1 ? { list } : { list, mergeKey: notation.slice(1, end) };
  }
  const known = shapes.get(notation);
  if (known !== undefined) return known;
  const fields = Object.entries(TYPES[notation] ?? {}).map(([key, type]) => [key, shapeOf(type)] as const);
  const shape = { fields: Object.fromEntries(fields) };
  shapes.set(notation, shape);
  return shape;
}

export const POD_SHAPE: Shape = shapeOf('Pod');

/** Of a Deployment or a DaemonSet, as far as its pods go. */
export const WORKLOAD_SHAPE: Shape = { fields: { spec: { fields: { template: POD_SHAPE } } } };

/** The minor release that the table was taken from. */
export const SCHEMA_RELEASE: number = table.release;

/** The shape of a field, a map's value or a list's item. Whatever lies below 'any' is 'any'. */
export function shapeIn(shape: Shape | undefined, key: Key): Shape | undefined {
  if (typeof shape !== 'object') return shape === 'any' ? shape : undefined;
  if (typeof key === 'number') return 'list' in shape ? shape.list : undefined;
  if ('map' in shape) return shape.map;
  return 'fields' in shape && Object.hasOwn(shape.fields, key) ? shape.fields[key] : undefined;
}

/** What Go's decoding would keep. Nulls and values of the wrong type stay, for the caller to judge. */
export function withoutUnknownFields(data: Json, shape: Shape): Json {
  if (typeof shape === 'string') return data;
  if ('list' in shape) {
    return Array.isArray(data) ? data.map((item) => withoutUnknownFields(item, shape.list)) : data;
  }
  if (!isObject(data)) return data;
  return Object.fromEntries(
    Object.entries(data).flatMap(([key, value]) => {
      const inner = shapeIn(shape, key);
      return inner === undefined ? [] : [[key, withoutUnknownFields(value, inner)] as const];
    }),
  );
}
