import type { AdoptedSetting } from '../adopt/options';
import type { PreflightOptions, WaitOptions } from '../options';
import type { Report } from '../report';

export interface ReconfigureOptions extends PreflightOptions, Omit<WaitOptions, 'wait'> {
  dryRun?: boolean | undefined;
  /** Restart the kubelet if its config changed. */
  restart?: boolean | undefined;
  /** Make a destructive change. */
  force?: boolean | undefined;
  /** Restart an etcd member that its cluster cannot spare. */
  ignoreQuorum?: boolean | undefined;
}

export interface SetOptions extends ReconfigureOptions {
  component: string;
  /** For `set`, each is `NAME=VALUE`, `NAME+=ITEM` or `NAME-=ITEM`. For `unset`, each is a name. */
  settings?: readonly string[] | undefined;
  /** `HOST[:CONTAINER][:ro]`. For `unset`, the path in the container. */
  volume?: readonly string[] | undefined;
  /** `NAME=VALUE`. For `unset`, a name. */
  env?: readonly string[] | undefined;
  /** Keep the change in this node's patches, and leave the shared configuration alone. */
  local?: boolean | undefined;
}

export interface SetReport extends Report {
  /** Where each setting was stored, and why there. */
  adopted: AdoptedSetting[];
}

export interface ApplyOptions extends ReconfigureOptions {
  /** By default, all of them. */
  components?: readonly string[] | undefined;
  /** Also erase this node's hand edits. */
  prune?: boolean | undefined;
}
