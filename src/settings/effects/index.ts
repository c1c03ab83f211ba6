// Two control planes, compared by what they do to the cluster's data.
import type { ControlPlaneName } from '../../kubeadm/components';
import { settingsOf } from '../read';
import { isSame } from '../setting';
import type { ControlPlane } from './control-planes';
import type { Effect, Footprint } from './effect';
import { ENCRYPTION_EFFECTS } from './encryption';
import { ETCD_EFFECTS } from './etcd';
import { inquiryInto } from './inquiry';
import type { Inquiry } from './inquiry';
import { STORE_EFFECTS } from './store';
import { TOKEN_EFFECTS } from './tokens';

const EFFECTS = [...ETCD_EFFECTS, ...STORE_EFFECTS, ...ENCRYPTION_EFFECTS, ...TOKEN_EFFECTS];

export interface Loss {
  component: ControlPlaneName;
  effect: Effect;
  items: string[];
  /** The settings that bear on the effect, and that the two differ in. */
  settings: string[];
  /** The settings are the same, and the files that they name are not. */
  isInFiles?: boolean;
  /** Why it may not be a loss after all. */
  doubt: string | undefined;
}

/** What is lost if `after` takes the place of `before`. A component that either of them lacks is left out. */
export function lossesBetween(before: ControlPlane, after: ControlPlane): Loss[] {
  return compared(before, after, (old, fresh) => [
    ...without(old.reads, fresh.reads),
    ...without(fresh.hazards, old.hazards),
  ]);
}

/** What is lost just because a pod is restarted. Its `settings` are all that change. */
export function lossesAtRestart(before: ControlPlane, after: ControlPlane): Loss[] {
  return EFFECTS.flatMap((effect): Loss[] => {
    const { component } = effect;
    const [old, fresh] = [inquiryInto(before, component), inquiryInto(after, component)];
    if (!old || !fresh || old.component === fresh.component) return [];
    const settings = differing(
      old,
      fresh,
      [old, fresh].flatMap(({ component: each }) => [...settingsOf(each).keys()]),
    );
    const isLost = settings.length > 0 && effect.footprint(fresh, old).isLostAtStart;
    return isLost ? [{ component, effect, items: [], settings, doubt: undefined }] : [];
  });
}

/** What `writer` writes and `reader` cannot read. What they both write is no matter between them. */
export function unreadableBy(reader: ControlPlane, writer: ControlPlane): Loss[] {
  return compared(reader, writer, ({ reads = [], writes = [] }, other) =>
    without(other.writes, [...reads, ...writes]),
  );
}

/** What `after` writes, and `before` did not. */
export function newlyWritten(before: ControlPlane, after: ControlPlane): Loss[] {
  return compared(before, after, (old, fresh) => without(fresh.writes, old.writes));
}

/** Those that are not among `known` already. */
export function newLosses(losses: readonly Loss[], known: readonly Loss[]): Loss[] {
  return losses.filter(({ effect, items }) => {
    const old = known.flatMap((each) => (each.effect === effect ? each.items : []));
    return without(items, old).length > 0;
  });
}

/** The settings that the effects of a component rest on together, such as a KMS plugin, its socket and the flag. */
export function settingsByEffect(controlPlane: ControlPlane, component: ControlPlaneName): string[][] {
  return EFFECTS.flatMap((effect) => {
    const container = effect.component === component ? inquiryInto(controlPlane, component) : undefined;
    if (!container) return [];
    effect.footprint(container, container);
    return [[...container.consulted]];
  });
}

function compared(
  a: ControlPlane,
  b: ControlPlane,
  itemsOf: (a: Footprint, b: Footprint) => string[],
): Loss[] {
  return EFFECTS.flatMap((effect): Loss[] => {
    const { component } = effect;
    const [first, second] = [inquiryInto(a, component), inquiryInto(b, component)];
    if (!first || !second) return [];
    const [one, other] = [effect.footprint(first, second), effect.footprint(second, first)];
    const items = itemsOf(one, other);
    const settings = differing(first, second, [...first.consulted, ...second.consulted]);
    const isInFiles = settings.every((name) => isSameIn(first, second, name));
    // Without a setting of its own, it only follows from another component's loss.
    return items.length > 0 && settings.length > 0
      ? [{ component, effect, items, settings, isInFiles, doubt: other.doubt ?? one.doubt }]
      : [];
  });
}

function differing(a: Inquiry, b: Inquiry, names: readonly string[]): string[] {
  return [...new Set(names)].filter(
    (name) => !isSameIn(a, b, name) || a.digests.get(name) !== b.digests.get(name),
  );
}

function isSameIn(a: Inquiry, b: Inquiry, name: string): boolean {
  return isSame(settingsOf(a.component).get(name), settingsOf(b.component).get(name));
}

function without(items: readonly string[] = [], others: readonly string[] = []): string[] {
  return items.filter((item) => !others.includes(item));
}
