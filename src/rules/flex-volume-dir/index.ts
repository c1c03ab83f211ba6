import { uniqBy } from 'es-toolkit';
import { actionsOf } from '../../finding';
import type { RuleFinding } from '../../finding';
import { whereIs } from '../../formats/located';
import { cleanPath } from '../../host/files';
import { probe } from '../../host/view';
import { DEFAULT_FLEX_VOLUME_DIR, ROOK_VARIABLE } from '../../kubeadm/flex-volume';
import { flexVolumeUseIn, flexVolumeUseOf } from '../../node/flex-volume-use';
import type { Snapshot } from '../../node/snapshot';
import { hasMoved, movedHostPaths, staleDirectory } from '../add-ons';
import type { Rule } from '../rule';
import { blankNode } from './blank-node';
import { CANDIDATES, chooseDirectory, kubeletDirectory, works } from './choice';
import type { Choice } from './choice';
import { controllerManagerFindings } from './controller-manager';
import { kubeletFindings } from './kubelet';

export const flexVolumeDir: Rule = {
  name: 'flex-volume-dir',
  summary:
    "The controller manager's flag (or its default) lies in a mount whose hostPath works, the kubelet's directory works, and the kubeadm config and ConfigMaps would regenerate both.",
  why: `kubeadm gives the controller manager a hostPath at ${DEFAULT_FLEX_VOLUME_DIR}. Where that cannot be created the pod never starts, and \`kubeadm init\` times out without naming the cause. A fix made only on disk is undone by the next upgrade.`,
  fix: `If a working directory is already configured, it is reused. We look in the kubeadm-config ConfigMap, then --config, the kubelet and the manifest. Failing that, we take the first of ${CANDIDATES.join(', ')} that is writable, persistent and executable. Flag, mountPath and hostPath are rewritten together. What works is left alone.`,
  options: ['flexVolumeDir'],
  check: (snapshot) => {
    const choice = chooseDirectory(snapshot);
    const findings = [
      ...controllerManagerFindings(snapshot, choice),
      ...kubeletFindings(snapshot, choice),
      ...blankNode(snapshot, choice),
    ];
    // While directories are about to move, findings about the old ones would be noise.
    const isSettled = findings.every((finding) => actionsOf(finding).length === 0);
    return [
      ...findings,
      ...addOnFindings(snapshot, choice),
      ...(isSettled ? minorFindings(snapshot, choice) : []),
    ];
  },
  judgesMount: (mount, component) => flexVolumeUseOf(component)?.volumes.includes(mount) ?? false,
  needsWorkloads: (snapshot) =>
    hasMoved(snapshot.host, DEFAULT_FLEX_VOLUME_DIR, [
      snapshot.desired.flexVolumeDir,
      snapshot.node?.kubelet && kubeletDirectory(snapshot.node.kubelet),
    ]),
  settings: (snapshot) => ({
    "the controller manager's FlexVolume directory": flexVolumeUseIn(snapshot.pods)?.directory,
    "the kubelet's FlexVolume directory": snapshot.node?.kubelet && kubeletDirectory(snapshot.node.kubelet),
  }),
};

function addOnFindings(
  { host, desired, workloads }: Snapshot,
  { kubeletDirectories, directory: chosen }: Choice,
): RuleFinding[] {
  const working = kubeletDirectories.find((directory) => works(host, directory));
  const to = desired.flexVolumeDir ?? working ?? chosen;
  if (to === undefined || workloads.length === 0) return [];
  // Unless a kubelet or the operator says otherwise, Rook may well be right about its own cluster.
  const isKnown = kubeletDirectories.length > 0 || desired.flexVolumeDir !== undefined;
  return [
    ...movedHostPaths(workloads, [DEFAULT_FLEX_VOLUME_DIR, ...kubeletDirectories], to),
    ...workloads.flatMap((workload) =>
      workload.pathVariables
        .filter(
          ({ name, value }) =>
            name === ROOK_VARIABLE && cleanPath(value) !== to && (isKnown || !works(host, value)),
        )
        .map((setting) => staleDirectory(workload, setting, to)),
    ),
  ];
}

/** What works is left alone, though it may not do what its owner expects. */
function minorFindings({ host }: Snapshot, { inUse }: Choice): RuleFinding[] {
  const working = inUse.filter(({ value }) => works(host, value));
  const distinct = uniqBy(working, ({ value }) => probe(host, value).resolved);
  const remedy = 'If you use FlexVolume drivers, name one directory for them with `--flex-volume-dir`.';
  const [first, second] = distinct;
  const findings: RuleFinding[] = distinct.flatMap((use) => {
    const { isWritable, isExecutable, reason } = probe(host, use.value);
    const drawback = !isWritable
      ? 'cannot be installed'
      : !isExecutable
        ? 'cannot run'
        : 'will not outlive a reboot';
    const message = `FlexVolume drivers ${drawback} in ${use.value}`;
    return reason === undefined
      ? []
      : [{ severity: 'warning', message, detail: `${reason}.`, location: whereIs(use), remedy }];
  });
  if (!first || !second) return findings;
  const message = `${first.user} uses ${first.value}, but ${second.user} uses ${second.value}`;
  return [...findings, { severity: 'warning', message, location: whereIs(second) ?? whereIs(first), remedy }];
}
