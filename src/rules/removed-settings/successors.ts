// What became of the flags and plugins that were removed.
import { booleanIn } from '../../kubeadm/accepted/judge';
import { API_SERVER, KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import type { FlagFacts } from '../../kubeadm/flags/facts';

/** `other` gives another flag's value. `release` is the one that runs. */
export function hasNoEffect(
  { noOp }: FlagFacts,
  value: string,
  release: number,
  other: (flag: string) => string | undefined,
): boolean {
  if (!noOp || release < (noOp.since ?? 0)) return false;
  if (noOp.withoutBuiltInCloud && !['', 'external'].includes(other('cloud-provider') ?? '')) return false;
  return typeof noOp.value === 'boolean'
    ? booleanIn(value) === noOp.value
    : (noOp.value?.includes(value) ?? true);
}

/** The name that an exact successor would have. Whether a release has that flag is for the tables to say. */
export function successorOf(component: ComponentName, flag: string): string | undefined {
  if (component === API_SERVER && flag === 'service-account-api-audiences') return 'api-audiences';
  return /^experimental-(.+)/.exec(flag)?.[1];
}

const CLOUD = "Run the provider's own cloud controller manager, and then remove the flag.";
const RUNTIME =
  'Remove the flag when you replace the kubelet, and set this in the container runtime instead.';
const REDIRECT = "Read the component's standard error instead, or redirect it with kube-log-runner.";
const REMEDIES: [RegExp, string, ComponentName?][] = [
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

export function remedyAfterRemoval(component: ComponentName, name: string): string {
  return (
    REMEDIES.find(([pattern, , only = component]) => only === component && pattern.test(name))?.[1] ??
    'Nothing is known to replace it. Make sure that you can do without it, and remove it.'
  );
}
