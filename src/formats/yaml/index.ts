// YAML as Kubernetes reads it. JSON is read as YAML too, and is written back as JSON.
import { textAt } from '../../data';
import type { Json, Path } from '../../data';
import { FormatError } from '../format';
import type { Format, Syntax } from '../format';
import { limits } from '../limits';
import { appendLines, countLineBreaks, newlineOf } from '../text';
import type { Range } from '../text';
import { readAny } from './read-any';
import { readSimple } from './read-simple';
import { renderBlock, renderFlow } from './render';
import { spliceYaml } from './splice';
import type { Page } from './splice';
import { kubeadmStyle, styleOf } from './style';
import { dataOf, isCollection, memberAt, repeatedMember } from './tree';
import type { YamlNode } from './tree';

const MARKER = /---(?<=(?:^|\n)---)(?=\s|$)/g;
const CONTENT = /^(?:[ \t]+[^\s#]|[^\s#%])/m;
const TEMPLATE_ACTION = /\{\{|\{%|%\{|<%|^[ \t]*\$\{/m;

export const yaml: Format = { name: 'YAML', parse, stream: { split, append } };

/** A new document, in kubeadm's style. */
export function renderYaml(data: Json): string {
  return `${renderBlock(data, kubeadmStyle).join('\n')}\n`;
}

function read(text: string): YamlNode {
  try {
    return readSimple(text) ?? readAny(text);
  } catch (error) {
    const action = error instanceof FormatError && error.code === 'syntax' && TEMPLATE_ACTION.exec(text);
    throw action ? templateError(action.index) : error;
  }
}

/** Of a short text that stands in no file. Nothing if it is not YAML. */
export function dataIn(text: string): Json | undefined {
  try {
    return parse(text).data;
  } catch (error) {
    if (error instanceof FormatError) return undefined;
    throw error;
  }
}

export function templateError(offset: number): FormatError {
  const remedy = 'Fix the template by hand, or render it and patch the result.';
  return new FormatError('template', offset, 'this is a template, so what it will hold is not known', remedy);
}

// A tree is several times the size of its data, so only the latest is kept. A long document has a place of
// its own, so that the short ones embedded in it do not have it read again.
const latest: Partial<Record<'long' | 'short', (Page & { data: Json }) | undefined>> = {};
const LONG = 64 * 1024;

function pageOf(text: string): Page & { data: Json } {
  const place = text.length > LONG ? 'long' : 'short';
  if (latest[place]?.text === text) return latest[place];
  latest[place] = undefined;
  const root = read(text);
  return (latest[place] = { text, root, data: dataOf(root), style: styleOf(text, root), readItem });
}

function readItem(list: string): string | undefined {
  try {
    return textAt(dataOf(read(list)), 0);
  } catch (error) {
    if (error instanceof FormatError) return undefined;
    throw error;
  }
}

function parse(text: string): Syntax {
  return {
    data: pageOf(text).data,
    offsetOf: (path) => offsetOf(pageOf(text).root, path),
    splice: (operation) => spliceYaml(pageOf(text), operation),
    repeatedKey: () => repeatedMember(pageOf(text).root),
  };
}

function offsetOf(root: YamlNode, path: Path): number {
  let node = root;
  for (const key of path) {
    const member = isCollection(node) ? memberAt(node, key) : undefined;
    if (!member) break;
    node = member.value;
  }
  return node.start;
}

/** Cuts at `---` lines, as Kubernetes does, so that a document is parsed only if it is needed. */
function split(text: string): Range[] {
  const markers: number[] = [];
  for (const { index } of text.matchAll(MARKER)) {
    if (markers.push(index) <= limits.fileDocuments) continue;
    const message = `the file has more than ${limits.fileDocuments} documents`;
    throw new FormatError('limit', index, message, 'Split it into several files.');
  }
  const ranges = [0, ...markers.map((marker) => marker + '---'.length)].map((start, index) => ({
    start,
    end: markers[index] ?? text.length,
  }));
  const most = limits.documentLines;
  const long = ranges.find(
    ({ start, end }) => end - start > most && countLineBreaks(text.slice(start, end)) > most,
  );
  if (long)
    throw new FormatError(
      'limit',
      long.start,
      `the document has more than ${most} lines`,
      'Shorten it, or split it.',
    );
  return ranges.filter(({ start, end }) => CONTENT.test(text.slice(start, end)));
}

function append(text: string, data: Json): string {
  const [first] = split(text);
  const sample = first ? text.slice(first.start, first.end) : '';
  const style = { ...styleOf(sample, read(sample)), newline: newlineOf(text) };
  const lines = style.isJson ? [renderFlow(data, style, '')] : renderBlock(data, style);
  const isOpen = !first || /\n---\s*$/.test(text);
  const addition = appendLines(text, isOpen ? lines : ['---', ...lines]).text;
  // Inside a `|-` block, a final line break would change the header.
  return text.endsWith('\n') ? addition : addition.trimEnd();
}
