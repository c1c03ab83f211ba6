// The move that --kubelet-root-dir asks for, and every reason to refuse it.
import { PatcherError } from '../../errors';
import { COPY_MARKER } from '../../finding';
import type { Action, RuleFinding } from '../../finding';
import type { Located } from '../../formats/located';
import { isWithin } from '../../host/files';
import { bytesOf, everyNameIn, has, probe } from '../../host/view';
import { KUBELET_ROOT, KUBELET_UNIT, STRAYS_DIR, UNITS_DIR } from '../../kubeadm/paths';
import type { Kubelet } from '../../node/kubelet';
import {
  absentMountAbove,
  firstConflict,
  isSamePlace,
  ROOT_MOUNT_UNIT,
  spaceShortfall,
  whyInUse,
} from '../../node/kubelet-root';
import type { KubeletRoot } from '../../node/kubelet-root';
import type { Snapshot } from '../../node/snapshot';
import { dropInPath } from '../../node/systemd/unit';
import { noFlag } from '../../settings/desired';
import { write } from '../../settings/write';
import { SIGNATURE } from '../../signature';

const IGNORES_ROOT_DIR = /^(pki|device-plugins|volumeplugins|(instance-)?config\.yaml|kubeadm-flags\.env)$/;
const DRAIN = `Drain the node (\`kubectl drain NODE --ignore-daemonsets\`), run \`systemctl stop kubelet\`, stop its pods (\`crictl rmp -fa\`), unmount what is left beneath ${KUBELET_ROOT}, and run the command again.`;

export function requestedMove(
  snapshot: Snapshot,
  root: KubeletRoot,
  desired: string,
  kubelet: Kubelet | undefined,
  flag: Located | undefined,
): RuleFinding | undefined {
  // By name, since a bind mount makes its source the same place as well.
  const { host } = snapshot;
  const isDefault = probe(host, desired).resolved === root.path;
  if (isDefault && !root.boundFrom && !flag) return undefined;
  const replacesLink =
    isDefault && root.isLink && flag !== undefined && isSamePlace(host, flag.value, desired);
  const other = [root.boundFrom, root.declared?.source, flag?.value].find(
    (place) => place !== undefined && ((isDefault && !replacesLink) || !isSamePlace(host, place, desired)),
  );
  if (other !== undefined || (root.isOwnFilesystem && !replacesLink)) {
    throw refusal(
      `the kubelet's data is already on ${other ?? 'a filesystem of its own'}`,
      'Undo that first, or name that place.',
    );
  }
  if (root.declared?.isAtBoot) return undefined;
  // If it is bound already, only the units are missing.
  const isInPlace = root.boundFrom !== undefined || replacesLink;
  const copy = isInPlace ? [] : copyOf(snapshot, root.path, desired, flag !== undefined);
  const actions: Action[] = [
    ...copy,
    ...(root.declared
      ? []
      : [{ kind: 'create', path: `${UNITS_DIR}/${ROOT_MOUNT_UNIT}`, text: mountUnit(desired) } as const]),
    {
      kind: 'create',
      path: dropInPath(KUBELET_UNIT, '70-root-dir.conf'),
      text: `${SIGNATURE}\n[Unit]\nRequiresMountsFor=${KUBELET_ROOT}\n`,
    },
    ...(flag && kubelet && !root.boundFrom ? write(kubelet, [noFlag('root-dir')]) : []),
    ...(replacesLink ? [linkRemoval(snapshot, root.path)] : []),
    { kind: 'restart', unit: KUBELET_UNIT },
  ];
  return {
    severity: 'warning',
    message: `${desired} is not mounted at ${KUBELET_ROOT} at boot`,
    isRequested: true,
    remedy: {
      does: `${isInPlace ? '' : "copies the kubelet's data there, and "}has the kubelet require ${ROOT_MOUNT_UNIT}`,
      actions,
    },
  };
}

/** systemd makes the mount point in its place. */
function linkRemoval({ host, node }: Snapshot, data: string): Action {
  const use = node?.isKubeletActive ? 'the kubelet is running' : whyInUse(host, data);
  if (use !== undefined) throw refusal(use, DRAIN);
  return { kind: 'move', from: KUBELET_ROOT, to: `${STRAYS_DIR}/kubelet`, givesWayToMount: true };
}

function copyOf({ host, node }: Snapshot, from: string, desired: string, hasFlag: boolean): Action[] {
  const { resolved: to, entry, state, isWritable, isPersistent, reason = '' } = probe(host, desired);
  if (isWithin(to, from) || isWithin(from, to))
    throw refusal(`${desired} and ${KUBELET_ROOT} lie one inside the other`, 'Name a directory elsewhere.');
  if (entry && entry.kind !== 'directory')
    throw refusal(`${desired} is not a directory`, 'Name a directory.');
  if (!isWritable || !isPersistent || state === 'dangling')
    throw refusal(reason, 'Name a writable directory on a disk.');
  const unmounted = absentMountAbove(host, to, from);
  if (unmounted !== undefined)
    throw refusal(
      `the disk that belongs at ${unmounted} is not mounted`,
      'Mount it, or it would hide the data at boot.',
    );
  const marker = bytesOf(host, `${to}/${COPY_MARKER}`)?.toString();
  // Where --root-dir points, the kubelet's data is already, and only what stayed behind is missing.
  const isKubelets = hasFlag || marker === 'part';
  const names = everyNameIn(host, to).filter((name) => name !== 'lost+found');
  if (names.length > 0 && marker === undefined && !isKubelets) {
    throw refusal(
      `${desired} holds other data, such as ${names[0] ?? ''}`,
      'Name an empty directory. If this is the copy from a move that was rolled back, empty it first.',
    );
  }
  const use = node?.isKubeletActive
    ? 'the kubelet is running'
    : (whyInUse(host, from) ?? (isKubelets ? whyInUse(host, to) : undefined));
  if (use !== undefined) throw refusal(use, DRAIN);
  if (!has(host, from))
    return [
      { kind: 'mkdir', path: from },
      { kind: 'mkdir', path: to },
    ];
  const shortfall = spaceShortfall(host, from, to);
  if (shortfall > 0)
    throw refusal(
      `${desired} lacks ${Math.ceil(shortfall / 2 ** 20)} MiB of free space`,
      'Free some, or name another disk.',
    );
  const leftBehind = everyNameIn(host, from).filter(
    (name) => IGNORES_ROOT_DIR.test(name) || !names.includes(name),
  );
  // Where a copy was cut short, what differs is its own unfinished work.
  const conflict = marker === undefined ? firstConflict(host, from, to, leftBehind) : undefined;
  if (conflict !== undefined) {
    throw refusal(
      `${from}/${conflict} differs from ${to}/${conflict}, and only one can stay`,
      'Move aside the one that the kubelet does not use.',
    );
  }
  return [{ kind: 'copy-tree', from, to, ...(isKubelets && { names: leftBehind }) }];
}

function mountUnit(source: string): string {
  return `${SIGNATURE}
[Unit]
Description=The kubelet's data, kept in ${source}
RequiresMountsFor=${source}

[Mount]
What=${source}
Where=${KUBELET_ROOT}
Type=none
Options=bind
`;
}

function refusal(cause: string, remedy: string): PatcherError {
  return new PatcherError('unusable-value', `cannot move ${KUBELET_ROOT}: ${cause}`, remedy);
}
