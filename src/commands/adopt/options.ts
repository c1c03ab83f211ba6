import type { PreflightOptions } from '../../change/options';
import type { Report } from '../report';

export interface AdoptOptions extends PreflightOptions {
  /** By default, all of them, and the add-ons `coredns` and `kube-proxy`. */
  components?: readonly string[] | undefined;
  /** Share whatever the configuration can express, although other nodes lack it. */
  clusterWide?: boolean | undefined;
  /** Take the edits from kubeadm's latest backup, or from this directory of the host. */
  fromBackup?: string | boolean | undefined;
  dryRun?: boolean | undefined;
}

export interface AdoptedSetting {
  component: string;
  name: string;
  /** `null` for a default that was removed. */
  value: string | null;
  /** A ConfigMap, the config file or the patches directory. `null` if it could not be stored. */
  storedIn: string | null;
  reason: string;
  /** The files that the nodes which lack it have to be given first. */
  needs?: string[];
}

export interface AdoptReport extends Report {
  adopted: AdoptedSetting[];
}
