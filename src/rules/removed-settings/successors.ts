// What became of the flags and plugins that were removed.
import { booleanIn } from '../../model/accepted/judge';
import { API_SERVER, KUBELET } from '../../model/component';
import type { ComponentName } from '../../model/component';

/** `other` gives another flag's value. `release` is the one that runs. */
type Condition = (
  value: string,
  context: { other(flag: string): string | undefined; release: number },
) => boolean;

const isTrue: Condition = (value) => booleanIn(value) === true;
const isFalse: Condition = (value) => booleanIn(value) === false;
const is =
  (...values: string[]): Condition =>
  (value) =>
    values.includes(value);
const since =
  (first: number): Condition =>
  (_, { release }) =>
    release >= first;
const withoutBuiltInCloud: Condition = (_, context) =>
  ['', 'external'].includes(context.other('cloud-provider') ?? '');

const LOGGING = {
  logtostderr: isTrue,
  alsologtostderr: isFalse,
  'add-dir-header': isFalse,
  'log-dir': is(''),
  'log-file': is(''),
};
const INSECURE_PORT = { port: is('0'), address: since(23) };

/** When leaving the flag out changes nothing. */
export const NO_OPS: Record<ComponentName, Record<string, Condition | undefined>> = {
  'kube-apiserver': {
    ...LOGGING,
    ...INSECURE_PORT,
    'cloud-config': withoutBuiltInCloud,
    'cloud-provider': is('', 'external'),
    'cloud-provider-gce-l7lb-src-cidrs': withoutBuiltInCloud,
    'cloud-provider-gce-lb-src-cidrs': withoutBuiltInCloud,
    'enable-swagger-ui': since(14),
    'insecure-bind-address': since(20),
    'insecure-port': is('0'),
    'kubelet-https': isTrue,
  },
  'kube-controller-manager': {
    ...LOGGING,
    ...INSECURE_PORT,
    'cloud-provider-gce-lb-src-cidrs': withoutBuiltInCloud,
    'enable-taint-manager': isTrue,
    'horizontal-pod-autoscaler-use-rest-clients': isTrue,
    'volume-host-cidr-denylist': is(''),
  },
  'kube-scheduler': { ...LOGGING, ...INSECURE_PORT },
  kubelet: {
    ...LOGGING,
    'cloud-config': withoutBuiltInCloud,
    'container-runtime': (value, context) => value === 'remote' && context.release >= 24,
    'iptables-drop-bit': since(28),
    'iptables-masquerade-bit': since(28),
    'keep-terminated-pod-volumes': isFalse,
    'pod-infra-container-image': since(30),
    'register-schedulable': isTrue,
  },
  etcd: { 'enable-v2': isFalse, proxy: is('off') },
};

/** The name that an exact successor would have. Whether a release has that flag is for the tables to say. */
export function successorOf(component: ComponentName, flag: string): string | undefined {
  if (component === API_SERVER && flag === 'service-account-api-audiences') return 'api-audiences';
  return /^experimental-(.+)/.exec(flag)?.[1];
}

const CLOUD = "Run the provider's own cloud controller manager, and then remove the flag.";
const RUNTIME =
  'Remove the flag when you replace the kubelet, and set this in the container runtime instead.';
const REDIRECT = "Read the component's standard error instead, or redirect it with kube-log-runner.";
const ADVICE: [RegExp, string, ComponentName?][] = [
  [/^cloud-(provider|config)/, CLOUD],
  [/^(cni-|pod-infra-container-image$)/, RUNTIME, KUBELET],
  [
    /^(network-plugin|container-runtime$|docker-|image-pull-progress)/,
    'Move to a CRI runtime such as containerd, and remove the flag when you replace the kubelet.',
    KUBELET,
  ],
  [/^register-schedulable$/, 'Set registerWithTaints in its config instead.'],
  [
    /^azure-container-registry-config$/,
    'Use a credential provider, with --image-credential-provider-config.',
  ],
  [/^(insecure-|port$|address$)/, 'Use the secure port, with credentials.'],
  [/^(log-(dir|file)|(also)?logtostderr)/, REDIRECT],
  [
    /^pod-eviction-timeout$/,
    "Set the API server's --default-not-ready-toleration-seconds and --default-unreachable-toleration-seconds instead.",
  ],
  [
    /^(policy-config|use-legacy-policy|algorithm-provider|scheduler-name)/,
    'Use a profile in the file that --config names.',
  ],
  [/^enable-v2$/, 'Move any v2 data to the v3 API, and then remove the flag.'],
  [
    /^(PodSecurityPolicy|SecurityContextDeny)$/,
    'Pod Security Admission replaces it. Label the namespaces, and then remove the plugin.',
  ],
  [/^PersistentVolumeLabel$/, "The cloud's CSI driver labels volumes now. Remove the plugin once that runs."],
];

export function adviceOn(component: ComponentName, name: string): string {
  return (
    ADVICE.find(([pattern, , only = component]) => only === component && pattern.test(name))?.[1] ??
    'Nothing is known to replace it. Make sure that you can do without it, and remove it.'
  );
}

/** An earlier release reported these under cni-dirs. */
export const FORMER_CNI_FLAGS =
  /^(network-plugin(-dir|-mtu)?|cni-(bin|conf|cache)-dir|container-runtime|pod-infra-container-image)$/;

/** The release that drops each API of a component's own config file, by the flag that names the file. */
export const CONFIG_APIS: Partial<
  Record<ComponentName, { flag: string; removed: Record<string, number | undefined>; successor: string }>
> = {
  'kube-scheduler': {
    flag: 'config',
    removed: { v1alpha1: 19, v1alpha2: 19, v1beta1: 23, v1beta2: 28, v1beta3: 29 },
    successor: 'kubescheduler.config.k8s.io/v1, which 1.25 and later read',
  },
  'kube-apiserver': {
    flag: 'audit-policy-file',
    removed: { v1alpha1: 24, v1beta1: 24 },
    successor: 'audit.k8s.io/v1',
  },
};
