import { PatcherError, unlessFailed } from '../../errors';
import type { RuleFinding } from '../../finding';
import { whereIs } from '../../formats/located';
import { has, probe } from '../../host/view';
import { DEFAULT_CNI_BIN_DIR, DEFAULT_CNI_CONF_DIR } from '../../kubeadm/paths';
import { LAST_WITH_CNI_FLAGS } from '../../kubeadm/version';
import { registrationsIn } from '../../node/config';
import { wantsCni } from '../../node/desired';
import type { Snapshot } from '../../node/snapshot';
import { kubeletLoader, usesCniFlags } from '../../settings/cni/loader';
import type { CniLoader } from '../../settings/cni/loader';
import { cniLoadersOf, imageCniLoaders } from '../../settings/cni/runtime';
import { hasMoved, movedHostPaths } from '../add-ons';
import type { Rule } from '../rule';
import { binDirFinding } from './bin-dirs';
import { confDirFinding } from './conf-dir';
import {
  BIN_CANDIDATES,
  binDirFor,
  checkDesiredDirectories,
  confDirFor,
  whyUnusableBinDir,
  restartLoader,
} from './directories';
import { misusedPluginDir } from './kubelet-flags';
import { minorFindings } from './minor-findings';

export const cniDirs: Rule = {
  name: 'cni-dirs',
  summary: 'The runtime, an old kubelet and the installers name the same usable CNI directories.',
  why: 'Installers copy their plugins into the binary directory, and the runtime runs them from it, so it must be writable and executable. The configuration directory is a separate setting. If either is wrong, no pod gets an address.',
  fix: `The setting is edited where it takes effect: in containerd's config or the import that wins, in CRI-O's config, drop-in, variable or flag, or in the kubelet's flags before 1.24. An unusable binary directory moves to the first of ${BIN_CANDIDATES.join(', ')} that works. Plugins and configs are copied first, and the move is refused if a network that loads now would stop loading.`,
  options: ['cniBinDir', 'cniConfDir', 'cniConfTemplate'],
  check: (snapshot) => {
    checkDesiredDirectories(snapshot);
    const split = misusedPluginDir(snapshot);
    if (split.length > 0) return split;
    const loaders = [...cniLoadersOf(snapshot), ...generatedLoaders(snapshot)];
    if (snapshot.node && loaders.length === 0 && wantsCni(snapshot.desired)) {
      const message =
        'the CNI directories cannot be set: neither containerd, CRI-O nor a kubelet before 1.24 was found';
      throw new PatcherError('unusable-value', message, 'Install the container runtime first.');
    }
    const findings = loaders.flatMap((loader) =>
      [
        rivalFinding(loader) ?? binDirFinding(snapshot, loader),
        confDirFinding(snapshot, loader),
        templateFinding(snapshot, loader),
      ].filter((finding) => finding !== undefined),
    );
    return [
      ...findings,
      ...(findings.length > 0 ? [] : minorFindings(snapshot, loaders)),
      ...addOnFindings(snapshot, loaders),
    ];
  },
  needsWorkloads: (snapshot) => {
    const { host, desired } = snapshot;
    const binDirs = cniLoadersOf(snapshot).flatMap((loader) => loader.binDirs.map(({ value }) => value));
    const confDirs = cniLoadersOf(snapshot).map(({ confDir }) => confDir.value);
    return (
      hasMoved(host, DEFAULT_CNI_BIN_DIR, [desired.cniBinDir, ...binDirs]) ||
      hasMoved(host, DEFAULT_CNI_CONF_DIR, [desired.cniConfDir, ...confDirs])
    );
  },
  settings: (snapshot) => {
    const loader = unlessFailed(() => cniLoadersOf(snapshot))?.[0];
    return {
      'CNI plugins': loader?.binDirs.map(({ value }) => value).join(', '),
      'CNI networks': loader?.confDir.value,
    };
  },
};

/** A kubeadm config names these directories only for a kubelet that still takes the flags. */
function generatedLoaders({ configs, desired }: Snapshot): CniLoader[] {
  return registrationsIn(configs.filter(({ releases }) => releases.last <= LAST_WITH_CNI_FLAGS))
    .filter((kubelet) => wantsCni(desired) || usesCniFlags(kubelet))
    .map(kubeletLoader);
}

function rivalFinding({ rival }: CniLoader): RuleFinding | undefined {
  return (
    rival && {
      severity: 'error',
      message: 'containerd rejects a config that has both bin_dir and bin_dirs',
      location: whereIs(rival),
      remedy:
        'Keep one. From containerd 2.1, put every directory in bin_dirs. Before that, only bin_dir is read.',
    }
  );
}

function templateFinding(
  { host, node, desired: { cniConfTemplate: desired } }: Snapshot,
  loader: CniLoader,
): RuleFinding | undefined {
  const { template } = loader;
  if (!template) return undefined;
  const location = whereIs(template);
  if (desired !== undefined && desired !== template.value) {
    const does = desired ? `sets it to ${desired}` : 'clears it';
    const remedy = { does, actions: [...template.set(desired), ...restartLoader(loader)] };
    return {
      severity: 'warning',
      message: `${loader.name}'s conf_template is not the desired one`,
      location,
      isRequested: true,
      remedy,
    };
  }
  if (!node || template.value === '' || has(host, template.value)) return undefined;
  const remedy = "Provide the file, or clear the setting with `--cni-conf-template ''`.";
  return {
    severity: 'warning',
    message: `${loader.name}'s conf_template, ${template.value}, does not exist`,
    location,
    remedy,
  };
}

function addOnFindings(snapshot: Snapshot, own: readonly CniLoader[]): RuleFinding[] {
  const { host, desired, workloads } = snapshot;
  if (workloads.length === 0) return [];
  const loaders = own.length > 0 || snapshot.node ? own : imageCniLoaders(host);
  const named = loaders.flatMap(({ binDirs }) => binDirs.map(({ value }) => value));
  const usable = named.filter(
    (directory) => !whyUnusableBinDir(host, directory) && probe(host, directory).isWritable,
  );
  const binDir =
    desired.cniBinDir ??
    usable.find((each) => each === DEFAULT_CNI_BIN_DIR) ??
    usable[0] ??
    binDirFor(snapshot);
  const configured = loaders.map(({ confDir }) => confDir.value);
  const confDir =
    desired.cniConfDir ??
    configured.find((each) => probe(host, each).state !== 'blocked') ??
    confDirFor(snapshot);
  const abandoned = named.filter(
    (directory) => desired.cniBinDir !== undefined || !usable.includes(directory),
  );
  return [
    ...(binDir === undefined ? [] : movedHostPaths(workloads, [DEFAULT_CNI_BIN_DIR, ...abandoned], binDir)),
    ...(confDir === undefined
      ? []
      : movedHostPaths(workloads, [DEFAULT_CNI_CONF_DIR, ...configured], confDir)),
  ];
}
