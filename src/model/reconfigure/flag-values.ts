// The uses that each named flag is to have.
import { listAt, textAt } from '../../data';
import { entryOf } from '../accepted';
import type { ControlPlaneName } from '../component';
import type { DriftedSetting } from '../drift/drift';
import type { Settings } from '../drift/settings';
import { LIST_FLAGS } from '../flag-tables';
import { agreedList, changedList } from './lists';
import { usage } from './request';
import type { Assignment } from './request';

/** Each of their items is a use of its own, and may hold a comma. */
const ONE_USE_FOR_EACH = [
  'oidc-required-claim',
  'service-account-issuer',
  'service-account-key-file',
  'tls-sni-cert-key',
];
/** The programs' own lists, which the first use replaces. */
const PROGRAM_DEFAULTS = new Map([
  ['authorization-always-allow-paths', ['/healthz,/readyz,/livez']],
  ['oidc-signing-algs', ['RS256']],
  ['log-outputs', ['default']],
]);
const CIPHERS = ['tls-cipher-suites', 'cipher-suites'];

export interface FlagState {
  name: ControlPlaneName;
  node: Settings;
  stored: Settings;
  drifted: readonly DriftedSetting[];
  /** Whether kubeadm sets the flag by itself. */
  hasDefault(flag: string): boolean;
}

/** A flag without uses returns to kubeadm's default. */
export function flagValuesOf(
  assignments: readonly Assignment[],
  state: FlagState,
): Map<string, string[] | undefined> {
  const values = new Map<string, string[] | undefined>();
  for (const assignment of assignments) {
    const { name, operator, value } = assignment;
    const earlier = values.get(name);
    if (operator === 'unset') values.set(name, undefined);
    else if (operator !== '=') values.set(name, withItem(assignment, earlier, state));
    else if (!earlier || LIST_FLAGS[state.name].includes(name)) values.set(name, [...(earlier ?? []), value]);
    else throw usage(`${name} is given twice, and takes one value`, 'Give it once.');
  }
  return values;
}

export function usesIn(settings: Settings, flag: string): string[] | undefined {
  const setting = settings.get(`--${flag}`);
  return setting && listAt(setting.meaning).map((value) => textAt(value) ?? '');
}

export function itemsIn(flag: string, uses: readonly string[]): string[] {
  return uses.flatMap((use) => (ONE_USE_FOR_EACH.includes(flag) ? use : use.split(','))).filter(Boolean);
}

function withItem(
  assignment: Assignment,
  earlier: string[] | undefined,
  state: FlagState,
): string[] | undefined {
  const { name, operator, value } = assignment;
  const { type = 'string' } = entryOf('flag', state.name, name) ?? {};
  const isKeyed = type === 'map' || type === 'boolMap';
  if (!isKeyed && type !== 'list' && !LIST_FLAGS[state.name].includes(name))
    throw usage(`${name} is not a list`, `Write it as ${name}=VALUE.`);
  const changed = (settings: Settings): string[] =>
    changedList(
      itemsIn(name, earlier ?? usesIn(settings, name) ?? impliedUses(name, settings)),
      operator,
      itemsIn(name, [value]),
      isKeyed,
    );
  const items = agreedList(
    assignment,
    { node: changed(state.node), stored: changed(state.stored) },
    state.drifted.find((each) => each.name === `--${name}`),
  );
  if (items.length === 0) return state.hasDefault(name) || PROGRAM_DEFAULTS.has(name) ? [''] : undefined;
  return ONE_USE_FOR_EACH.includes(name) ? items : [items.join(',')];
}

function impliedUses(flag: string, settings: Settings): string[] {
  if (CIPHERS.includes(flag))
    throw usage(
      `${flag} is not set, and its default depends on the program's build`,
      `Give the whole list, as ${flag}=A,B.`,
    );
  return (
    (flag === 'api-audiences' ? usesIn(settings, 'service-account-issuer') : PROGRAM_DEFAULTS.get(flag)) ?? []
  );
}
