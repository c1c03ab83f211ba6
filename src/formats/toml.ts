import { getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import type { AST } from 'toml-eslint-parser';
import { isObject, toJson } from '../data';
import type { Json, JsonObject, Path } from '../data';
import { insertItem, removeItem } from './bracket-list';
import type { BracketList } from './bracket-list';
import { cannotEdit, FormatError } from './format';
import type { Format, Operation, Syntax } from './format';
import { checkSettingsLength, limits, tooDeep } from './limits';
import { appendLines, indentAt, insertion, lineEnd, lineRemoval, newlineOf } from './text';
import type { Range, Splice } from './text';

/** A `[table]`, an inline table, or the top of the file. */
interface Table {
  path: Path;
  node: AST.TOMLTable | AST.TOMLInlineTable | AST.TOMLTopLevelTable;
}
interface Pair {
  path: Path;
  node: AST.TOMLKeyValue;
  table: Table;
}
interface Outline {
  text: string;
  tables: Table[];
  pairs: Pair[];
}

export const toml: Format = { name: 'TOML', parse };

function parse(text: string): Syntax {
  checkSettingsLength(text);
  const program = parseProgram(text);
  checkKeys(program.body[0], 0);
  const outline: Outline = { text, tables: [], pairs: [] };
  collect(outline, { path: [], node: program.body[0] });
  return {
    data: toJson(getStaticTOMLValue(program)),
    offsetOf: (path) =>
      (
        outline.pairs.findLast((pair) => startsWith(path, pair.path))?.node.value ??
        tableOf(outline, path)?.node
      )?.range[0] ?? 0,
    splice: (operation) => splice(outline, operation),
  };
}

function parseProgram(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text, { tomlVersion: '1.0' });
  } catch (error) {
    if (error instanceof RangeError)
      throw new FormatError('limit', 0, 'a value is too long or nested too deeply', 'Simplify it.');
    if (!(error instanceof ParseError)) throw error;
    const message = `invalid TOML: ${error.message.toLowerCase()}`;
    throw new FormatError('syntax', error.index, message, 'Correct the syntax at this line.');
  }
}

// The library builds its data by recursion, and by assignment, which `__proto__` would carry into every object.
function checkKeys(node: AST.TOMLNode, depth: number): void {
  const keys = 'key' in node ? getStaticTOMLValue(node.key) : [];
  if (depth + keys.length > limits.depth) throw tooDeep(node.range[0]);
  if (keys.some((key) => key in Object.prototype)) {
    throw new FormatError('unsupported', node.range[0], 'this key is reserved', 'Rename it.');
  }
  if (node.type === 'TOMLKeyValue') checkKeys(node.value, depth + keys.length);
  if (node.type === 'TOMLArray') for (const item of node.elements) checkKeys(item, depth + 1);
  if ('body' in node) for (const item of node.body) checkKeys(item, depth + keys.length);
}

function collect(outline: Outline, table: Table): void {
  outline.tables.push(table);
  for (const node of table.node.body) {
    if (node.type === 'TOMLTable') {
      collect(outline, { path: node.resolvedKey, node });
      continue;
    }
    const path = [...table.path, ...getStaticTOMLValue(node.key)];
    outline.pairs.push({ path, node, table });
    if (node.value.type === 'TOMLInlineTable') collect(outline, { path, node: node.value });
  }
}

function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((key, index) => path[index] === key);
}

/** The innermost table that is written out and holds `path`. */
function tableOf({ tables }: Outline, path: Path): Table | undefined {
  return tables
    .filter((table) => startsWith(path, table.path))
    .sort((a, b) => b.path.length - a.path.length)[0];
}

function rangeOf({ range: [start, end] }: AST.TOMLNode): Range {
  return { start, end };
}

function bracketsOf(node: AST.TOMLArray | AST.TOMLInlineTable): BracketList {
  const items: AST.TOMLNode[] = node.type === 'TOMLArray' ? node.elements : node.body;
  return { ...rangeOf(node), items: items.map(rangeOf) };
}

function splice(outline: Outline, operation: Operation): Splice[] {
  const { text, pairs } = outline;
  const last = operation.path.at(-1);
  const keyPath = typeof last === 'number' ? operation.path.slice(0, -1) : operation.path;
  const pair = pairs.find(({ path }) => path.length === keyPath.length && startsWith(keyPath, path));
  if (!pair) {
    if (operation.op !== 'add') throw cannotEdit(0, 'the key is not there');
    return add(outline, operation.path, operation.value);
  }
  const { value: node } = pair.node;
  const quote = text.slice(...node.range).includes("'") ? "'" : '"';
  if (typeof last !== 'number') {
    if (operation.op !== 'remove') return [{ ...rangeOf(node), text: render(operation.value, quote) }];
    const table = pair.table.node;
    return table.type === 'TOMLInlineTable'
      ? removeItem(text, bracketsOf(table), table.body.indexOf(pair.node))
      : [lineRemoval(text, rangeOf(pair.node))];
  }
  if (node.type !== 'TOMLArray') throw cannotEdit(node.range[0], 'it is not an array');
  if (operation.op === 'remove') return removeItem(text, bracketsOf(node), last);
  const rendered = render(operation.value, quote);
  if (operation.op === 'add') return insertItem(text, bracketsOf(node), last, () => rendered);
  return node.elements.slice(last, last + 1).map((element) => ({ ...rangeOf(element), text: rendered }));
}

function add(outline: Outline, path: Path, value: Json): Splice[] {
  const { text, pairs } = outline;
  const parentPath = path.slice(0, -1);
  const table = tableOf(outline, parentPath);
  if (!table) throw cannotEdit(0, 'no table can hold the key');
  const own = pairs.filter((pair) => pair.table === table);
  const quote = own.some(({ node }) => text[node.value.range[0]] === "'") ? "'" : '"';
  const line = `${renderKeys(path.slice(table.path.length))} = ${render(value, quote)}`;
  if (table.node.type === 'TOMLInlineTable')
    return insertItem(text, bracketsOf(table.node), own.length, () => line);

  // A table that dotted keys have opened cannot be given a header later.
  const isDotted =
    table.path.length < parentPath.length &&
    own.some((pair) => startsWith(pair.path, path.slice(0, table.path.length + 1)));
  if (!isDotted && (isObject(value) || table.path.length < parentPath.length)) {
    const sections = isObject(value)
      ? renderTables(path, value)
      : renderTables(parentPath, { [String(path.at(-1))]: value });
    return [appendLines(text, text.trim() === '' ? sections.slice(1) : sections)];
  }
  const previous = own.at(-1)?.node ?? (table.node.type === 'TOMLTable' ? table.node.key : undefined);
  if (!previous) return [insertion(0, line + newlineOf(text))];
  const [start, end] = previous.range;
  return [insertion(lineEnd(text, end), newlineOf(text, end) + indentAt(text, start) + line)];
}

function renderTables(path: Path, table: JsonObject): string[] {
  const entries = Object.entries(table);
  const lines = entries.flatMap(([key, value]) =>
    isObject(value) ? [] : `${renderKeys([key])} = ${render(value, '"')}`,
  );
  const nested = entries.flatMap(([key, value]) =>
    isObject(value) ? renderTables([...path, key], value) : [],
  );
  return lines.length > 0 || nested.length === 0
    ? ['', `[${renderKeys(path)}]`, ...lines, ...nested]
    : nested;
}

function renderKeys(path: Path): string {
  return path.map((key) => (/^[\w-]+$/.test(String(key)) ? key : JSON.stringify(key))).join('.');
}

function render(value: Json, quote: string): string {
  if (Array.isArray(value)) return `[${value.map((item) => render(item, quote)).join(', ')}]`;
  if (isObject(value)) {
    const pairs = Object.entries(value).map(([key, item]) => `${renderKeys([key])} = ${render(item, quote)}`);
    return `{ ${pairs.join(', ')} }`;
  }
  const isLiteral = typeof value === 'string' && quote === "'" && /^[ -&(-~]*$/.test(value);
  return isLiteral ? `'${value}'` : JSON.stringify(value).replaceAll('\u007f', '\\u007f');
}
