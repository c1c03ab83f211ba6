import { CONTENTS_OF, KEYS_IN } from '../../rules/config-drift/shared-files';
import type { ReportedFinding } from '../report';

/** Nothing unless the setting in which the nodes disagree is the fingerprint of a file that they have to share. */
export function sharedFileFinding(setting: string): ReportedFinding | undefined {
  if (![KEYS_IN, CONTENTS_OF].some((start) => setting.startsWith(start))) return undefined;
  return {
    rule: 'config-drift',
    severity: setting.startsWith(KEYS_IN) ? 'at-risk' : 'warning',
    message: `${setting} differ between the control planes`,
    remedy:
      'Run `kubeadm-patcher preflight` on each. `kubeadm-patcher apply --restart` has one read the right file.',
    location: null,
  };
}
