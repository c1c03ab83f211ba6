// What rules hand to the rest of the program: a finding, and the actions that fix it.
import type { ErrorCode, Location, PatcherError } from './errors';
import type { Edit } from './formats/field';

/** From the worst to the mildest. */
export const severities = ['error', 'at-risk', 'unknown', 'warning'] as const;
export type Severity = (typeof severities)[number];

/** A kubelet setting that must be in effect after a restart. */
export interface Expectation {
  flag: string;
  /** The same setting's name in the kubelet's /configz. */
  field?: string;
  value: string;
}

/** Lies in the target of a `copy-tree` until the move is complete. It reads `whole` or `part`. */
export const COPY_MARKER = '.kubeadm-patcher-copy';

export type Action =
  | Edit
  | { kind: 'create'; path: string; text: string; isPrivate?: boolean }
  | { kind: 'mkdir'; path: string }
  /** If it gives way to a mount, the same files will be found at `from`. */
  | { kind: 'move'; from: string; to: string; givesWayToMount?: boolean }
  | { kind: 'copy'; from: string; to: string }
  /** All of a directory; or only the `names` in it, to complete a target that has data of its own. */
  | { kind: 'copy-tree'; from: string; to: string; names?: string[] }
  | { kind: 'restart'; unit: string; expect?: Expectation }
  /** A warning that holds once the fix is made. */
  | { kind: 'caveat'; message: string; remedy: string }
  /** Stands for an edit that cannot be made safely, and voids the fix that holds it. */
  | { kind: 'refuse'; error: PatcherError };

export interface Fix {
  /** Completes "`kubeadm-patcher repair` ...", as in "moves it to /opt". */
  does: string;
  /** All of these are carried out, or none. */
  actions: Action[];
}

/** A setting that the next upgrade changes. A value of `null` is not set. */
export interface ChangingSetting {
  name: string;
  /** `edit`: only the node sets it. `pending`: only the configuration does. `conflict`: each sets a value. */
  kind: 'edit' | 'pending' | 'conflict';
  line: number | null;
  now: string | null;
  after: string | null;
  /** If the change destroys something. */
  consequence?: string;
}

/** As a rule gives it, without its own name. */
export interface RuleFinding {
  severity: Severity;
  message: string;
  /** The evidence. */
  detail?: string | undefined;
  location?: Location | undefined;
  /** What the operator should do; or what the command can do for them. */
  remedy: string | Fix;
  /** It keeps a static pod from starting, so kubeadm cannot finish until it is fixed. */
  blocksPod?: boolean;
  /** It differs from a value that the operator asked for. */
  isRequested?: boolean;
  /** We only believe that this release, or any, rejects this flag. The program may show otherwise. */
  claim?: { release?: number; flag: { name: string; value: string } } | undefined;
  /** It comes with a later release. A look several releases ahead lists each `setting` once, under its first. */
  due?: { release: number; setting: string } | undefined;
  /** An upgrade is the remedy, so it must not keep one from starting. */
  isCuredByUpgrade?: boolean;
  component?: string;
  /** Of `config-drift`: `detail` as data. */
  settings?: ChangingSetting[];
}

export interface Finding extends RuleFinding {
  /** A rule's name; or `input`, `cluster`, `kubeadm`, `health` or `journal` for what stood in the rules' way. */
  rule: string;
  /** Of the failure that it reports, if it reports one. */
  code?: ErrorCode;
  /** In a look several releases ahead: the release before which it has to change. */
  before?: string | undefined;
}

export function actionsOf({ remedy }: RuleFinding): Action[] {
  return typeof remedy === 'string' ? [] : remedy.actions;
}

export function refuse(error: PatcherError): Action[] {
  return [{ kind: 'refuse', error }];
}

export function refusalOf(finding: RuleFinding): PatcherError | undefined {
  return actionsOf(finding).find((action) => action.kind === 'refuse')?.error;
}

/** In words. `fixer` is the command that would make the fix. */
export function remedyOf(finding: RuleFinding, fixer = '`kubeadm-patcher repair`'): string {
  const { remedy } = finding;
  if (typeof remedy === 'string') return remedy;
  const refusal = refusalOf(finding);
  return refusal
    ? `It cannot be fixed automatically: ${refusal.message}. ${refusal.remedy}`
    : `${fixer} ${remedy.does}.`;
}

export function findingFrom(rule: string, error: PatcherError, severity: Severity = 'unknown'): Finding {
  const { code, message, remedy, location } = error;
  return { rule, code, severity, message, remedy, location };
}

export type Warning = Pick<Finding, 'message'> & { remedy: string };
