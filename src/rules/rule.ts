import type { RuleFinding } from '../finding';
import type { Host } from '../host/host';
import { KUBELET } from '../kubeadm/components';
import type { HostMount } from '../kubeadm/volume';
import type { Component } from '../node/component';
import type { Desired } from '../node/desired';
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
  /** Whether it judges this mount, so that `host-path` need not. */
  judgesMount?(mount: HostMount, component: Component, host: Host): boolean;
  /** Whether the cluster's add-ons could be out of step with this node, and so are worth listing. */
  needsWorkloads?(snapshot: Snapshot): boolean;
  /** Values that `fleet status` compares between nodes, by a name for people. */
  settings?(snapshot: Snapshot): Record<string, string | undefined>;
}

export interface Coverage {
  checked: string[];
  /** Each with its reason. */
  notChecked: string[];
  /** Those of them that cannot matter on this node. A line that is always there is never read. */
  notRelevant: string[];
}

/** For a finding that keeps a component from starting: now, or once kubeadm has written it. */
export function stopping({ name, isGenerated }: Component): Pick<RuleFinding, 'severity' | 'blocksPod'> {
  return { severity: isGenerated ? 'at-risk' : 'error', blocksPod: !isGenerated && name !== KUBELET };
}
