import { KUBERNETES_DIR } from '../../kubeadm/paths';
import { componentsOf, isFullyKnown } from '../../node/snapshot';
import type { Rule } from '../rule';
import { hasCredentials } from './credentials';
import { kubeletFindings } from './kubelet';
import { findingsOf } from './pods';

export const flagPaths: Rule = {
  name: 'flag-paths',
  summary:
    'Every file, directory or socket that a control-plane flag names is inside a mount, and exists where it has to. So do those of the kubelet.',
  why: 'A flag names a path in the container, not on the host. If no volume brings it there, the component exits at once, and a log is lost with its container. The same holds for the paths in a kubeconfig, or in an admission, authorization, encryption, egress or scheduler config.',
  fix: `The missing volume is added at the same path, read-only unless it is written. It is the file's directory, because a mounted file goes stale when it is replaced; in a broad directory such as ${KUBERNETES_DIR} it is the file alone. etcd's data is never moved or guessed.`,
  options: [],
  isAdvisory: true,
  check: (snapshot) => [
    ...componentsOf(snapshot)
      .filter((component) => isFullyKnown(snapshot, component))
      .flatMap((component) => findingsOf(snapshot, component)),
    ...kubeletFindings(snapshot),
  ],
  coverage: (snapshot) => ({
    notChecked:
      snapshot.pods.some(({ isControlPlane }) => isControlPlane) && !hasCredentials(snapshot)
        ? ["kubeadm's certificates (the node has none)"]
        : [],
  }),
};
