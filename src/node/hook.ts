// The hook, as it is installed on a host.
import { unlessFailed } from '../errors';
import type { Host } from '../host/host';
import { isKnownToHave } from '../host/view';
import { HOOK_PATH_UNIT, HOOK_SERVICE_UNIT, UNITS_DIR } from '../kubeadm/paths';
import { readService } from './systemd/service';
import { readUnit } from './systemd/unit';

/** Its command line. Nothing if there is no hook, or its program is missing. */
export function hookCommandOf(host: Host): string[] | undefined {
  if (!isKnownToHave(host, `${UNITS_DIR}/${HOOK_PATH_UNIT}`)) return undefined;
  const words = unlessFailed(() => {
    const unit = readUnit(host, HOOK_SERVICE_UNIT);
    return unit && readService(host, unit)?.words;
  });
  return words?.[0] !== undefined && isKnownToHave(host, words[0]) ? words : undefined;
}
