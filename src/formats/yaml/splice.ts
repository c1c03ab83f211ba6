import type { Json, Path } from '../../data';
import { insertItem, removeItem } from '../bracket-list';
import type { BracketList } from '../bracket-list';
import { cannotEdit, FormatError } from '../format';
import type { Operation } from '../format';
import { revise } from '../revise';
import { indentAt, insertion, lineEnd, lineRemoval, newlineOf, startsLine } from '../text';
import type { Splice } from '../text';
import { spliceLiteralBlock } from './literal-block';
import {
  canBeVerbatim,
  needsBlock,
  renderBlock,
  renderFlow,
  renderKey,
  renderNested,
  renderString,
} from './render';
import { columnOf, quotingIn } from './style';
import type { Style } from './style';
import { isCollection, memberAt } from './tree';
import type { Collection, Member, Scalar, YamlNode } from './tree';

export interface Page {
  text: string;
  root: YamlNode;
  style: Style;
  /** The string that is the first item of this list, if it is one. */
  readItem(list: string): string | undefined;
}

/** A value with the collection that holds it. */
interface Slot {
  parent: Collection;
  member: Member;
}

export function spliceYaml(page: Page, operation: Operation): Splice[] {
  const { node: parent, slot: parentSlot } = descend(page.root, operation.path.slice(0, -1));
  const key = operation.path.at(-1);
  if (!isCollection(parent) || key === undefined) throw cannotEdit(parent.start, 'it holds no entries');
  const member = memberAt(parent, key);
  if (operation.op === 'add' && (typeof key === 'number' || !member)) {
    return add(page, parent, parentSlot, key, operation.value);
  }
  if (!member) throw missing(parent);
  if (member.value.isShared) throw sharedAnchor(member.value.start);
  return operation.op === 'remove'
    ? remove(page, { parent, member }, parentSlot)
    : replace(page, { parent, member }, operation.value);
}

function descend(root: YamlNode, path: Path): { node: YamlNode; slot?: Slot } {
  let place: { node: YamlNode; slot?: Slot } = { node: root };
  for (const key of path) {
    const parent = place.node;
    const member = isCollection(parent) ? memberAt(parent, key) : undefined;
    if (!member || !isCollection(parent)) throw missing(parent);
    if (member.value.kind === 'alias' || member.value.isShared) throw sharedAnchor(member.value.start);
    place = { node: member.value, slot: { parent, member } };
  }
  return place;
}

function missing(parent: YamlNode): FormatError {
  const merge = isCollection(parent) ? memberAt(parent, '<<') : undefined;
  return merge ? sharedAnchor(merge.start) : cannotEdit(parent.start, 'the entry is not there');
}

function sharedAnchor(offset: number): FormatError {
  return new FormatError(
    'shared-anchor',
    offset,
    'the edit would pass through a YAML anchor, and so change every place that shares it',
    'Write the value out in place of the anchor or alias, then run the command again.',
  );
}

function add(
  page: Page,
  parent: Collection,
  slot: Slot | undefined,
  key: string | number,
  value: Json,
): Splice[] {
  const addition = typeof key === 'number' ? [value] : { [key]: value };
  // kubeadm writes `controllerManager: {}`, and block style once it has content.
  if (slot && parent.members.length === 0) return replace(page, slot, addition);

  const { text } = page;
  const style = page.style.isJson ? page.style : { ...page.style, quoting: quotingIn(parent) };
  const index = typeof key === 'number' ? key : positionOfKey(parent, key);
  if (parent.isFlow) {
    const prefix = typeof key === 'number' ? '' : `${renderKey(key, style)}: `;
    const isSpread =
      page.style.isJson && (parent.kind === 'map' || spansLines(text, parent.members[0]?.value));
    const render = (indent?: string): string =>
      prefix + renderFlow(value, style, isSpread ? indent : undefined);
    return insertItem(text, bracketsOf(parent), index, render);
  }
  const previous = parent.members[index - 1];
  const gap = newlineOf(text, previous?.value.end ?? parent.start) + ' '.repeat(columnOf(text, parent.start));
  const rendered = renderBlock(addition, style).join(gap);
  // Below the previous member, so that the next one keeps the comment above it.
  return [
    previous
      ? insertion(lineEnd(text, previous.value.end), gap + rendered)
      : insertion(parent.start, rendered + gap),
  ];
}

/** In order if the keys are sorted, as kubeadm's are; else last. */
function positionOfKey({ members }: Collection, key: string): number {
  const keys = members.map((member) => member.key ?? '');
  const isSorted = keys.every((other, index) => (keys[index - 1] ?? '') <= other);
  const index = keys.findIndex((other) => other > key);
  // Two keys are sorted by chance, and so is a map that opens with a header of two.
  const isByChance = keys.length < 3 || (keys[0] === 'apiVersion' && keys[1] === 'kind');
  return isSorted && !isByChance && index >= 0 ? index : keys.length;
}

function replace(page: Page, { parent, member }: Slot, value: Json): Splice[] {
  const { text, style } = page;
  const old = member.value;
  if (old.kind === 'scalar' && typeof old.value === 'string' && typeof value === 'string') {
    return [replaceString(page, { parent, member }, old, value)];
  }
  if (parent.isFlow) {
    const indent = style.isJson && startsLine(text, member.start) ? indentAt(text, member.start) : undefined;
    const gap = old.start === old.end ? ' ' : '';
    return [{ start: old.start, end: old.end, text: gap + renderFlow(value, style, indent) }];
  }
  const margin = newlineOf(text, old.end) + ' '.repeat(columnOf(text, member.start));
  const oldValue = { start: member.afterIndicator, end: old.end };
  if (parent.kind === 'list' || !needsBlock(value)) {
    return [{ ...oldValue, text: ` ${renderBlock(value, style).join(`${margin}  `)}` }];
  }
  // A comment beside the old value stays beside the key.
  const lines = renderNested(value, style).map((line) => margin + line);
  return [{ ...oldValue, text: '' }, insertion(lineEnd(text, old.end), lines.join(''))];
}

function replaceString(page: Page, { parent, member }: Slot, old: Scalar, value: string): Splice {
  const { text } = page;
  const isInFlow = parent.isFlow;
  const whole = (raw: string): Splice => ({ start: old.start, end: old.end, text: raw });
  const block = old.style === 'literal' && spliceLiteralBlock(text, old, value);
  if (block) return block;
  // A command line keeps its folds and its escapes. JSON allows no bare tab, and YAML readers differ over
  // what a plain scalar may hold between brackets.
  const isRevisable = canBeVerbatim(value) && !(isInFlow && (old.style === 'plain' || value.includes('\t')));
  if (isRevisable && /\s/.test(String(old.value))) {
    // The scalar is read by itself, since reading the whole document for each edit would be quadratic.
    const read = (raw: string): string | undefined =>
      page.readItem(isInFlow ? `[${raw}]` : `${' '.repeat(columnOf(text, member.start))}- ${raw}\n`);
    const revised = revise(text.slice(old.start, old.end), String(old.value), value, read);
    if (revised !== undefined) return whole(revised);
  }
  const quoting = old.style === 'literal' || old.style === 'folded' ? 'double' : old.style;
  return whole(renderString(value, quoting, isInFlow));
}

function remove(page: Page, { parent, member }: Slot, parentSlot: Slot | undefined): Splice[] {
  const { text } = page;
  const index = parent.members.indexOf(member);
  if (parent.isFlow) return removeItem(text, bracketsOf(parent), index);
  if (parentSlot && parent.members.length === 1)
    return replace(page, parentSlot, parent.kind === 'map' ? {} : []);
  const next = parent.members[index + 1];
  // The first key of a list item shares its line with the dash.
  if (next && !startsLine(text, member.start)) return [{ start: member.start, end: next.start, text: '' }];
  return [lineRemoval(text, { start: member.start, end: member.value.end })];
}

function bracketsOf({ start, end, members }: Collection): BracketList {
  return { start, end, items: members.map((member) => ({ start: member.start, end: member.value.end })) };
}

function spansLines(text: string, node: YamlNode | undefined): boolean {
  return node !== undefined && lineEnd(text, node.start) < node.end;
}
