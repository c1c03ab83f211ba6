// Fields of a ClusterConfiguration that no restart proves. Their harm comes with the next join or upgrade.
import { textAt, valueAt } from '../../data';
import { tagOf } from '../../host/containers/image';
import { API_SERVER, CONTROLLER_MANAGER, ETCD } from '../../kubeadm/components';
import { hasLocalEtcd } from '../../kubeadm/generate';
import type { Section } from '../../kubeadm/api';
import { imageOf } from '../../node/component';
import { containerAmong } from '../../node/pods/pod';
import { configIn } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import type { Outage } from './refusal';

const ADDRESSES = [
  {
    component: API_SERVER,
    path: ['controlPlaneEndpoint'],
    consequence: 'The certificates and kubeconfigs have the old endpoint, and a node that joins would not.',
  },
  {
    component: CONTROLLER_MANAGER,
    path: ['networking', 'podSubnet'],
    consequence:
      'The nodes have their ranges from the old subnet, and a node that joins would get none from it.',
  },
] as const;

export function storedFieldOutages(before: Snapshot, after: Snapshot): Outage[] {
  const [old, fresh] = [configIn(before)?.inputs.cluster, configIn(after)?.inputs.cluster];
  if (!old || !fresh) return [];
  return [
    ...(before.cluster?.config?.inputs ? movedAddresses(old, fresh) : []),
    ...etcdOutages(old, fresh, after),
    ...withoutRoot(old, fresh),
  ];
}

/** `kubeadm init` often had these as flags, so a file may well lack them. A second address family is no move. */
function movedAddresses(before: Section, after: Section): Outage[] {
  return ADDRESSES.flatMap(({ component, path, consequence }): Outage[] => {
    const [old, fresh = ''] = [before, after].map(({ field }) => textAt(field.value, ...path));
    if (!old || `${fresh},`.startsWith(`${old},`)) return [];
    return [{ component, setting: path.join('.'), consequence, steps: `Keep it at ${old}.` }];
  });
}

function etcdOutages(before: Section, after: Section, { pods }: Snapshot): Outage[] {
  if (hasLocalEtcd(before) !== hasLocalEtcd(after)) {
    const consequence = hasLocalEtcd(after)
      ? 'kubeadm would start an etcd of its own, without the data.'
      : 'kubeadm would no longer upgrade its etcd, and a control plane that joins would get no member.';
    return [{ component: ETCD, setting: 'etcd.external', consequence, steps: 'Move the data first.' }];
  }
  const [old, tag] = [before, after].map(({ field }) => textAt(field.value, 'etcd', 'local', 'imageTag'));
  const etcd = containerAmong(pods, ETCD);
  const running = etcd && tagOf(imageOf(etcd));
  if (!tag || tag === old || !running) return [];
  const [wanted = '', present = ''] = [tag, running].map((each) => /\d+(\.\d+)+/.exec(each)?.[0]);
  if (!wanted || wanted.localeCompare(present, 'en', { numeric: true }) >= 0) return [];
  const consequence = `The next upgrade or join would take etcd back from ${running} to ${tag}.`;
  return [{ component: ETCD, setting: 'etcd.local.imageTag', consequence, steps: 'Leave it out.' }];
}

function withoutRoot(before: Section, after: Section): Outage[] {
  const path = ['featureGates', 'RootlessControlPlane'];
  const [wasOn, isOn] = [before, after].map(({ field }) => valueAt(field.value, path) === true);
  if (wasOn || !isOn) return [];
  const consequence =
    'The next upgrade would run the pods as other users, which may not be able to read their files.';
  return [{ component: API_SERVER, setting: path.join('.'), consequence, steps: 'Leave it out.' }];
}
