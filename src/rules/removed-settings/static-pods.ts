// From 1.34 the kubelet rejects a static pod that names an object of the API.
import { unlessFailed } from '../../errors';
import type { RuleFinding } from '../../finding';
import type { Field } from '../../formats/document';
import { whereIs } from '../../formats/located';
import { CONTROL_PLANE, KUBELET } from '../../kubeadm/components';
import { apiReferencesIn } from '../../kubeadm/pod-api/api-references';
import { gateStatesOf } from '../../node/gates';
import { generateManifest } from '../../node/generate';
import { podOf } from '../../node/pods/pod';
import { firstFrom, kubeletSpan } from '../../node/releases';
import { configIn } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { layersOf } from './releases';

const GATE = 'PreventStaticPodAPIReferences';
const [FIRST_REJECTING, FIRST_WITHOUT_GATE] = [34, 37];

export function staticPodFindings(snapshot: Snapshot): RuleFinding[] {
  const { node, pods } = snapshot;
  const present = pods.flatMap(({ name, field }) =>
    apiReferencesIn(field).map((reference) => ({
      name,
      key: reference.key,
      field: reference,
      isPresent: true,
    })),
  );
  const patched = patchedReferences(snapshot).filter(
    ({ name, key }) => !present.some((each) => each.name === name && each.key === key),
  );
  if (!node || present.length + patched.length === 0) return [];
  const span = kubeletSpan(snapshot);
  const isAllowed = gateStatesOf(KUBELET, node.kubelet ? layersOf(node.kubelet) : []).get(GATE) === false;
  const release = firstFrom(span, isAllowed ? FIRST_WITHOUT_GATE : FIRST_REJECTING);
  if (release === undefined) return [];
  return [...present, ...patched].map(({ name, key, field, isPresent }) => {
    const isNow = isPresent && release === span.running;
    return {
      severity: isNow ? 'error' : 'at-risk',
      message: `the kubelet 1.${release} ${isNow ? 'rejects' : 'will reject'} ${name}: a static pod may not have \`${String(key)}\``,
      location: whereIs({ field }),
      remedy:
        'Remove it: a static pod never got what it names. Give the pod a file of the host instead, or the runtime its registry credentials.',
      blocksPod: isNow,
      due: release === span.running ? undefined : { release, setting: `${name} ${String(key)}` },
    };
  });
}

/** Those that a patch will add. */
function patchedReferences(
  snapshot: Snapshot,
): { name: string; key: Field['key']; field: Field | undefined; isPresent: boolean }[] {
  const [inputs, patches = []] = [configIn(snapshot)?.inputs, snapshot.node?.patches?.all];
  return CONTROL_PLANE.flatMap((name) => {
    const own = patches.filter(({ target }) => target === name);
    if (!inputs || own.length === 0 || !podOf(snapshot.pods, name)) return [];
    const references = unlessFailed(() =>
      apiReferencesIn(generateManifest(name, { ...inputs, patches }).field),
    );
    return (references ?? []).map(({ key }) => {
      const field = own.find((patch) => JSON.stringify(patch.field.value).includes(String(key)))?.field;
      return { name, key, field, isPresent: false };
    });
  });
}
