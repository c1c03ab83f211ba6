import type { ComponentName } from '../components';
import type { FlagFacts } from './facts';
import { FLAGS } from './table';

/** Empty for a flag of which nothing is known. */
export function factsOf(component: ComponentName, flag: string): FlagFacts {
  return (Object.hasOwn(FLAGS[component], flag) ? FLAGS[component][flag] : undefined) ?? {};
}

export function itemsIn({ repeats }: FlagFacts, uses: readonly string[]): string[] {
  return uses.flatMap((use) => (repeats === 'items' ? use : use.split(','))).filter(Boolean);
}
