import type { ChangeOptions } from '../../change/options';
import type { AdoptedSetting } from '../adopt/options';
import type { Report } from '../report';

export interface ReconfigureOptions extends Omit<ChangeOptions, 'wait'> {
  /** Make a destructive change. */
  force?: boolean | undefined;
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
  /** Share a value although it may be a secret. */
  clusterWide?: boolean | undefined;
}

/** A value of `null` is not set. */
export interface AppliedSetting {
  component: string;
  name: string;
  before: string | null;
  after: string | null;
}

export interface SetReport extends Report {
  /** What changes in this node's components. */
  applied: AppliedSetting[];
  /** Where each setting was stored, and why there. */
  adopted: AdoptedSetting[];
}

export interface ApplyOptions extends ReconfigureOptions {
  /** By default, all of them. */
  components?: readonly string[] | undefined;
  /** A kubeadm config, or `-` for standard input. It becomes the stored configuration. */
  filename?: string | undefined;
  /** With `filename`: share a value although it may be a secret. */
  clusterWide?: boolean | undefined;
  /** Change nothing, and exit 1 if something would change. */
  check?: boolean | undefined;
  /** Also erase this node's hand edits. */
  prune?: boolean | undefined;
}
