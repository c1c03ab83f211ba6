import { posix } from 'node:path';
import { attempt, PatcherError } from '../errors';
import type { RuleFinding } from '../finding';
import { child } from '../formats/field';
import { whereIs } from '../formats/located';
import { holdsPlaceholder } from '../formats/template';
import { isKnownToHave } from '../host/view';
import { API_SERVER, CONTROL_PLANE, ETCD, isControlPlaneName } from '../kubeadm/components';
import type { ControlPlaneName } from '../kubeadm/components';
import { hasLocalEtcd, podNamesIn } from '../kubeadm/generate';
import { generateKubeletConfig } from '../kubeadm/generate-kubelet';
import type { KubeadmInputs } from '../kubeadm/inputs';
import type { Patch } from '../kubeadm/inputs';
import { KUBELET_ROOT, KUBERNETES_DIR, MANIFESTS_DIR } from '../kubeadm/paths';
import { SCHEMA_RELEASE } from '../kubeadm/pod-api/schema';
import type { ValidationError } from '../kubeadm/pod-api/validation/error';
import type { Component } from '../node/component';
import type { KubeadmConfig } from '../node/config';
import { checkedManifest, originOf } from '../node/config/pods';
import { commandLineOf } from '../node/pods/command-line';
import { containerAmong, isWhole } from '../node/pods/pod';
import type { Pod } from '../node/pods/pod';
import { judgedConfigs } from '../node/snapshot';
import type { Snapshot } from '../node/snapshot';
import { counted } from '../words';
import type { Rule } from './rule';

const CONFIG_KEYS = [
  'extraArgs',
  'extraVolumes',
  'extraEnvs',
  'apiServer',
  'controllerManager',
  'scheduler',
  'etcd',
];

export const invalidPod: Rule = {
  name: 'invalid-pod',
  summary:
    'The kubelet accepts every static pod, kubeadm can write its own, and a control plane has all of them.',
  why: 'The kubelet skips a manifest that it cannot decode or validate, and says so only in its log. A running pod may carry on until the kubelet restarts. A misspelt field is ignored without a word, and a patch that does not apply stops kubeadm halfway.',
  fix: 'Nothing is changed. Each finding names the line, and what Kubernetes expects there.',
  options: [],
  isAdvisory: true,
  check: (snapshot) => {
    const { node, pods } = snapshot;
    return [
      ...pods.flatMap((pod) =>
        node || (isWhole(pod) && !isTemplate(pod)) ? [...manifestFindings(pod), ...pastedDashes(pod)] : [],
      ),
      ...(node?.patches?.skipped ?? []).map(skippedPatch),
      ...(node?.patches?.all ?? []).flatMap(misshapenPatch),
      ...missingPods(snapshot),
      ...judgedConfigs(snapshot).flatMap((config) => configFindings(snapshot, config)),
    ];
  },
  coverage: ({ pods }) => ({ checked: pods.length > 0 ? [counted(pods.length, 'static pod')] : [] }),
};

function manifestFindings(pod: Pod): RuleFinding[] {
  // A newer release has fields that the schema lacks.
  const isNewer = (pod.version?.minor ?? 0) > SCHEMA_RELEASE;
  return ownErrors(pod).flatMap(({ kind, field, message, remedy }): RuleFinding[] => {
    const location = whereIs({ field });
    if (kind !== 'unknown-field')
      return [
        {
          severity: 'error',
          message: `the kubelet rejects ${pod.name || 'this pod'}: ${message}`,
          location,
          remedy,
          blocksPod: true,
        },
      ];
    const detail = isNewer ? `Only the fields of Kubernetes 1.${SCHEMA_RELEASE} are known.` : undefined;
    return [
      {
        severity: 'warning',
        message: `the kubelet ignores a part of ${pod.name}: ${message}`,
        detail,
        location,
        remedy,
      },
    ];
  });
}

/** A web page or an editor has put a typographic dash for a hyphen. */
function pastedDashes({ containers }: Pod): RuleFinding[] {
  return containers
    .filter(({ name }) => isControlPlaneName(name))
    .flatMap(({ name, field }) =>
      commandLineOf(field)
        .words.filter(({ value }) => /^-?[\u2010-\u2015\u2212]/.test(value))
        .map((word) => ({
          severity: 'error',
          message: `${name} does not start: a flag begins with a dash that is not a hyphen`,
          location: whereIs(word),
          remedy: 'Type its two hyphens again.',
          blocksPod: true,
        })),
    );
}

function skippedPatch(file: string): RuleFinding {
  return {
    severity: 'warning',
    message: 'kubeadm skips this patch because of its name',
    location: { file },
    remedy:
      'Start the name with its target, such as kube-apiserver or kubeletconfiguration, and end it in .yaml or .json.',
  };
}

/** kubeadm drops what a pod does not have, without a word. */
function misshapenPatch({ target, field }: Patch): RuleFinding[] {
  const key =
    isControlPlaneName(target) && CONFIG_KEYS.find((each) => child(field, each).value !== undefined);
  if (!key) return [];
  return [
    {
      severity: 'warning',
      message: `kubeadm ignores \`${key}\` in this patch: a patch changes the pod, and not the ClusterConfiguration`,
      location: whereIs({ field: child(field, key) }),
      remedy: `Move it to the ClusterConfiguration, or use \`kubeadm-patcher set ${target} --local\`.`,
    },
  ];
}

/** A hostPath that is mounted has rules of its own. */
function ownErrors(pod: Pod): ValidationError[] {
  const isMounted = ({ parent }: ValidationError['field']): boolean =>
    pod.containers.some(({ mounts }) => mounts.some(({ field }) => field.parent?.value === parent?.value));
  return pod.validationErrors().filter(({ kind, field }) => kind !== 'invalid' || !isMounted(field));
}

/** What it will hold is not known yet. */
function isTemplate(pod: Pod): boolean {
  return pod.validationErrors().some(({ field }) => holdsPlaceholder(field.value));
}

function missingPods({ host, node, pods, failures, cluster, configs }: Snapshot): RuleFinding[] {
  const running = (name: string): Component | undefined => containerAmong(pods, name);
  // A host may well run etcd alone.
  const isControlPlane =
    CONTROL_PLANE.some((name) => name !== ETCD && running(name)) ||
    // kubeadm writes the manifests before the kubelet has asked for its certificate.
    [`${KUBERNETES_DIR}/scheduler.conf`, `${KUBELET_ROOT}/pki/kubelet-client-current.pem`].every((path) =>
      isKnownToHave(host, path),
    );
  if (!node || !isControlPlane) return [];
  const inputs = [cluster?.config, ...configs, node.givenConfig].find((each) => each?.inputs)?.inputs;
  const needsEtcd = inputs ? hasLocalEtcd(inputs.cluster) : usesStackedEtcd(running(API_SERVER));
  const isUnreadable = (name: string): boolean =>
    failures.some(({ location }) => posix.parse(location?.file ?? '').name === name);
  const isMangled = (name: string): boolean => pods.some((pod) => pod.name === name);
  return CONTROL_PLANE.filter(
    (name) => (name !== ETCD || needsEtcd) && !running(name) && !isUnreadable(name) && !isMangled(name),
  ).map((name) => ({
    severity: 'error',
    message: `this control plane has no ${name}`,
    location: { file: `${MANIFESTS_DIR}/${name}.yaml` },
    remedy:
      name === ETCD
        ? 'Restore its manifest from a backup. kubeadm keeps some in /etc/kubernetes/tmp.'
        : `Restore its manifest, or write it with \`kubeadm init phase control-plane ${name.replace('kube-', '')} --config FILE\`.`,
  }));
}

/** By the address and the CA that kubeadm gives its own etcd. */
function usesStackedEtcd(apiServer: Component | undefined): boolean {
  const flag = (name: string): string => apiServer?.args.findLast((each) => each.name === name)?.value ?? '';
  return (
    /^https:\/\/(127\.0\.0\.1|\[::1\]):2379$/.test(flag('etcd-servers')) &&
    flag('etcd-cafile').endsWith('/etcd/ca.crt')
  );
}

function configFindings({ node }: Snapshot, { inputs, patches }: KubeadmConfig): RuleFinding[] {
  if (!inputs) return [];
  // Away from the node, its patches directory is not expected to be there.
  const failures = [node && patches?.failure, attempt(() => generateKubeletConfig(inputs))];
  return [
    ...failures.filter((each) => each instanceof PatcherError).flatMap(kubeadmFailure),
    ...podNamesIn(inputs.cluster).flatMap((name) => generatedFindings(name, inputs)),
  ];
}

function generatedFindings(name: ControlPlaneName, inputs: KubeadmInputs): RuleFinding[] {
  const pod = attempt(() => checkedManifest(name, inputs));
  if (pod instanceof PatcherError) return kubeadmFailure(pod);
  return (isTemplate(pod) ? [] : ownErrors(pod))
    .filter(({ kind }) => kind !== 'unknown-field')
    .map(({ field, message, remedy }) => ({
      severity: 'at-risk',
      message: `the kubelet will reject the ${name} that kubeadm writes: ${message}`,
      location: whereIs({ field: originOf(name, inputs, field) }),
      remedy,
    }));
}

function kubeadmFailure({ code, message, location, remedy }: PatcherError): RuleFinding[] {
  if (code === 'template') return [];
  if (code === 'unreadable') return [{ severity: 'unknown', message, location, remedy }];
  return [
    {
      severity: 'at-risk',
      message: `kubeadm will fail: ${message.replace(/^kubeadm rejects this: /, '')}`,
      location,
      remedy,
    },
  ];
}
