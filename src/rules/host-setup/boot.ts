// Whether anything starts the kubelet at boot.
import type { RuleFinding } from '../../finding';
import { KUBELET_UNIT, UNITS_DIR } from '../../kubeadm/paths';
import type { Snapshot } from '../../node/snapshot';
import { commandsOf, isMasked, linkedTo, someAtBoot } from '../../node/systemd/boot';
import { readUnit } from '../../node/systemd/unit';

export function bootFindings(snapshot: Snapshot): RuleFinding[] {
  const { host, node } = snapshot;
  if (!node?.kubelet?.isConfigured || whyBootUnchecked(snapshot)) return [];
  const isStarted = (): boolean =>
    linkedTo(host, 'multi-user.target').includes(KUBELET_UNIT) ||
    someAtBoot(
      host,
      (unit) =>
        unit.name === KUBELET_UNIT ||
        commandsOf(unit).some((command) => /systemctl\b.*(start|--now)\b.*\bkubelet\b/.test(command)),
    );
  const isOff = isMasked(host, KUBELET_UNIT);
  if (!isOff && isStarted()) return [];
  return [
    {
      severity: 'at-risk',
      message: 'nothing starts the kubelet at boot',
      remedy: `Run \`${isOff ? 'systemctl unmask kubelet && ' : ''}systemctl enable kubelet\`.`,
    },
  ];
}

/** An image may have its units enabled at the first boot. */
export function whyBootUnchecked({ host }: Snapshot): string | undefined {
  const cause = !readUnit(host, KUBELET_UNIT)
    ? 'it has no unit'
    : linkedTo(host, 'multi-user.target', [UNITS_DIR]).length === 0 && 'no unit is enabled yet';
  return cause ? `that the kubelet starts at boot (${cause})` : undefined;
}
