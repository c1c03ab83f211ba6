// Whether anything starts the kubelet and its runtime at boot.
import { unlessFailed } from '../../errors';
import type { RuleFinding } from '../../finding';
import type { Host } from '../../host/host';
import { HOOK_PATH_UNIT, KUBELET_UNIT, UNITS_DIR } from '../../kubeadm/paths';
import { runtimeOf } from '../../node/runtimes';
import type { Snapshot } from '../../node/snapshot';
import { commandsOf, isMasked, linkedTo, someAtBoot } from '../../node/systemd/boot';
import { readUnit } from '../../node/systemd/unit';

export function bootFindings(snapshot: Snapshot): RuleFinding[] {
  const { host, node } = snapshot;
  if (!node?.kubelet?.isConfigured || whyBootUnchecked(snapshot)) return [];
  const runtime = unlessFailed(() => runtimeOf(snapshot));
  const services = [
    { subject: 'the kubelet', unit: KUBELET_UNIT },
    ...(runtime && readUnit(host, runtime.unit) ? [{ subject: runtime.name, unit: runtime.unit }] : []),
  ];
  return services.flatMap(({ subject, unit }) => {
    const [name, isOff] = [unit.replace('.service', ''), isMasked(host, unit)];
    if (!isOff && isStarted(host, name)) return [];
    const remedy = `Run \`${isOff ? `systemctl unmask ${name} && ` : ''}systemctl enable ${name}\`.`;
    return [{ severity: 'at-risk', message: `nothing starts ${subject} at boot`, remedy }];
  });
}

function isStarted(host: Host, name: string): boolean {
  const start = new RegExp(String.raw`systemctl\b.*(start|--now)\b.*\b${name}\b`);
  return (
    linkedTo(host, 'multi-user.target').includes(`${name}.service`) ||
    someAtBoot(
      host,
      (unit) => unit.name === `${name}.service` || commandsOf(unit).some((each) => start.test(each)),
    )
  );
}

/** An image may have its units enabled at the first boot, although our own is enabled already. */
export function whyBootUnchecked({ host }: Snapshot): string | undefined {
  const cause = !readUnit(host, KUBELET_UNIT)
    ? 'it has no unit'
    : linkedTo(host, 'multi-user.target', [UNITS_DIR]).every((name) => name === HOOK_PATH_UNIT) &&
      'no unit is enabled yet';
  return cause ? `that the kubelet starts at boot (${cause})` : undefined;
}
