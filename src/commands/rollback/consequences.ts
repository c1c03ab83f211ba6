// What the operator still has to see to on a live node, after a rollback.
import { readAwaitedRestarts, saveAwaitedRestarts } from '../../change/awaited-restarts';
import { isUnitStep } from '../../change/journal';
import type { Entry } from '../../change/journal';
import { emptyPlan } from '../../change/plan';
import type { Finding } from '../../finding';
import type { Host } from '../../host/host';
import { hasSystemd, systemctl } from '../../host/services';
import { hookCommandOf } from '../../node/hook';
import { rules } from '../../rules';
import { check } from '../../rules/check';
import { inspect } from '../../change/inspection';

export async function consequences(host: Host, { steps }: Entry): Promise<Finding[]> {
  if (host.kind !== 'live' || !hasSystemd()) return [];
  if (steps.some(isUnitStep)) systemctl('daemon-reload');
  const units = new Set(steps.flatMap((step) => (step.kind === 'restart' ? [step.unit] : [])));
  const awaited = readAwaitedRestarts();
  saveAwaitedRestarts(awaited.filter(({ unit }) => !units.has(unit)));
  const warning = (message: string, remedy: string): Finding => ({
    rule: 'journal',
    severity: 'warning',
    message,
    remedy,
  });
  const snapshot = (await inspect({}, { isLocalOnly: true })).snapshot(emptyPlan);
  const blockers = rules.flatMap((rule) => check(rule, snapshot)).filter(({ blocksPod }) => blocksPod);
  return [
    ...blockers.map((finding): Finding => ({ ...finding, severity: 'warning' })),
    // One that was never restarted still runs on what has now been restored.
    ...[...units]
      .filter((unit) => !awaited.some((each) => each.unit === unit))
      .map((unit) =>
        warning(`${unit} still runs with the undone change`, `Run \`systemctl restart ${unit}\`.`),
      ),
    ...(hookCommandOf(host)
      ? [
          warning(
            'the hook is installed, and will fix any problem that this has brought back',
            'To keep the problem, run `kubeadm-patcher hook uninstall` first.',
          ),
        ]
      : []),
  ];
}
