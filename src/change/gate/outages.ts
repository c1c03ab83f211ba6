// Settings that break a cluster while every probe stays healthy, so that no wait would catch them.
import { itemsOf, textOf } from '../../formats/field';
import { booleanIn } from '../../kubeadm/accepted/judge';
import { API_SERVER, CONTROLLER_MANAGER, KUBELET, SCHEDULER } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';
import { factsOf, itemsIn } from '../../kubeadm/flags';
import { KUBELET_CA_FLAG, whyKubeletUntrusted } from '../../node/certificates/kubelet-trust';
import { switchOf } from '../../node/kubelet';
import { fileIn } from '../../node/named-paths';
import { containerAmong } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { sysctlFindings } from '../../rules/host-setup/kernel';
import { controlPlanesOf } from '../../settings/effects/control-planes';
import { flagValuesIn } from '../../settings/read';
import { refusalFor } from './refusal';
import type { Outage, Refusal } from './refusal';
import { storedFieldOutages } from './stored-fields';

export const UNVERIFIED_KUBELETS = {
  component: API_SERVER,
  setting: `--${KUBELET_CA_FLAG}`,
  steps:
    "Give every kubelet a certificate from that CA: run `kubeadm-patcher set kubelet serverTLSBootstrap=true --restart` here, and `kubeadm-patcher apply --restart` on the other nodes. Then approve each node's request with `kubectl certificate approve`.",
} as const;

export function unverified(cause: string): string {
  return `\`kubectl logs\` and \`exec\` would fail, since ${cause}.`;
}

const CHECKS: ((snapshot: Snapshot) => Outage[])[] = [
  (snapshot) => {
    const cause = whyKubeletUntrusted(snapshot);
    return cause === undefined ? [] : [{ ...UNVERIFIED_KUBELETS, consequence: unverified(cause) }];
  },
  withoutNodeAuthorizer,
  admissionOutages,
  withoutControllers,
  withoutElection,
  withoutSysctls,
];

/** Those that the plan brings about. */
export function outageRefusals(before: Snapshot, after: Snapshot): Refusal[] {
  const fresh = CHECKS.flatMap((check) => {
    const outages = check(after);
    const known = outages.length > 0 ? check(before) : [];
    const isNew = ({ component, setting }: Outage): boolean =>
      !known.some((each) => each.component === component && each.setting === setting);
    return outages.filter(isNew);
  });
  return [...fresh, ...storedFieldOutages(before, after)].map(refusalFor);
}

/** Nothing if the flag is not given. */
function itemsGiven({ pods }: Snapshot, name: ControlPlaneName, flag: string): string[] | undefined {
  const component = containerAmong(pods, name);
  const values = component && flagValuesIn(component, flag);
  return values && itemsIn(factsOf(name, flag), values).map((item) => item.trim());
}

function withoutNodeAuthorizer(snapshot: Snapshot): Outage[] {
  const apiServer = containerAmong(snapshot.pods, API_SERVER);
  const [path] = itemsGiven(snapshot, API_SERVER, 'authorization-config') ?? [];
  const config = apiServer && path !== undefined ? fileIn(snapshot.host, apiServer, path) : undefined;
  const modes = config
    ? itemsOf(config, 'authorizers').map((each) => textOf(each, 'type'))
    : itemsGiven(snapshot, API_SERVER, 'authorization-mode');
  if (!modes?.includes('RBAC') || modes.includes('Node') || modes.includes('AlwaysAllow')) return [];
  return [
    {
      component: API_SERVER,
      setting: config ? '--authorization-config' : '--authorization-mode',
      consequence: 'Without the Node authorizer, every kubelet is Forbidden.',
      steps: 'Keep Node among the authorizers.',
    },
  ];
}

const PLUGIN_OUTAGES = [
  ['enable', 'AlwaysDeny', 'AlwaysDeny refuses every write.', 'Leave it out.'],
  [
    'enable',
    'PodSecurityPolicy',
    'PodSecurityPolicy refuses every pod that no policy allows.',
    'Create the policies and their bindings first.',
  ],
  [
    'disable',
    'ServiceAccount',
    'Without the plugin ServiceAccount, new pods get no token.',
    'Set `automountServiceAccountToken: false` where no token is wanted.',
  ],
] as const;

function admissionOutages(snapshot: Snapshot): Outage[] {
  return PLUGIN_OUTAGES.flatMap(([verb, plugin, consequence, steps]): Outage[] => {
    const flag = `${verb}-admission-plugins`;
    const isNamed = itemsGiven(snapshot, API_SERVER, flag)?.includes(plugin);
    return isNamed ? [{ component: API_SERVER, setting: `--${flag}`, consequence, steps }] : [];
  });
}

function withoutControllers(snapshot: Snapshot): Outage[] {
  const names = itemsGiven(snapshot, CONTROLLER_MANAGER, 'controllers') ?? ['*'];
  if (names.some((name) => /^(\*|replicaset(-controller)?)$/.test(name))) return [];
  return [
    {
      component: CONTROLLER_MANAGER,
      setting: '--controllers',
      consequence: 'Without `*`, only the controllers that are named run, and no Deployment gets its pods.',
      steps: 'Turn one off with `controllers+=-NAME`.',
    },
  ];
}

function withoutElection(snapshot: Snapshot): Outage[] {
  return ([CONTROLLER_MANAGER, SCHEDULER] as const).flatMap((component): Outage[] => {
    if (booleanIn(itemsGiven(snapshot, component, 'leader-elect')?.at(-1) ?? '') !== false) return [];
    const { peers } = controlPlanesOf(snapshot);
    if (typeof peers === 'string' || peers.size === 0) return [];
    const consequence = `Several of ${component} would act at once, and against each other.`;
    const steps =
      'To ride out a slow API server, raise leader-elect-lease-duration and leader-elect-renew-deadline.';
    return [{ component, setting: '--leader-elect', consequence, steps }];
  });
}

function withoutSysctls(snapshot: Snapshot): Outage[] {
  const kubelet = snapshot.node?.kubelet;
  const setting = 'protectKernelDefaults';
  if (!kubelet || switchOf(kubelet, 'protect-kernel-defaults', setting) !== true) return [];
  return sysctlFindings(snapshot).map(({ remedy }) => ({
    component: KUBELET,
    setting,
    consequence: 'The kubelet would not start after a reboot, since it may no longer set its sysctls.',
    steps: `${typeof remedy === 'string' ? remedy : ''}\n`,
  }));
}
