import { actionsOf } from '../../finding';
import type { Fault } from '../../finding';
import { cleanPath, probe } from '../../model/host-view';
import { DEFAULT_FLEX_VOLUME_DIR } from '../../model/paths';
import { whereIs } from '../../model/setting';
import type { Snapshot } from '../../model/snapshot';
import { movedHostPaths, staleDirectory } from '../add-ons';
import type { Rule } from '../rule';
import { blankNode } from './blank-node';
import { controllerManagerFaults } from './controller-manager';
import { kubeletFaults } from './kubelet';
import { CANDIDATES, surveyOf, works } from './survey';
import type { Survey } from './survey';

export const flexVolumeDir: Rule = {
  name: 'flex-volume-dir',
  summary:
    "The controller manager's flag (or its default) lies in a mount whose hostPath works, the kubelet's directory works, and the kubeadm config and ConfigMaps would regenerate both.",
  why: `kubeadm gives the controller manager a hostPath at ${DEFAULT_FLEX_VOLUME_DIR}. Where that cannot be created the pod never starts, and \`kubeadm init\` times out without naming the cause. A fix made only on disk is undone by the next upgrade.`,
  mending: `A broken or missing setting adopts a working one: the stored kubeadm config's, else the given one's, else the kubelet's, else the manifest's. Failing that, it takes the first of ${CANDIDATES.join(', ')} that is writable, persistent and executable. Flag, mountPath and hostPath are rewritten together. What works is left alone.`,
  options: ['flexVolumeDir'],
  check: (snapshot) => {
    const survey = surveyOf(snapshot);
    const faults = [
      ...controllerManagerFaults(snapshot, survey),
      ...kubeletFaults(snapshot, survey),
      ...blankNode(snapshot, survey),
    ];
    // While directories are about to move, remarks on the old ones would be noise.
    const isSettled = faults.every((fault) => actionsOf(fault).length === 0);
    return [...faults, ...addOnFaults(snapshot, survey), ...(isSettled ? remarks(snapshot, survey) : [])];
  },
};

function addOnFaults({ host, wanted, workloads }: Snapshot, { kubeletDirectories, choice }: Survey): Fault[] {
  const working = kubeletDirectories.find((directory) => works(host, directory));
  const to = wanted.flexVolumeDir ?? working ?? choice;
  if (to === undefined || workloads.length === 0) return [];
  // Unless a kubelet or the operator says otherwise, Rook may well be right about its own cluster.
  const isKnown = kubeletDirectories.length > 0 || wanted.flexVolumeDir !== undefined;
  return [
    ...movedHostPaths(workloads, [DEFAULT_FLEX_VOLUME_DIR, ...kubeletDirectories], to),
    ...workloads.flatMap((workload) =>
      workload.rookDirectories
        .filter(({ value }) => cleanPath(value) !== to && (isKnown || !works(host, value)))
        .map((setting) => staleDirectory(workload, setting, to)),
    ),
  ];
}

/** What works is left alone, though it may not do what its owner expects. */
function remarks({ host }: Snapshot, { inUse }: Survey): Fault[] {
  const working = inUse.filter(({ value }) => works(host, value));
  const resolved = (directory: string): string => probe(host, directory).resolved;
  const distinct = working.filter(
    (use, index) => working.findIndex(({ value }) => resolved(value) === resolved(use.value)) === index,
  );
  const remedy = 'If you use FlexVolume drivers, name one directory for them with `--flex-volume-dir`.';
  const [first, second] = distinct;
  const faults: Fault[] = distinct.flatMap((use) => {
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
  if (!first || !second) return faults;
  const message = `${first.user} uses ${first.value}, but ${second.user} uses ${second.value}`;
  return [...faults, { severity: 'warning', message, location: whereIs(second) ?? whereIs(first), remedy }];
}
