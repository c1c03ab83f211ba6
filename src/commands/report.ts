// What every workflow returns, and what `-o json` prints. Fields are only ever added.
import type { ErrorCode, Location } from '../errors';
import type { ChangingSetting, Severity } from '../finding';
import type { PatchOperation } from '../formats/json-patch';

/** The worst severity that remains; `failed` if the command could not do its job. */
export type Status = 'healthy' | Severity | 'failed';

export interface ReportedFinding {
  rule: string;
  severity: Severity;
  message: string;
  /** The evidence. */
  detail?: string;
  remedy: string;
  location: Location | null;
  /** In a look several releases ahead: the release before which it has to change, such as `1.36`. */
  before?: string;
  /** Of `config-drift`: the component, and what the next upgrade changes in it. */
  component?: string;
  settings?: ChangingSetting[];
}

export interface ReportedChange {
  /** `delete` and `rmdir` occur only when something is undone or uninstalled. */
  kind: 'edit' | 'create' | 'mkdir' | 'move' | 'copy' | 'restart' | 'delete' | 'rmdir';
  /** A path, a ConfigMap's key, or a unit. */
  target: string;
  /** Of a move or a copy. */
  from?: string;
  /** Of an edit: the document's position in its file, from 0, and the RFC 6902 patch to it. */
  document?: number;
  patch?: PatchOperation[];
}

export interface Failure {
  code: ErrorCode;
  message: string;
  remedy: string;
  location: Location | null;
}

export interface ReportedDrift {
  component: string;
  /** The number of stored settings that it does not have yet. */
  pending: number;
  /** The number of its edits and conflicts. */
  edited: number;
}

export interface ReportedCertificate {
  file: string;
  /** Who issues a new one: `ca`, `kubeadm`, `kubelet-client`, `kubelet-server` or `operator`. */
  owner: string;
  expires: string;
}

/** Of `preflight`: each component that was compared, and each certificate that was read. */
export interface Measurements {
  drift?: ReportedDrift[];
  certificates?: ReportedCertificate[];
}

export interface Report extends Measurements {
  version: 1;
  status: Status;
  exitCode: number;
  /** What is wrong once the command has ended. */
  findings: ReportedFinding[];
  /** What it fixed. */
  mended: ReportedFinding[];
  /** What it changed; or, in a dry run, would change. */
  changes: ReportedChange[];
  /** The edits as a unified diff. */
  diff: string;
  /** What was compared, where a node was looked at. */
  checked?: string[];
  /** What was not looked at, and why. */
  notChecked: string[];
  /** Those of them that cannot matter here. The text leaves them out. */
  notRelevant?: string[];
  notes: string[];
  kubernetesVersion?: { version: string; source: string };
  /** The id that `rollback` takes. */
  transaction?: string;
  error?: Failure;
}
