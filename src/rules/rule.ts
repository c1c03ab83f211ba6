import type { Search } from '../commands/patch/read/relevance';
import type { RuleFinding, Severity } from '../finding';
import type { Host } from '../host/host';
import type { Component, HostMount } from '../node/component';
import type { Desired } from '../node/desired';
import type { KubeletOption } from '../node/kubelet';
import type { Snapshot } from '../node/snapshot';

/** A rule reads a snapshot and describes findings with their fixes. It writes nothing, and starts no program. */
export interface Rule {
  name: string;
  /** What holds when the rule finds nothing. */
  summary: string;
  why: string;
  fix: string;
  /** The desired values that it sets. */
  options: (keyof Desired)[];
  check(snapshot: Snapshot): RuleFinding[];
  /** While a node is bootstrapped, it only warns unless a pod cannot start. */
  isAdvisory?: boolean;
  /** Its findings are the gate's verdict, so the gate does not ask it again. */
  judgesLosses?: boolean;
  /** For the report's last line. */
  coverage?(snapshot: Snapshot): Partial<Coverage>;
  /** Its coverage depends on a file's version, and so is reported by `patch` too. */
  isVersioned?: boolean;
  /** Whether it judges this mount, so that `host-path` need not. */
  judgesMount?(mount: HostMount, component: Component, host: Host): boolean;
  /** Whether the cluster's add-ons could be out of step with this node, and so are worth listing. */
  needsWorkloads?(snapshot: Snapshot): boolean;
  /** Values that `fleet status` compares between nodes, by a name for people. */
  settings?(snapshot: Snapshot): Record<string, string | undefined>;
  files?: FileChecks;
}

export interface Coverage {
  checked: string[];
  /** Each with its reason. */
  notChecked: string[];
}

/** What a rule needs of `patch`, besides the static pods, kubeadm configs and runtime configs in its files. */
export interface FileChecks {
  search(host: Host, desired: Desired): Search;
  /** What is still amiss in a file's text once it has been fixed. */
  review?(text: string, host: Host, desired: Desired): TextFinding[];
  /** What is amiss in a command that any text may hold. A repository that uses this program is not asked. */
  scan?(text: string, host: Host): TextFinding[];
  /** A value that the files of one cluster should share, and the remedy if they do not. */
  agreement?: { valueIn(snapshot: Snapshot, hasFixed: boolean): string | undefined; remedy: string };
  /** What to say of a distribution, if nothing is desired. */
  noteOn?(os: string, host: Host): string | undefined;
  /** The kubelet's setting that it changes, if a kubeadm patch can do the same. */
  kubeletOption?: KubeletOption;
}

/** About a line, which is given by its text since a fix may have moved it. */
export interface TextFinding {
  /** A warning by default. */
  severity?: Severity;
  message: string;
  remedy: string;
  line: string;
  column: number;
}
