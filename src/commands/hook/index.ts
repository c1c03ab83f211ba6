import { lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import { contentAt, realEntryOf } from '../../change/file-changes';
import type { RuleOptions } from '../../change/options';
import { PatcherError } from '../../errors';
import { makeDirectory, makeLink, removeFile, writeAtomically, writing } from '../../host/atomic-write';
import type { Host } from '../../host/host';
import { openHost } from '../../host/open';
import { run } from '../../host/programs';
import { withPolicyLabels } from '../../host/selinux';
import { hasSystemd, systemctl } from '../../host/services';
import { has } from '../../host/view';
import { HOOK_PATH_UNIT, HOOK_SERVICE_UNIT, KUBELET_CONFIG, UNITS_DIR } from '../../kubeadm/paths';
import { SIGNATURE } from '../../signature';
import { tryOptions } from '../repair/once';
import type { Report, ReportedChange } from '../report';
import { reportOf } from '../reporting';
import { envFilesOf, hookFlags } from './flags';
import { asButane, asText, hookUnits, isCurrent } from './units';
import type { HookUnit } from './units';

const ENABLING_LINK = `${UNITS_DIR}/multi-user.target.wants/${HOOK_PATH_UNIT}`;
const USUAL_PLACES = ['/opt/bin', '/usr/local/bin', '/usr/bin'].map(
  (directory) => `${directory}/kubeadm-patcher`,
);

export interface HookOptions extends RuleOptions {
  /** Where the command is on the host. */
  executable?: string | undefined;
  /** How this process was started, which is the default on a live host. */
  self: readonly string[];
  butane?: boolean | undefined;
}

function programFor(options: HookOptions, host: Host): readonly string[] {
  const { executable, butane, self } = options;
  if (executable !== undefined && !executable.startsWith('/')) {
    throw new PatcherError(
      'usage',
      `--executable "${executable}" is not an absolute path`,
      'Give its path on the host.',
    );
  }
  if (executable !== undefined) return [executable];
  if (host.kind === 'live' && !butane) return self;
  const present = host.kind === 'image' ? USUAL_PLACES.filter((path) => has(host, path)) : [];
  return [...present, ...USUAL_PLACES].slice(0, 1);
}

/** The hook is given the same desired values and ignored rules as this command. */
function unitsFor(options: HookOptions, host: Host): HookUnit[] {
  return hookUnits([...programFor(options, host), 'post-init', '--from-hook', ...hookFlags(options)]);
}

export function printHook(options: HookOptions): string {
  const units = unitsFor(options, openHost(options));
  return options.butane ? asButane(units) : asText(units, UNITS_DIR);
}

/** The text of a unit file that we wrote. Someone else's file of that name is never touched. */
function ownUnitText(host: Host, target: string): string | undefined {
  const path = realEntryOf(host, target);
  if (!writing(target, () => lstatSync(path, { throwIfNoEntry: false }))) return undefined;
  const text = writing(target, () => contentAt(path))?.toString();
  if (text?.startsWith(SIGNATURE)) return text;
  throw new PatcherError(
    'usage',
    'this unit is masked, or was not written by kubeadm-patcher',
    'Move it away first.',
    { file: target },
  );
}

export async function installHook(options: HookOptions): Promise<Report> {
  const host = openHost(options);
  // An image's mounts and addresses are not known yet.
  if (host.kind === 'live') await tryOptions(options);
  const units = unitsFor(options, host).map((unit) => {
    const target = `${UNITS_DIR}/${unit.name}`;
    return { ...unit, target, current: ownUnitText(host, target) };
  });
  const changes: ReportedChange[] = [];
  for (const { target, text, current } of units.filter((unit) => !isCurrent(unit, unit.current))) {
    writing(target, () => {
      const path = realEntryOf(host, target);
      withPolicyLabels(host, path, () => {
        makeDirectory(dirname(path));
        writeAtomically(path, text, { mode: 0o644 });
      });
    });
    changes.push({ kind: current === undefined ? 'create' : 'edit', target });
  }
  writing(ENABLING_LINK, () => {
    const link = realEntryOf(host, ENABLING_LINK);
    if (lstatSync(link, { throwIfNoEntry: false })) return;
    makeDirectory(dirname(link));
    makeLink(link, `../${HOOK_PATH_UNIT}`);
    changes.push({ kind: 'create', target: ENABLING_LINK });
  });
  const isArmed = host.kind === 'live' && hasSystemd();
  if (isArmed) {
    systemctl('daemon-reload');
    systemctl('start', HOOK_PATH_UNIT);
  }
  const [program = ''] = programFor(options, host);
  const notes = [
    isArmed ? 'The hook is watching for kubeadm.' : 'The hook starts at the next boot.',
    ...[program, ...envFilesOf(options)]
      .filter((path) => !has(host, path))
      .map((path) => `It needs ${path}, which is not there yet.`),
    ...(has(host, KUBELET_CONFIG)
      ? ['It cannot save a setting that kubeadm overwrites. `kubeadm-patcher preflight` names any such.']
      : []),
  ];
  return reportOf({ changes, notes });
}

export function uninstallHook(options: Pick<HookOptions, 'root'>): Report {
  const host = openHost(options);
  const files = [HOOK_PATH_UNIT, HOOK_SERVICE_UNIT]
    .map((name) => `${UNITS_DIR}/${name}`)
    .filter((target) => ownUnitText(host, target) !== undefined);
  const link = writing(ENABLING_LINK, () =>
    lstatSync(realEntryOf(host, ENABLING_LINK), { throwIfNoEntry: false }),
  );
  const targets = [...(link ? [ENABLING_LINK] : []), ...files];
  const isLive = host.kind === 'live' && hasSystemd() && targets.length > 0;
  // A run of the service that is under way may be in the middle of a transaction, and is left to finish.
  if (isLive) run('systemctl', ['stop', HOOK_PATH_UNIT]);
  for (const target of targets) {
    writing(target, () => {
      removeFile(realEntryOf(host, target));
    });
  }
  if (isLive) {
    systemctl('daemon-reload');
    run('systemctl', ['reset-failed', HOOK_PATH_UNIT, HOOK_SERVICE_UNIT]);
  }
  return reportOf({
    changes: targets.map((target) => ({ kind: 'delete', target })),
    notes: [targets.length > 0 ? 'The hook is removed.' : 'The hook was not installed.'],
  });
}
