import type { Source } from '../../formats/source';
import type { ReportedFinding } from '../report';
import type { PostInitReport } from './options';

/** How kubeadm is run, once everything that can be done beforehand has been. */
export interface LaunchPlan {
  command: readonly string[];
  /** The config that this command names. */
  config: Source | undefined;
  report: PostInitReport;
  /** kubeadm must not start, and the report says why. */
  isStopped?: boolean;
  /** Looks at the node once kubeadm has succeeded. */
  verify?(): Promise<ReportedFinding[]>;
}
