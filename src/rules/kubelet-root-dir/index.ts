import type { RuleFinding } from '../../finding';
import { whereIs } from '../../formats/located';
import type { Located } from '../../formats/located';
import { cleanPath, isWithin } from '../../host/files';
import type { Host } from '../../host/host';
import { has, probe } from '../../host/view';
import { KUBELET_ROOT } from '../../kubeadm/paths';
import { flagOf } from '../../node/component';
import type { Component } from '../../node/component';
import { registrationsIn } from '../../node/config';
import { firstConflict, isSamePlace, readKubeletRoot } from '../../node/kubelet-root';
import type { KubeletRoot } from '../../node/kubelet-root';
import type { Snapshot } from '../../node/snapshot';
import { noFlag } from '../../settings/desired';
import { write } from '../../settings/write';
import type { Rule } from '../rule';
import { requestedMove } from './move';

const KUBEADM_FILES = ['config.yaml', 'kubeadm-flags.env'];

export const kubeletRootDir: Rule = {
  name: 'kubelet-root-dir',
  summary: `A moved root directory is still reachable at ${KUBELET_ROOT}, from boot.`,
  why: `CSI drivers and operators hard-code ${KUBELET_ROOT}, and kubeadm keeps its own files there whatever --root-dir says. A bind mount keeps one directory under both names, but only if it is made at every boot, before the kubelet starts.`,
  fix: `With --kubelet-root-dir, the data is copied with its owners, modes, links and extended attributes, and a mount unit that the kubelet requires binds the new place at ${KUBELET_ROOT}. Nothing is deleted. The move is refused while the kubelet runs, anything is mounted beneath, or a process holds a file there.`,
  options: ['kubeletRootDir'],
  check: (snapshot) =>
    [...generatedFindings(snapshot), snapshot.node && nodeFinding(snapshot)].filter(
      (finding) => finding !== undefined,
    ),
};

function generatedFindings({ configs, desired, node }: Snapshot): RuleFinding[] {
  return configs.flatMap((config) => {
    if (node || desired.kubeletRootDir === undefined)
      return registrationsIn([config]).flatMap(
        (kubelet) => generatedFlag(kubelet, desired.kubeletRootDir) ?? [],
      );
    const remedy = `Run \`kubeadm-patcher repair --kubelet-root-dir ${desired.kubeletRootDir}\` on the node before kubeadm, or with --root on its image.`;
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

function generatedFlag(kubelet: Component, desired: string | undefined): RuleFinding | undefined {
  const flag = movedBy(flagOf(kubelet, 'root-dir'));
  if (!flag || flag.value !== desired) return flag && bareFlag(flag);
  const remedy = {
    does: 'removes the flag in favour of the bind mount',
    actions: write(kubelet, [noFlag('root-dir')]),
  };
  return { ...bareFlag(flag), isRequested: true, remedy };
}

function movedBy(flag: Located | undefined): Located | undefined {
  return flag && cleanPath(flag.value) !== KUBELET_ROOT
    ? { ...flag, value: cleanPath(flag.value) }
    : undefined;
}

function bareFlag(flag: Located): RuleFinding {
  return {
    severity: 'warning',
    message: `--root-dir moves the kubelet's data, but CSI drivers will still look in ${KUBELET_ROOT}`,
    location: whereIs(flag),
    remedy: `Replace the flag with a bind mount: \`kubeadm-patcher repair --kubelet-root-dir ${flag.value}\`.`,
  };
}

function nodeFinding(snapshot: Snapshot): RuleFinding | undefined {
  const { host, node } = snapshot;
  const desired = snapshot.desired.kubeletRootDir;
  const kubelet = node?.kubelet;
  const root = readKubeletRoot(host, kubelet);
  const flag = kubelet && movedBy(flagOf(kubelet, 'root-dir'));
  if (desired !== undefined) return requestedMove(snapshot, root, desired, kubelet, flag);

  const source = root.boundFrom ?? root.declared?.source;
  const loss = source === undefined ? undefined : lossAtReboot(host, root, source);
  if (loss) return loss;
  if (root.isLink && flag && !root.declared && isSamePlace(host, flag.value, root.path))
    return {
      ...bareFlag(flag),
      message: `${KUBELET_ROOT} is only a link to ${root.path}, which a CSI driver's container cannot follow`,
    };
  return flag && !isSamePlace(host, flag.value, source ?? root.path) ? bareFlag(flag) : undefined;
}

function lossAtReboot(
  host: Host,
  { path, boundFrom, declared, isOwnFilesystem }: KubeletRoot,
  source: string,
): RuleFinding | undefined {
  const finding = (detail: string, remedy: string): RuleFinding => ({
    severity: 'at-risk',
    message: `after a reboot, ${source} will not be mounted at ${KUBELET_ROOT}`,
    detail,
    remedy,
  });
  const repair = `Make it permanent with \`kubeadm-patcher repair --kubelet-root-dir ${source}\`.`;
  if (isOwnFilesystem) return undefined;
  if (!declared) return finding('No mount unit or fstab entry makes this bind mount.', repair);
  // A device, as opposed to a directory, may well be the one that holds the source.
  const isDirectory =
    declared.source.startsWith('/') && probe(host, declared.source).entry?.kind === 'directory';
  if (isDirectory && !isSamePlace(host, declared.source, source))
    return finding(
      `${declared.file} mounts ${declared.source} there.`,
      `Name ${source} in ${declared.file}.`,
    );
  if (!declared.isAtBoot) return finding(`Nothing starts the mount in ${declared.file}.`, repair);
  return boundFrom === undefined ? sourceFinding(host, path, declared) : undefined;
}

/** For a mount that is yet to be made. */
function sourceFinding(
  host: Host,
  root: string,
  { source, file }: { source: string; file: string },
): RuleFinding | undefined {
  if (!source.startsWith('/') || isWithin(source, '/dev')) return undefined;
  if (!has(host, source)) {
    const message = `${source} is to be mounted at ${KUBELET_ROOT}, but does not exist`;
    return { severity: 'at-risk', message, location: { file }, remedy: 'Mount its disk, or restore it.' };
  }
  const stale = firstConflict(host, root, source, KUBEADM_FILES);
  if (stale === undefined) return undefined;
  return {
    severity: 'at-risk',
    message: `once ${source} is mounted at ${KUBELET_ROOT}, the kubelet will read another ${stale}`,
    location: { file: `${source}/${stale}` },
    remedy: `If ${root}/${stale} is the right one, copy it there.`,
  };
}
