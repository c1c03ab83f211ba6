import { isObject } from '../../data';
import type { Json } from '../../data';
import { canBePlain } from './plain-scalar';
import type { Quoting, Style } from './style';

// YAML 1.1 takes some of these for line breaks, and forbids the rest.
const MUST_BE_ESCAPED = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** Whether every reader takes each of these characters, unescaped, for itself. */
export function canBeVerbatim(text: string): boolean {
  return !/[^\t\n -\uffff]/.test(text) && text.search(MUST_BE_ESCAPED) < 0;
}

export function renderString(text: string, quoting: Quoting, isInFlow: boolean): string {
  if (quoting === 'plain' && canBePlain(text, isInFlow)) return text;
  // As kubeadm quotes a flag that cannot be plain.
  const isSingle = quoting === 'single' || (quoting === 'plain' && !isInFlow && text.startsWith('--'));
  if (isSingle && /^[ -~]*$/.test(text)) return `'${text.replaceAll("'", "''")}'`;
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(MUST_BE_ESCAPED, escape);
}

export function renderKey(key: string, style: Style): string {
  return renderString(key, style.isJson ? 'double' : 'plain', true);
}

/** Whether a value takes lines of its own in block style. */
export function needsBlock(value: Json): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
}

/** In flow style: on one line, or one item to a line if the indentation is given. */
export function renderFlow(value: Json, style: Style, indent?: string): string {
  if (typeof value === 'string') return renderString(value, style.quoting, true);
  if (typeof value !== 'object' || value === null) return String(value);
  const inner = indent === undefined ? undefined : indent + style.step;
  const [open, close] = Array.isArray(value) ? ['[', ']'] : ['{', '}'];
  const items = Array.isArray(value)
    ? value.map((item) => renderFlow(item, style, inner))
    : Object.entries(value).map(
        ([key, item]) => `${renderKey(key, style)}: ${renderFlow(item, style, inner)}`,
      );
  if (indent === undefined || items.length === 0) return open + items.join(', ') + close;
  const gap = style.newline + indent + style.step;
  return open + gap + items.join(`,${gap}`) + style.newline + indent + close;
}

/** In block style, as lines that start at column 0. */
export function renderBlock(value: Json, style: Style): string[] {
  if (Array.isArray(value) && value.length > 0) {
    return value.flatMap((item) =>
      renderBlock(item, style).map((line, index) => (index ? '  ' : '- ') + line),
    );
  }
  if (isObject(value) && needsBlock(value)) {
    return Object.entries(value).flatMap(([key, item]) =>
      needsBlock(item)
        ? [`${renderKey(key, style)}:`, ...renderNested(item, style)]
        : [`${renderKey(key, style)}: ${renderBlock(item, style).join('')}`],
    );
  }
  return [typeof value === 'string' ? renderString(value, style.quoting, false) : renderFlow(value, style)];
}

/** The lines below a key. */
export function renderNested(value: Json, style: Style): string[] {
  const step = Array.isArray(value) ? style.listStep : style.step;
  return renderBlock(value, style).map((line) => step + line);
}
