// What the tests of the .deb and the .rpm share.
import { CHECKOUT } from './bed';

/** Prints the three exit statuses of finding, fixing and checking the sample node's fault. */
export const mainJob = (program: string) => `
  cp -r ${CHECKOUT}/fixtures/coreos-node /run/node
  for command in preflight repair preflight; do
    ${program} $command --root /run/node/root --mountinfo /run/node/mountinfo >/dev/null && echo 0 || echo $?
  done
  grep -c volumeplugins /run/node/root/etc/kubernetes/manifests/kube-controller-manager.yaml`;

/** The flag, the mountPath and the hostPath have the new directory. */
export const MAIN_JOB_DONE = '1\n0\n0\n3\n';
