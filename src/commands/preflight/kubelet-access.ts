// Whether the API server and the kubelets accept each other. No probe shows that.
import { UNVERIFIED_KUBELETS } from '../../change/gate/outages';
import type { Inspection } from '../../change/inspection';
import { isIgnored } from '../../change/options';
import type { RuleOptions } from '../../change/options';
import { ApiError, caught } from '../../cluster/api';
import { valueAt } from '../../data';
import { credentialsOf } from '../../node/certificates';
import { KUBELET_CA_FLAG, whyKubeletUntrusted } from '../../node/certificates/kubelet-trust';
import { identityOf } from '../../node/certificates/pem';
import type { Snapshot } from '../../node/snapshot';
import { certificates } from '../../rules/certificates';
import { inOrder, word } from '../../rules/certificates/commands';
import { healthFrom } from './pod-health';
import type { Health } from './pod-health';

export async function accessToKubelets(
  inspection: Inspection,
  snapshot: Snapshot,
  options: RuleOptions,
): Promise<Health> {
  if (isIgnored(certificates, options)) return healthFrom([]);
  const cause = whyKubeletUntrusted(snapshot);
  if (cause === undefined) return permissionOf(inspection, snapshot);
  return healthFrom([
    {
      rule: certificates.name,
      severity: 'error',
      message: `logs and exec fail: the API server has --${KUBELET_CA_FLAG}, and ${cause}`,
      remedy: UNVERIFIED_KUBELETS.steps,
    },
  ]);
}

/** A newer kubeadm gives the API server a client certificate without a group. `join` does not make the binding that it needs. */
async function permissionOf({ cluster }: Inspection, snapshot: Snapshot): Promise<Health> {
  const credential = credentialsOf(snapshot).credentials.find(
    ({ owner }) => owner.kind === 'kubeadm' && owner.name === 'apiserver-kubelet-client',
  );
  const identity = credential?.chain[0] && identityOf(credential.chain[0]);
  if (!cluster?.api || !identity || identity.groups.length > 0) return healthFrom([]);
  // A review stores nothing. A kubelet asks the same question.
  const resourceAttributes = { verb: 'get', resource: 'nodes', subresource: 'proxy' };
  const review = await cluster.api
    .call({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
      body: { spec: { user: identity.user, groups: ['system:authenticated'], resourceAttributes } },
    })
    .catch(caught);
  if (review instanceof ApiError)
    return healthFrom([`the API server's access to kubelets (${review.message})`]);
  if (valueAt(review, ['status', 'allowed']) === true) return healthFrom([]);
  const binding = `kubectl create clusterrolebinding kubeadm:apiserver-kubelet-client --clusterrole system:kubelet-api-admin --user ${word(identity.user)}`;
  return healthFrom([
    {
      rule: certificates.name,
      severity: 'error',
      message: 'the kubelets refuse this API server, so logs and exec are Forbidden',
      detail: `Its certificate has no group, and no role is bound to the user ${identity.user}.`,
      location: { file: credential.path },
      remedy: inOrder([binding], 'Run:'),
    },
  ]);
}
