// The leaves of KubeletConfiguration v1beta1, from the descriptions that Go compiles in for reflection.
import { readFileSync } from 'node:fs';

// Offsets in Go's internal/abi types, on a 64-bit machine.
const KIND = 23;
const ELEMENT = 48;
const MAP_VALUE = 56;
const FIELDS = 56;
const FIELD_SIZE = 24;
const [BOOL, INT, UINT, FLOAT, MAP, POINTER, SLICE, STRING, STRUCT] = [1, 2, 7, 13, 21, 22, 23, 24, 25];

/** Follows pointers between offsets of an ELF file. */
function openBinary(path) {
  const bytes = readFileSync(path);
  const word = (offset) => Number(bytes.readBigUInt64LE(offset));
  const segments = Array.from({ length: bytes.readUInt16LE(56) }, (_, index) => word(32) + index * 56)
    .filter((header) => bytes.readUInt32LE(header) === 1)
    .map((header) => ({ offset: word(header + 8), address: word(header + 16), size: word(header + 32) }));
  const translate = (value, from, to) => {
    const segment = segments.find((each) => value >= each[from] && value < each[from] + each.size);
    return segment && value - segment[from] + segment[to];
  };
  const find = (needle) => {
    const found = [];
    for (let at = bytes.indexOf(needle); at >= 0; at = bytes.indexOf(needle, at + 1)) found.push(at);
    return found;
  };
  return {
    bytes,
    word,
    find,
    follow: (offset) => translate(word(offset), 'address', 'offset'),
    pointersTo(offset) {
      const address = translate(offset, 'offset', 'address');
      return address ? find(Buffer.from(BigUint64Array.of(BigInt(address)).buffer)) : [];
    },
  };
}

/** A name and a tag are each stored after their length, which is a varint. */
function textAt(bytes, offset) {
  const isLong = bytes[offset] >= 128;
  const start = offset + (isLong ? 2 : 1);
  const end = start + (isLong ? bytes[offset] - 128 + bytes[offset + 1] * 128 : bytes[offset]);
  return { text: bytes.toString('utf8', start, end), end };
}

function fieldsOf({ bytes, word, follow }, struct) {
  return Array.from({ length: word(struct + FIELDS + 8) }, (_, index) => {
    const field = follow(struct + FIELDS) + index * FIELD_SIZE;
    const name = textAt(bytes, follow(field) + 1);
    const tag = bytes[follow(field)] & 2 ? textAt(bytes, name.end).text : '';
    return { name: name.text, key: /json:"([^",]*)/.exec(tag)?.[1], type: follow(field + 8) };
  });
}

function leavesOf(binary, type, path) {
  const kindOf = (offset) => binary.bytes[offset + KIND] & 31;
  const inner = (offset) => binary.follow(type + offset);
  const leaf = (name) => [[path.join('.'), name]];
  const kind = kindOf(type);
  if (kind === POINTER) return leavesOf(binary, inner(ELEMENT), path);
  if (kind === BOOL) return leaf('bool');
  if (kind >= INT && kind < UINT) return leaf('int');
  if (kind >= UINT && kind < FLOAT) return leaf('uint');
  if (kind === FLOAT || kind === FLOAT + 1) return leaf('float');
  if (kind === STRING) return leaf('string');
  if (kind === MAP) return leaf(kindOf(inner(MAP_VALUE)) === BOOL ? 'boolMap' : 'map');
  if (kind === SLICE) return leaf(kindOf(inner(ELEMENT)) === STRUCT ? 'objects' : 'list');
  if (kind !== STRUCT) throw new Error(`${path.join('.')} is of Go's kind ${kind}`);

  const fields = fieldsOf(binary, type);
  const tagged = fields.filter(({ key }) => key !== undefined && key !== '-');
  // A struct without JSON keys decodes itself from a scalar.
  if (tagged.length === 0)
    return leaf({ Duration: 'duration', Quantity: 'quantity' }[fields[0].name] ?? 'string');
  return tagged.flatMap(({ key, type }) => leavesOf(binary, type, key ? [...path, key] : path));
}

export function kubeletFieldsIn(path) {
  const binary = openBinary(path);
  // The struct is found from its third field. The internal type has that field too, but without a tag.
  const tag = 'json:"staticPodPath,omitempty"';
  const [struct, ...others] = binary
    .find(`\x03\x0dStaticPodPath${String.fromCharCode(tag.length)}${tag}`)
    .flatMap(binary.pointersTo)
    .flatMap((field) => binary.pointersTo(field - 2 * FIELD_SIZE))
    .map((pointer) => pointer - FIELDS)
    .filter((type) => (binary.bytes[type + KIND] & 31) === STRUCT);
  if (!struct || others.length > 0) throw new Error(`${path} has no single KubeletConfiguration`);
  const leaves = leavesOf(binary, struct, []);
  return Object.fromEntries(leaves.filter(([name]) => name !== 'kind' && name !== 'apiVersion'));
}
