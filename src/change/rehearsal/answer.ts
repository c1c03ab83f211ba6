// What a program's run says about its configuration.
import { complaintIn } from '../../host/fatal-line';
import type { Container } from '../../host/containers/runtime';
import { SECONDS_TO_ANSWER } from '../../host/containers/throwaway';
import type { Ending } from '../../host/containers/throwaway';
import { API_SERVER, CONTROLLER_MANAGER, ETCD, SCHEDULER } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';

export type Answer =
  | { kind: 'accepted' }
  | { kind: 'refused'; complaint: string }
  | { kind: 'not-rehearsed'; cause: string; isImageMissing?: boolean };

/** Printed once the flags and files have been read. A failed dial proves nothing: the programs dial before that. */
const STARTED: Record<ControlPlaneName, RegExp> = {
  [API_SERVER]: /Using reconciler|error creating storage factory/,
  [CONTROLLER_MANAGER]: /Serving securely on|ttempting to acquire leader lease/,
  [SCHEDULER]: /Serving securely on|Starting Kubernetes Scheduler/,
  // A member that has others gets no further than asking them.
  [ETCD]: /serving client traffic|cannot fetch cluster info from peer urls|sent Msg(Pre)?Vote request/,
};

// No network, a socket that is covered, fewer rights or less memory than the pod has.
const CONTAINERS_FAULT =
  /cannot assign requested address|no default routes|unable to find suitable network address|network is unreachable|no route to host|connection refused|no such host|failed to resolve|\bdial (tcp|udp|unix)\b|i\/o timeout|deadline exceeded|wait for apiserver|address family not supported|read-only file system|permission denied|operation not permitted|no space left|cannot allocate memory|out of memory|too many open files|^fatal error: /i;
// etcd checks these only at its first start, which its empty data directory makes of every rehearsal.
const FIRST_START =
  /missing from --initial-|--initial-cluster must include|(in the|setting up) initial cluster|initial cluster .*duplicate url/;
const NO_IMAGE = /^(ctr: image .* not found|podman: .*image not known)/;
// A shell or a runtime adds this to the number of a signal.
const KILLED = 128;

export function hasStarted(name: ControlPlaneName): (line: string) => boolean {
  return (line) => STARTED[name].test(line);
}

export function notRehearsed(cause: string): Answer {
  return { kind: 'not-rehearsed', cause };
}

export const IMAGE_IS_MISSING: Answer = {
  kind: 'not-rehearsed',
  cause: 'not on this node',
  isImageMissing: true,
};

/** `keys` are never shown. */
export function answerFrom(ending: Ending, { env, mounts }: Container, keys: readonly string[]): Answer {
  if (ending.kind === 'not-run')
    return NO_IMAGE.test(ending.cause) ? IMAGE_IS_MISSING : notRehearsed(ending.cause);
  if (ending.kind !== 'exit')
    return ending.kind === 'enough'
      ? { kind: 'accepted' }
      : notRehearsed(`no answer within ${SECONDS_TO_ANSWER} s`);

  const { status, lines } = ending;
  // 255 is klog's own.
  if (status === null || (status > KILLED && status < 255)) return notRehearsed('it was killed');
  const hidden = [...env.map(([, value]) => value), ...keys];
  const complaint = status === 0 ? undefined : complaintIn(lines, hidden);
  if (complaint === undefined) return notRehearsed(`it exited with ${status}, and gave no reason`);
  const lacksEmptied =
    complaint.includes('no such file') &&
    mounts.some((mount) => 'empty' in mount && complaint.includes(mount.target));
  return lacksEmptied || CONTAINERS_FAULT.test(complaint) || FIRST_START.test(complaint)
    ? notRehearsed(`it needs more than a rehearsal has: ${complaint.replace(/\s+/g, ' ')}`)
    : { kind: 'refused', complaint };
}
