import type { RuleFinding } from '../../finding';
import { runningRelease } from '../../node/releases';
import { judgedConfigs } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import type { Rule } from '../rule';
import { apiServerFindings } from './api-server';
import { componentApiFindings, kubeadmApiFindings } from './config-apis';
import { coverage } from './coverage';
import { patchReleaseFindings, pinnedTagFindings } from './etcd';
import { dependencyFindings } from './gate-dependencies';
import { kubeadmGateFindings } from './kubeadm-gates';
import { newBehaviourFindings } from './new-behaviour';
import { readingsOf } from './releases';
import { findingsIn } from './settings';
import { skewFindings } from './skew';
import { staticPodFindings } from './static-pods';
import { valueFindings } from './values';

export const removedSettings: Rule = {
  name: 'removed-settings',
  summary:
    'The release that runs, and the one to be installed, accept every flag, feature gate, admission plugin, API version and static pod in use.',
  why: 'A program exits at once on a flag or a feature gate that it no longer has, and on a value of the wrong form. kubeadm checks neither. The upgrade then times out halfway, or the new kubelet never starts. kubeadm also upgrades only one minor release at a time, and a kubelet may lag only three behind.',
  fix: 'A setting that has no effect, or is the default, is removed. One with an exact successor is renamed. Anything that would change behaviour is left to you, with what replaces it, and `upgrade` does not start kubeadm until it is gone. To look ahead before you install a release, give --kubernetes-version.',
  options: [],
  isAdvisory: true,
  check: (snapshot) => [
    ...stepFindings(snapshot),
    ...skewFindings(snapshot),
    ...readingsOf(snapshot).flatMap((reading) => [
      ...findingsIn(snapshot, reading),
      ...dependencyFindings(reading),
      ...valueFindings(reading),
      ...componentApiFindings(snapshot, reading),
      ...apiServerFindings(snapshot, reading),
      ...patchReleaseFindings(snapshot, reading),
    ]),
    ...staticPodFindings(snapshot),
    ...[...snapshot.configs, snapshot.cluster?.config ?? []]
      .flat()
      .flatMap((config) => kubeadmApiFindings(snapshot, config)),
    ...judgedConfigs(snapshot).flatMap((config) => [
      ...kubeadmGateFindings(snapshot, config),
      ...pinnedTagFindings(snapshot, config),
    ]),
    ...newBehaviourFindings(snapshot),
  ],
  coverage,
};

function stepFindings(snapshot: Snapshot): RuleFinding[] {
  const { node, version } = snapshot;
  const running = runningRelease(snapshot);
  const isInstalled = version?.source === 'kubeadm';
  if (
    !node ||
    !version ||
    running === undefined ||
    !(isInstalled || version.source === '--kubernetes-version')
  )
    return [];
  if (version.minor === running || version.minor === running + 1) return [];
  const isBack = version.minor < running;
  return [
    {
      severity: isInstalled ? 'at-risk' : 'warning',
      message: `${isInstalled ? `the installed kubeadm, ${version.text},` : version.text} ${isBack ? 'goes back' : 'skips a minor release'} from this node's 1.${running}`,
      remedy: isBack
        ? `Kubernetes supports no downgrade. Use kubeadm 1.${running} or 1.${running + 1}.`
        : `Upgrade one minor release at a time, starting with kubeadm 1.${running + 1}.`,
    },
  ];
}
