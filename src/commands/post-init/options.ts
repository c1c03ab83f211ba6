import type { PreflightOptions, WaitOptions } from '../../change/options';
import type { Rehearsals } from '../../change/rehearsal';
import type { Source } from '../../formats/document';
import type { AdoptedSetting } from '../adopt/options';
import type { RepairContext } from '../repair/once';
import type { Report, ReportedFinding } from '../report';

export const POST_INIT: RepairContext = { command: 'post-init', scope: 'unattended' };

export interface PostInitOptions extends PreflightOptions, WaitOptions {
  /** A kubeadm command line to run; or, with `resume`, the one that failed. */
  command?: readonly string[] | undefined;
  /** Finish a failed `kubeadm init`. */
  resume?: boolean | undefined;
  /** Where kubeadm's standard output goes. */
  kubeadmOutput?: 'stdout' | 'stderr' | undefined;
}

export interface PostInitReport extends Report {
  /** kubeadm's own exit status, if it was run. Unless it is 0, `exitCode` is the same. */
  kubeadmStatus?: number;
  /** The edits that were stored before an upgrade. */
  adopted?: AdoptedSetting[];
}

/** How kubeadm is run, once everything that can be done beforehand has been. */
export interface LaunchPlan {
  command: readonly string[];
  /** The config that this command names. */
  config: Source | undefined;
  report: PostInitReport;
  /** kubeadm must not start, and the report says why. */
  isStopped?: boolean;
  /** Those that were held beforehand, for the report. */
  rehearsals?: Rehearsals;
  /** Looks at the node once kubeadm has succeeded. */
  verify?(): Promise<ReportedFinding[]>;
}
