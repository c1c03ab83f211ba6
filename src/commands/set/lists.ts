// `NAME+=ITEM` and `NAME-=ITEM`.
import { isSameData } from '../../data';
import type { DriftedSetting } from '../../settings/drift/compare';
import { usage } from './request';
import type { Assignment } from './request';

/** An item with a key, such as a feature gate, takes the place of another with that key. */
export function changedList(
  items: readonly string[],
  operator: string,
  given: readonly string[],
  isKeyed: boolean,
): string[] {
  const keyOf = (item: string): string => (isKeyed ? item.replace(/=.*/s, '') : item);
  return given.reduce<string[]>(
    (list, item) => {
      const isSame = (other: string): boolean => keyOf(other) === keyOf(item);
      if (operator === '-=') return list.filter((other) => !isSame(other));
      return list.some(isSame) ? list.map((other) => (isSame(other) ? item : other)) : [...list, item];
    },
    [...items],
  );
}

/** Of the changed lists of the node and of the configuration, the one that drops nobody's items. */
export function agreedList(
  { name }: Assignment,
  lists: { node: string[]; stored: string[] },
  drifted: DriftedSetting | undefined,
): string[] {
  if (drifted?.drift === 'pending') return lists.stored;
  if (drifted?.drift !== 'conflict' || isSameData(lists.node, lists.stored)) return lists.node;
  throw usage(
    `this node and the stored configuration have different lists for ${name}`,
    `Run \`kubeadm-patcher apply\` or \`adopt\` first, or give the whole list as ${name}=ITEMS.`,
  );
}
