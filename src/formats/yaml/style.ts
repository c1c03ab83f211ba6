// The habits of a document, which new text follows.
import { perObject } from '../../memo';
import { indentAt, lineStart, newlineOf, startsLine } from '../text';
import { canBePlain } from './plain-scalar';
import { isCollection } from './tree';
import type { Collection, Scalar, YamlNode } from './tree';

export type Quoting = Extract<Scalar['style'], 'plain' | 'single' | 'double'>;

export interface Style {
  newline: string;
  /** One level of indentation. */
  step: string;
  /** How far a list's dashes stand in from its key. kubeadm's do not. */
  listStep: string;
  quoting: Quoting;
  isJson: boolean;
}

export const kubeadmStyle: Style = {
  newline: '\n',
  step: '  ',
  listStep: '',
  quoting: 'plain',
  isJson: false,
};

export function columnOf(text: string, offset: number): number {
  return offset - lineStart(text, offset);
}

export function styleOf(text: string, root: YamlNode): Style {
  const style = { ...kubeadmStyle, newline: newlineOf(text, root.start) };
  const first = isCollection(root) && root.isFlow ? root.members[0] : undefined;
  if (first && text[first.start] === '"') {
    const step = startsLine(text, first.start) ? indentAt(text, first.start) : '';
    return { ...style, step: step || style.step, quoting: 'double', isJson: true };
  }
  return {
    ...style,
    step: stepBefore('map', text, root) ?? style.step,
    listStep: stepBefore('list', text, root) ?? style.listStep,
  };
}

function stepBefore(kind: Collection['kind'], text: string, node: YamlNode): string | undefined {
  if (!isCollection(node) || node.isFlow) return undefined;
  for (const { start, value } of node.members) {
    if (node.kind === 'map' && value.kind === kind && !value.isFlow) {
      return ' '.repeat(Math.max(0, columnOf(text, value.start) - columnOf(text, start)));
    }
    const nested = stepBefore(kind, text, value);
    if (nested !== undefined) return nested;
  }
  return undefined;
}

/** How most strings under a node are quoted, of those that had the choice. */
export const quotingIn = perObject((node: YamlNode): Quoting => {
  if (!hasQuotes(node)) return 'plain';
  const votes = { plain: 0, single: 0, double: 0 };
  const count = (each: YamlNode): void => {
    if (isCollection(each)) for (const { value } of each.members) count(value);
    if (each.kind !== 'scalar' || each.style === 'literal' || each.style === 'folded') return;
    if (typeof each.value === 'string' && canBePlain(each.value, false)) votes[each.style]++;
  };
  count(node);
  if (votes.plain >= Math.max(votes.single, votes.double)) return 'plain';
  return votes.single > votes.double ? 'single' : 'double';
});

function hasQuotes(node: YamlNode): boolean {
  if (isCollection(node)) return node.members.some(({ value }) => hasQuotes(value));
  return node.kind === 'scalar' && node.style !== 'plain';
}
