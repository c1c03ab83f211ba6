import { join } from 'node:path';
import { containerRuns } from '../../host/health';
import type { ContainerRun } from '../../host/health';
import { effective, POD_LOGS_DIR } from '../kubelet';
import type { Kubelet } from '../kubelet';
import { healthOf } from './health';
import type { Pod } from './pod';

/** Each start of its container, oldest first. `root` is where the running machine's files are seen. */
export function runsOf(pod: Pod, kubelet: Kubelet | undefined, root = '/'): ContainerRun[] {
  const logsDir = (kubelet && effective(kubelet, POD_LOGS_DIR)?.value) ?? '/var/log/pods';
  return containerRuns(join(root, logsDir), pod.id, healthOf(pod).container);
}
