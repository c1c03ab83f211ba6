// The units that systemd starts at boot.
import { posix } from 'node:path';
import { unlessFailed } from '../../errors';
import { resolve } from '../../host/files';
import type { Host } from '../../host/host';
import { namesIn } from '../../host/view';
import { readUnit, SEARCH_PATH, valuesOf } from './unit';
import type { Unit } from './unit';

// What `systemctl enable --runtime` has put there is gone after a reboot.
const LASTING = SEARCH_PATH.filter((directory) => !/^\/run\/systemd\/system/.test(directory));
const TARGETS = [
  'multi-user.target',
  'default.target',
  'basic.target',
  'sysinit.target',
  'paths.target',
  'timers.target',
];

export function isMasked(host: Host, name: string): boolean {
  return LASTING.some((directory) => resolve(host.files, posix.join(directory, name)).path === '/dev/null');
}

/** The units that are linked into another's directories, as `systemctl enable` does. */
export function linkedTo(host: Host, name: string, directories: readonly string[] = LASTING): string[] {
  return directories.flatMap((directory) =>
    ['wants', 'requires', 'upholds'].flatMap((kind) => namesIn(host, `${directory}/${name}.${kind}`)),
  );
}

/** Nearest first, and read only as far as the caller looks. A unit without a file has no directives. */
function* unitsAtBoot(host: Host): Generator<Unit> {
  const names = new Set([...TARGETS, ...TARGETS.flatMap((target) => linkedTo(host, target))]);
  for (const name of names) {
    if (isMasked(host, name)) continue;
    const unit = unlessFailed(() => readUnit(host, name)) ?? { name, directives: [], dropIns: [] };
    yield unit;
    for (const next of [...linkedTo(host, name), ...startedBy(unit)]) names.add(next);
  }
}

function startedBy(unit: Unit): string[] {
  const listed = (section: string, ...keys: string[]): string[] =>
    keys.flatMap((key) => valuesOf(unit, section, key)).flatMap(({ value }) => value.split(/\s+/));
  const trigger = /\.(path|timer)$/.exec(unit.name)?.[1];
  const named = trigger ? listed(trigger === 'path' ? 'Path' : 'Timer', 'Unit') : [];
  return [
    ...listed('Unit', 'Wants', 'Requires', 'Upholds', 'BindsTo'),
    ...(trigger && named.length === 0 ? [unit.name.replace(/\w+$/, 'service')] : named),
  ];
}

/** What a service runs at every start. One with a condition may run at the first boot only. */
export function commandsOf(unit: Unit): string[] {
  const isConditional = unit.directives.some(({ key }) => /^Condition(PathExists|FirstBoot)/.test(key));
  return unit.directives.flatMap(({ key, value }) =>
    key.startsWith('ExecStart') && !isConditional ? [value] : [],
  );
}

/** Whether a unit that starts at boot is like that. */
export function someAtBoot(host: Host, isMeant: (unit: Unit) => boolean): boolean {
  for (const unit of unitsAtBoot(host)) if (isMeant(unit)) return true;
  return false;
}
