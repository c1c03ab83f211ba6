// What was rehearsed and what was not, for the report's last line.
import { groups } from 'd3-array';
import { tagOf } from '../../host/containers/image';
import { ETCD } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import type { Coverage } from '../../rules/rule';
import { inWords } from '../../words';
import type { Answer } from './answer';

const DEFAULT_REPOSITORY = 'registry.k8s.io';

export interface Rehearsed {
  name: ControlPlaneName;
  image: string;
  answer: Answer;
}

export function coverageFrom(all: readonly Rehearsed[]): Omit<Coverage, 'notRelevant'> {
  const causeOf = ({ answer }: Rehearsed): string | undefined => {
    if (answer.kind !== 'not-rehearsed') return undefined;
    return answer.isImageMissing
      ? `${answer.cause}; \`${pullCommand(all)}\` fetches the images`
      : answer.cause;
  };
  const lines = groups(all, causeOf).map(([cause, same]) => ({
    cause,
    subject: `a rehearsal of ${inWords(
      groups(same, ({ image }) => tagOf(image)).map(
        ([tag, release]) => `${[...new Set(release.map(({ name }) => name))].join('/')} ${tag}`,
      ),
    )}`,
  }));
  return {
    checked: lines.flatMap(({ cause, subject }) => (cause === undefined ? [subject] : [])),
    notChecked: lines.flatMap(({ cause, subject }) => (cause === undefined ? [] : [`${subject} (${cause})`])),
  };
}

/** For the release that came last. */
function pullCommand(all: readonly Rehearsed[]): string {
  const image = all.findLast(({ name }) => name !== ETCD)?.image;
  const repository = image?.replace(/\/[^/]*$/, '') ?? DEFAULT_REPOSITORY;
  // kubeadm takes no version without a patch release.
  const version = (name: string): string => tagOf(name).replace(/^v(\d+\.\d+)$/, 'stable-$1');
  return [
    'kubeadm config images pull',
    ...(image === undefined ? [] : [`--kubernetes-version ${version(image)}`]),
    ...(repository === DEFAULT_REPOSITORY ? [] : [`--image-repository ${repository}`]),
  ].join(' ');
}
