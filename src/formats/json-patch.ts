import jsonPatch from 'fast-json-patch';
import { isSameData, toJson, valueIn } from '../data';
import type { Json, Path } from '../data';
import { cannotEdit, FormatError } from './format';
import type { Format, Operation, Syntax } from './format';
import { applySplices, overlap } from './text';

export type PatchOperation =
  { op: 'add' | 'replace'; path: string; value: Json } | { op: 'remove'; path: string };

export interface Parsed {
  text: string;
  syntax: Syntax;
}

export function pointerTo(path: Path): string {
  return path.reduce<string>(
    (pointer, key) => `${pointer}/${typeof key === 'number' ? key : jsonPatch.escapePathComponent(key)}`,
    '',
  );
}

export function toJsonPatch(operations: readonly Operation[]): PatchOperation[] {
  return operations.map((operation) => ({ ...operation, path: pointerTo(operation.path) }));
}

/** Applies one operation in place. Its value is copied, so that later operations leave it as it is. */
function applyInPlace(data: Json, operation: PatchOperation): void {
  const copy = operation.op === 'remove' ? operation : { ...operation, value: toJson(operation.value) };
  jsonPatch.applyOperation(data, copy, true);
}

/** Data that operations change, while the original stays as it is. */
export interface WorkingCopy {
  data: Json;
  apply(operation: Operation): void;
}

/** Only the maps and lists that an operation passes through are copied, and each of them once. */
export function workingCopy(original: Json): WorkingCopy {
  const copies = new Set<Json>();
  const own = (value: Json): Json => {
    if (typeof value !== 'object' || value === null || copies.has(value)) return value;
    const copy = Array.isArray(value) ? [...value] : { ...value };
    copies.add(copy);
    return copy;
  };
  const data = own(original);
  const apply = (operation: Operation): void => {
    let parent = data;
    for (const key of operation.path.slice(0, -1)) {
      const shared = valueIn(parent, key);
      if (shared === undefined || typeof parent !== 'object' || parent === null) break;
      const copy = own(shared);
      Reflect.set(parent, key, copy);
      parent = copy;
    }
    applyInPlace(data, { ...operation, path: pointerTo(operation.path) });
  };
  return { data, apply };
}

/**
 * The one way that text is edited. The operations are spliced into it, and the result is accepted only if it
 * parses to `expected`, which is what fast-json-patch has made of the original data.
 */
export function patchText(
  format: Format,
  original: Parsed,
  operations: readonly Operation[],
  expected: Json,
): Parsed {
  const splice = ({ text, syntax }: Parsed, batch: readonly Operation[]): Parsed => {
    const splices = batch.flatMap((operation) => syntax.splice(operation));
    // The text might still read back as YAML, and yet be JSON with a comma too many.
    if (overlap(splices)) throw cannotEdit(0, 'two changes overlap');
    const spliced = applySplices(text, splices);
    return { text: spliced, syntax: format.parse(spliced) };
  };
  const strategies = [
    // One parse serves operations that do not touch each other, which keeps large documents linear.
    (): Parsed => splice(original, operations),
    (): Parsed => inRounds(operations).reduce(splice, original),
  ];
  let refusal: FormatError | undefined;
  for (const strategy of strategies) {
    try {
      const result = strategy();
      if (isSameData(result.syntax.data, expected)) return result;
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      // These two say more than that the edit failed.
      if (error.code === 'shared-anchor' || error.code === 'encoding') refusal ??= error;
    }
  }
  const offset = original.syntax.offsetOf(operations[0]?.path ?? []);
  throw refusal ?? cannotEdit(offset, 'the edited text would not read back as intended');
}

/** Groups operations so that each comes after every earlier one that changes the same part of the document. */
function inRounds(operations: readonly Operation[]): Operation[][] {
  const rounds: Operation[][] = [];
  // The first round that is free, after the operations at a pointer, and after those at or below it.
  const [freeAt, freeBelow] = [new Map<string, number>(), new Map<string, number>()];
  for (const operation of operations) {
    const scope = operation.op === 'replace' ? operation.path : operation.path.slice(0, -1);
    const own = pointerTo(scope);
    const above = scope.map((_, length) => pointerTo(scope.slice(0, length)));
    const round = Math.max(freeBelow.get(own) ?? 0, ...above.map((pointer) => freeAt.get(pointer) ?? 0));
    (rounds[round] ??= []).push(operation);
    freeAt.set(own, round + 1);
    for (const pointer of [...above, own])
      freeBelow.set(pointer, Math.max(freeBelow.get(pointer) ?? 0, round + 1));
  }
  return rounds;
}
