import { PatcherError } from '../errors';
import { COPY_MARKER } from '../finding';
import type { Action, Fault } from '../finding';
import { bytesOf, cleanPath, everyNameIn, has, isWithin, probe } from '../model/host-view';
import type { Host } from '../model/host-view';
import type { Kubelet } from '../model/kubelet';
import {
  isSamePlace,
  readKubeletRoot,
  ROOT_MOUNT_UNIT,
  spaceShortfall,
  whyInUse,
} from '../model/kubelet-root';
import type { KubeletRoot } from '../model/kubelet-root';
import { KUBELET_ROOT, KUBELET_UNIT, SIGNATURE, UNITS_DIR } from '../model/paths';
import { flagOf, whereIs } from '../model/setting';
import type { Setting } from '../model/setting';
import type { Snapshot } from '../model/snapshot';
import { dropInPath } from '../model/systemd/unit';
import type { Rule } from './rule';

const IGNORES_ROOT_DIR = /^(pki|device-plugins|volumeplugins|(instance-)?config\.yaml|kubeadm-flags\.env)$/;
const DRAIN = `Drain the node (\`kubectl drain NODE --ignore-daemonsets\`), run \`systemctl stop kubelet\`, stop its pods (\`crictl rmp -fa\`), unmount what is left beneath ${KUBELET_ROOT}, and run the command again.`;

export const kubeletRootDir: Rule = {
  name: 'kubelet-root-dir',
  summary: `A moved root directory is still reachable at ${KUBELET_ROOT}, from boot.`,
  why: `CSI drivers and operators hard-code ${KUBELET_ROOT}, and kubeadm keeps its own files there whatever --root-dir says. A bind mount keeps one directory under both names, but only if it is made at every boot, before the kubelet starts.`,
  mending: `With --kubelet-root-dir, the data is copied with its owners, modes, links and extended attributes, and a mount unit that the kubelet requires binds the new place at ${KUBELET_ROOT}. Nothing is deleted. The move is refused while the kubelet runs, anything is mounted beneath, or a process holds a file there.`,
  options: ['kubeletRootDir'],
  check: (snapshot) =>
    [...plannedFaults(snapshot), snapshot.node && nodeFault(snapshot)].filter((fault) => fault !== undefined),
};

function plannedFaults({ configs, wanted, node }: Snapshot): Fault[] {
  return configs.flatMap((config) => {
    const flags = config.registrations.flatMap((each) => movedBy(flagOf(each.flags, 'root-dir')) ?? []);
    if (node || wanted.kubeletRootDir === undefined) return flags.map(bareFlag);
    const remedy = `Run \`kubeadm-patcher repair --kubelet-root-dir ${wanted.kubeletRootDir}\` on the node before kubeadm, or with --root on its image.`;
    return [
      {
        severity: 'warning',
        message: 'a kubeadm config cannot describe a bind mount',
        location: whereIs(config),
        remedy,
      },
    ];
  });
}

function movedBy(flag: Setting | undefined): Setting | undefined {
  return flag && cleanPath(flag.value) !== KUBELET_ROOT
    ? { ...flag, value: cleanPath(flag.value) }
    : undefined;
}

function bareFlag(flag: Setting): Fault {
  return {
    severity: 'warning',
    message: `--root-dir moves the kubelet's data, but CSI drivers will still look in ${KUBELET_ROOT}`,
    location: whereIs(flag),
    remedy: `Replace the flag with a bind mount: \`kubeadm-patcher repair --kubelet-root-dir ${flag.value}\`.`,
  };
}

function nodeFault({ host, node, wanted: { kubeletRootDir: wanted } }: Snapshot): Fault | undefined {
  const kubelet = node?.kubelet;
  const root = readKubeletRoot(host, kubelet);
  const flag = kubelet && movedBy(flagOf(kubelet.flags, 'root-dir'));
  if (wanted !== undefined) return requestedMove(host, root, wanted, kubelet, flag);

  const source = root.boundFrom ?? root.declared?.source;
  const loss = source === undefined ? undefined : lossAtReboot(host, root, source);
  if (loss) return loss;
  return flag && !isSamePlace(host, flag.value, source ?? root.path) ? bareFlag(flag) : undefined;
}

function lossAtReboot(
  host: Host,
  { declared, isOwnFilesystem }: KubeletRoot,
  source: string,
): Fault | undefined {
  const fault = (detail: string, remedy: string): Fault => ({
    severity: 'at-risk',
    message: `after a reboot, ${source} will not be mounted at ${KUBELET_ROOT}`,
    detail,
    remedy,
  });
  const repair = `Make it permanent with \`kubeadm-patcher repair --kubelet-root-dir ${source}\`.`;
  if (isOwnFilesystem) return undefined;
  if (!declared) return fault('No mount unit or fstab entry makes this bind mount.', repair);
  // A device, as opposed to a directory, may well be the one that holds the source.
  const isDirectory =
    declared.source.startsWith('/') && probe(host, declared.source).entry?.kind === 'directory';
  if (isDirectory && !isSamePlace(host, declared.source, source))
    return fault(`${declared.file} mounts ${declared.source} there.`, `Name ${source} in ${declared.file}.`);
  return declared.isAtBoot ? undefined : fault(`Nothing starts the mount in ${declared.file}.`, repair);
}

function requestedMove(
  host: Host,
  root: KubeletRoot,
  wanted: string,
  kubelet: Kubelet | undefined,
  flag: Setting | undefined,
): Fault | undefined {
  // By name, since a bind mount makes its source the same place as well.
  const isDefault = probe(host, wanted).resolved === root.path;
  if (isDefault && !root.boundFrom && !flag) return undefined;
  const other = [root.boundFrom, root.declared?.source, flag?.value].find(
    (place) => place !== undefined && (isDefault || !isSamePlace(host, place, wanted)),
  );
  if (other !== undefined || root.isOwnFilesystem) {
    throw refusal(
      `the kubelet's data is already on ${other ?? 'a filesystem of its own'}`,
      'Undo that first, or name that place.',
    );
  }
  if (root.declared?.isAtBoot) return undefined;
  // If it is bound already, only the units are missing.
  const copy = root.boundFrom ? [] : copyOf(host, root.path, wanted, flag !== undefined);
  const actions: Action[] = [
    ...copy,
    ...(root.declared
      ? []
      : [{ kind: 'create', path: `${UNITS_DIR}/${ROOT_MOUNT_UNIT}`, text: mountUnit(wanted) } as const]),
    {
      kind: 'create',
      path: dropInPath(KUBELET_UNIT, '70-root-dir.conf'),
      text: `${SIGNATURE}\n[Unit]\nRequiresMountsFor=${KUBELET_ROOT}\n`,
    },
    ...(flag && kubelet && !root.boundFrom ? kubelet.flags.remove('root-dir') : []),
    { kind: 'restart', unit: KUBELET_UNIT },
  ];
  return {
    severity: 'warning',
    message: `${wanted} is not mounted at ${KUBELET_ROOT} at boot`,
    isRequested: true,
    remedy: {
      does: `${root.boundFrom ? '' : "copies the kubelet's data there, and "}has the kubelet require ${ROOT_MOUNT_UNIT}`,
      actions,
    },
  };
}

function copyOf(host: Host, from: string, wanted: string, hasFlag: boolean): Action[] {
  const { resolved: to, entry, state, isWritable, isPersistent, reason = '' } = probe(host, wanted);
  if (isWithin(to, from) || isWithin(from, to))
    throw refusal(`${wanted} and ${KUBELET_ROOT} lie one inside the other`, 'Name a directory elsewhere.');
  if (entry && entry.kind !== 'directory') throw refusal(`${wanted} is not a directory`, 'Name a directory.');
  if (!isWritable || !isPersistent || state === 'dangling')
    throw refusal(reason, 'Name a writable directory on a disk.');
  const marker = bytesOf(host, `${to}/${COPY_MARKER}`)?.toString();
  // Where --root-dir points, the kubelet's data is already, and only what stayed behind is missing.
  const isKubelets = hasFlag || marker === 'part';
  const names = everyNameIn(host, to).filter((name) => name !== 'lost+found');
  if (names.length > 0 && marker === undefined && !isKubelets) {
    throw refusal(`${wanted} holds other data, such as ${names[0] ?? ''}`, 'Name an empty directory.');
  }
  const use = whyInUse(host, from) ?? (isKubelets ? whyInUse(host, to) : undefined);
  if (use !== undefined) throw refusal(use, DRAIN);
  if (!has(host, from))
    return [
      { kind: 'mkdir', path: from },
      { kind: 'mkdir', path: to },
    ];
  const shortfall = spaceShortfall(host, from, to);
  if (shortfall > 0)
    throw refusal(
      `${wanted} lacks ${Math.ceil(shortfall / 2 ** 20)} MiB of free space`,
      'Free some, or name another disk.',
    );
  const leftBehind = everyNameIn(host, from).filter(
    (name) => IGNORES_ROOT_DIR.test(name) || !names.includes(name),
  );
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
