// What `preflight` learns from the running machine, for a pod that only has the machine's files under a root.
import { join } from 'node:path';
import * as v from 'valibot';
import type { AwaitedRestart } from '../../change/awaited-restarts';
import { parseJson } from '../../data';
import { attempt, PatcherError } from '../../errors';
import { severities } from '../../finding';
import { realPathOf } from '../../host/host';
import type { Host, HostOptions } from '../../host/host';
import { versionPrintedBy } from '../../host/programs';
import { bytesOf, has, isWithin } from '../../model/host-view';
import { KUBELET_ROOT } from '../../model/paths';
import { parseVersion } from '../../model/version';

export const HOST_PATH = [
  '/usr/local/sbin',
  '/usr/local/bin',
  '/usr/sbin',
  '/usr/bin',
  '/sbin',
  '/bin',
  '/opt/bin',
];

const AwaitedRestarts = v.array(
  v.object({
    unit: v.string(),
    invocation: v.string(),
    rule: v.string(),
    severity: v.picklist(severities),
    message: v.string(),
  }),
);

/** The mounts are those of the host's first process: the pod's own table calls everything read-only. */
export function hostAt(root: string): HostOptions {
  return { root, mountinfo: join(root, 'proc/1/mountinfo') };
}

/** kubeadm needs no library, so the host's runs here as well. */
export function kubeadmVersionOn(host: Host): string | undefined {
  const path = HOST_PATH.map((directory) => `${directory}/kubeadm`).find(
    (each) => attempt(() => has(host, each)) === true,
  );
  const printed = path && versionPrintedBy(realPathOf(host, path), 'version', '--output=short');
  return parseVersion(printed, 'kubeadm')?.text;
}

export function awaitedRestartsOn(host: Host): AwaitedRestart[] {
  const bytes = attempt(() => bytesOf(host, '/run/kubeadm-patcher/awaited-restarts.json'));
  const saved = v.safeParse(AwaitedRestarts, bytes instanceof PatcherError ? [] : parseJson(String(bytes)));
  return (saved.success ? saved.output : []).filter(
    ({ unit, invocation }) =>
      host.files.entry(`/run/systemd/units/invocation:${unit}`)?.target === invocation,
  );
}

/**
 * The mounts that hold what the rules read, as one text. A volume that is read-only throughout is not told of
 * later mounts, so once this changes the pod sees files that the host no longer does.
 */
export function layoutOf(host: Host): string {
  const matters = (point: string): boolean =>
    isWithin(KUBELET_ROOT, point) || ['/etc', '/opt', '/usr'].some((top) => isWithin(point, top));
  return host
    .mounts()
    .flatMap(({ point, device, root }) => (matters(point) ? [`${point} ${device} ${root}`] : []))
    .join('\n');
}
