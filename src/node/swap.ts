// The swap that is on now, and the swap that the next boot turns on.
import { unlessFailed } from '../errors';
import type { Location } from '../errors';
import type { Host } from '../host/host';
import { everyNameIn, has, isKnownToHave, linesAt, namesIn } from '../host/view';
import { UNITS_DIR } from '../kubeadm/paths';
import { FSTAB, readFstab } from './fstab';
import { commandsOf, isMasked, linkedTo, someAtBoot } from './systemd/boot';
import { readUnit, unitNameOf } from './systemd/unit';
import type { Unit } from './systemd/unit';

const SWAPOFF = /\bswapoff\s+(-\w*a|--all)/;
const SWAPON = /\b(swapon|zramswap start)\b/;
const ZRAM_GENERATOR = '/usr/lib/systemd/system-generators/zram-generator';
const ZRAM_CONFIG = 'zram-generator.conf';

export interface SwapSource {
  device: string;
  location: Location | undefined;
  /** How to keep it off. */
  remedy: string;
}

/** Of a running host. */
export function activeSwap(host: Host): string[] {
  return linesAt(host, '/proc/swaps')
    .slice(1)
    .flatMap((line) => /^\S+/.exec(line) ?? []);
}

export function turnsSwapOff(unit: Unit): boolean {
  return leavesSwapOff(commandsOf(unit));
}

/** None if something that runs at boot turns it off again. */
export function swapAtBoot(host: Host): SwapSource[] {
  const sources = [...inFstab(host), ...fromUnits(host), ...zram(host)];
  if (sources.length === 0) return [];
  const crontabs = ['/etc/crontab', '/var/spool/cron/root', '/var/spool/cron/crontabs/root'];
  const linesIn = (path: string): string[] => (isKnownToHave(host, path) ? linesAt(host, path) : []);
  const scripted = [...crontabs, ...namesIn(host, '/etc/cron.d').map((name) => `/etc/cron.d/${name}`)]
    .flatMap(linesIn)
    .filter((line) => line.trim().startsWith('@reboot'))
    .concat(linesIn('/etc/rc.local'));
  return leavesSwapOff(scripted) || isMasked(host, 'swap.target') || someAtBoot(host, turnsSwapOff)
    ? []
    : sources;
}

function leavesSwapOff(commands: readonly string[]): boolean {
  const script = commands.join('\n').replace(/#.*/g, '');
  return SWAPOFF.test(script) && !SWAPON.test(script);
}

function inFstab(host: Host): SwapSource[] {
  return readFstab(host)
    .filter(({ type, options }) => type === 'swap' && !options.includes('noauto'))
    .filter(({ source }) => {
      const device = source.replace(
        /^(\w+)="?([^"]*)"?$/,
        (_, tag: string, id: string) => `/dev/disk/by-${tag.toLowerCase()}/${id}`,
      );
      // A swap file that was deleted stays off.
      return (device.startsWith('/dev/') || has(host, device)) && !isMasked(host, unitNameOf(device, 'swap'));
    })
    .map(({ source, line }) => ({
      device: source,
      location: { file: FSTAB, line },
      remedy: 'Put a # before this line.',
    }));
}

/** systemd also finds a swap partition by its type. What it made of fstab may be out of date, and is left out. */
function fromUnits(host: Host): SwapSource[] {
  const names = ['swap.target', 'multi-user.target'].flatMap((target) =>
    linkedTo(host, target, [UNITS_DIR, '/run/systemd/generator.late']),
  );
  const turnsOn = (name: string): boolean => {
    const unit = name.endsWith('.service') ? unlessFailed(() => readUnit(host, name)) : undefined;
    return (
      name.endsWith('.swap') || (unit !== undefined && commandsOf(unit).some((each) => SWAPON.test(each)))
    );
  };
  return [...new Set(names)]
    .filter((name) => turnsOn(name) && !isMasked(host, name))
    .map((name) => ({ device: name, location: undefined, remedy: `Run \`systemctl mask '${name}'\`.` }));
}

/** Fedora's default. */
function zram(host: Host): SwapSource[] {
  // A link to /dev/null hides the vendor's file too.
  const directory = ['/etc/systemd', '/usr/lib/systemd'].find((each) =>
    everyNameIn(host, each).includes(ZRAM_CONFIG),
  );
  if (!directory || !has(host, ZRAM_GENERATOR) || isMasked(host, 'dev-zram0.swap')) return [];
  const file = `${directory}/${ZRAM_CONFIG}`;
  const lines = linesAt(host, file).map((line) => line.trim());
  const isSwap = lines.includes('[zram0]') && !lines.some((line) => line.startsWith('mount-point'));
  const remedy = `Make /etc/systemd/${ZRAM_CONFIG} an empty file.`;
  return isSwap ? [{ device: '/dev/zram0', location: { file }, remedy }] : [];
}
