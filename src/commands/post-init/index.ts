import { PatcherError } from '../../errors';
import { openHost } from '../../host/open';
import { hasSystemd } from '../../host/services';
import { kubeadmOutputOf } from '../../node/read-node';
import { runningKubeadm } from '../../node/running-kubeadm';
import { checkAgainstHook } from '../hook/flags';
import { repairAfterKubeadm } from '../repair';
import type { RepairOptions } from '../repair/once';
import type { Report } from '../report';
import { combine, reportOf } from '../reporting';
import { afterwards } from './afterwards';
import { POST_INIT } from './options';
import type { PostInitOptions, PostInitReport } from './options';
import { resumeInit } from './resume';
import { wrap } from './wrap';

export type { PostInitOptions, PostInitReport };

const MOST_ROUNDS = 10;

/** Fixes the node while kubeadm runs, or after it has ended. */
export async function postInit(options: PostInitOptions = {}): Promise<PostInitReport> {
  const { command = [], resume, root } = options;
  if (root !== undefined && (resume || command.length > 0)) {
    throw new PatcherError(
      'usage',
      'kubeadm cannot be run under --root',
      'Run the command on the node itself.',
    );
  }
  checkAgainstHook(options);
  const unattended = withRestarts(options);
  if (resume) return resumeInit(unattended, command);
  return command.length > 0
    ? wrap(unattended, command)
    : afterwards(unattended, await repairAfterKubeadm(unattended, POST_INIT));
}

/** What the systemd units run. A path unit is blind while its service runs, so this looks again before it ends. */
export async function runHook(options: PostInitOptions): Promise<Report> {
  let report = reportOf({});
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const seen = kubeadmOutputOf(openHost(options));
    report = combine(
      report,
      await repairAfterKubeadm(withRestarts(options), { ...POST_INIT, command: 'hook' }, Infinity),
    );
    if (!runningKubeadm() && kubeadmOutputOf(openHost(options)) === seen) break;
  }
  return report;
}

function withRestarts(options: PostInitOptions): PostInitOptions & RepairOptions {
  return { ...options, restart: options.root === undefined && hasSystemd() };
}
