import { posix } from 'node:path';
import { isSameData } from '../data';
import type { Fix, RuleFinding } from '../finding';
import type { Host } from '../host/host';
import { isKnownToHave } from '../host/view';
import { STRAYS_DIR } from '../kubeadm/paths';
import { whyUnmountable } from '../kubeadm/volume';
import { differenceBetween } from '../node/pods/static-pods';
import type { Manifest, StaticPod } from '../node/pods/static-pods';
import type { Rule } from './rule';

export const strayManifest: Rule = {
  name: 'stray-manifest',
  summary: 'No second file in the manifests directory defines the same pod.',
  why: 'The kubelet runs every file there whose name does not start with a dot, and of two files for one pod it runs the one whose name sorts last. So kube-controller-manager.yaml.bak silently undoes an edit to kube-controller-manager.yaml.',
  fix: `A copy that loses to the original, equals it, or cannot start is moved to ${STRAYS_DIR} and kept for good. A copy that runs and differs in any other way is shown with its diff, and you choose.`,
  options: [],
  check: ({ host, node }) =>
    (node?.staticPods ?? []).flatMap((pod) => pod.copies.map((copy) => judge(host, pod, copy))),
};

function judge(host: Host, { original, running }: StaticPod, copy: Manifest): RuleFinding {
  const location = { file: copy.path };
  const remedy = moveAside(host, copy);
  if (copy !== running) {
    return {
      severity: 'warning',
      message: `this is a second file for the pod in ${original.path}`,
      location,
      remedy,
      // It could take over once the copy that runs has gone.
      blocksPod: running !== original,
    };
  }
  const message = `the kubelet runs this copy instead of ${original.path}`;
  if (isSameData(copy.pod.field.value, original.pod.field.value)) {
    const detail = 'They are equal now, so any change to the original would be ignored.';
    return { severity: 'error', message, detail, location, remedy, blocksPod: true };
  }
  const [obstacle] = copy.pod.containers.flatMap(({ mounts }) =>
    mounts.flatMap((mount) => whyUnmountable(host, mount) ?? []),
  );
  if (obstacle)
    return {
      severity: 'error',
      message,
      detail: `It cannot start. ${obstacle}`,
      location,
      remedy,
      blocksPod: true,
    };
  return {
    severity: 'error',
    message,
    detail: differenceBetween(original, copy),
    location,
    remedy: `Put what you want into ${posix.basename(original.path)}, then move the copy out of the directory.`,
  };
}

function moveAside(host: Host, { path }: Manifest): Fix {
  const usual = posix.join(STRAYS_DIR, posix.basename(path));
  let to = usual;
  for (let suffix = 2; isKnownToHave(host, to); suffix++) to = `${usual}.${suffix}`;
  return { does: `moves it to ${to}`, actions: [{ kind: 'move', from: path, to }] };
}
