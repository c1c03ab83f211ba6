import { PatcherError } from '../errors';
import { readOwnFile } from '../host/named-file';
import type { HostOptions } from '../host/open';
import { hasSystemd } from '../host/services';
import { checkDesired } from '../node/desired';
import type { Desired } from '../node/desired';
import { desiredFromVariables } from '../node/provisioning';
import { rules } from '../rules';
import type { Rule } from '../rules/rule';
import type { WaitPolicy } from './health-check';
import type { ProgressOptions } from './progress';

const DEFAULT_TIMEOUT = 4 * 60_000;

/** Each is the command's flag of the same name. */
export interface RuleOptions extends HostOptions, Desired {
  /** The version that kubeadm will install next. */
  kubernetesVersion?: string | undefined;
  /** Files of provisioning variables. Later ones win, and the other options win over all. */
  envFile?: readonly string[] | undefined;
  /** Rules to neither report nor fix. */
  ignore?: readonly string[] | undefined;
}

export interface ClusterOptions {
  kubeconfig?: string | undefined;
  offline?: boolean | undefined;
  /** In milliseconds, for each request. 0 is none. */
  requestTimeout?: number | undefined;
}

export interface PreflightOptions extends RuleOptions, ClusterOptions, ProgressOptions {
  /** A kubeadm config file. */
  config?: string | undefined;
  /** The directory of this node's kubeadm patches, by the host's own path. */
  patches?: string | undefined;
  /** False starts no container to ask a program about its configuration. */
  rehearsal?: boolean | undefined;
}

export interface WaitOptions extends ProgressOptions {
  /** In milliseconds, for each changed pod or service. */
  timeout?: number | undefined;
  wait?: boolean | undefined;
}

export interface QuorumOptions {
  /** Restart an etcd member that its cluster cannot spare. */
  ignoreQuorum?: boolean | undefined;
}

export interface ChangeOptions extends PreflightOptions, WaitOptions, QuorumOptions {
  dryRun?: boolean | undefined;
  /** Restart the services whose configuration changed. */
  restart?: boolean | undefined;
}

export function waitPolicyOf({
  timeout = DEFAULT_TIMEOUT,
  onProgress = () => undefined,
}: WaitOptions): WaitPolicy {
  return { timeout, onProgress };
}

export function checkRestartOption({ restart, root }: ChangeOptions): void {
  if (!restart || (root === undefined && hasSystemd())) return;
  const cause = root === undefined ? 'systemd is not running' : 'nothing runs under --root';
  throw new PatcherError('usage', `--restart cannot work: ${cause}`, 'Leave --restart out.');
}

export function ruleNamed(name: string): Rule {
  const rule = rules.find((each) => each.name === name);
  if (rule) return rule;
  throw new PatcherError(
    'usage',
    `there is no rule "${name}"`,
    `The rules are ${rules.map((each) => each.name).join(', ')}.`,
  );
}

export function selectedRules({ ignore = [] }: RuleOptions): Rule[] {
  const ignored = ignore.map(ruleNamed);
  return rules.filter((rule) => !ignored.includes(rule));
}

export function isIgnored({ name }: Rule, { ignore = [] }: RuleOptions): boolean {
  return ignore.includes(name);
}

export function desiredOf(options: RuleOptions): Desired {
  const variables = desiredFromVariables(
    (options.envFile ?? []).map((path) => ({ path, text: readOwnFile(path) })),
  );
  return checkDesired({
    ...options,
    cniBinDir: options.cniBinDir ?? variables.cniBinDir,
    cniConfTemplate: options.cniConfTemplate ?? variables.cniConfTemplate,
    nodeIp: options.nodeIp ?? variables.nodeIp,
  });
}
