import type { Node } from './node';

// QEMU translates every program afresh after a resume, and they are slow until it has. Meanwhile the controller manager
// and the scheduler may lose their leases and exit, so only a renewed lease shows that they are here to stay.
const SCRIPT = `
answers() { until curl --silent --fail --insecure --max-time 2 "https://127.0.0.1:$1"; do sleep 3; done; }
for _ in 1 2 3; do answers 6443/readyz; sleep 1; done
since=$(date --utc +%FT%T)
for lease in kube-controller-manager kube-scheduler; do
  until [[ $(kubectl -n kube-system get lease $lease -o 'jsonpath={.spec.renewTime}') > $since ]]; do sleep 5; done
done
answers 10257/healthz; answers 10259/healthz; answers 6443/readyz`;

/** Waits until a resumed control plane is as healthy as when it was saved. */
export async function awaitSettling(node: Node): Promise<void> {
  await node.must(SCRIPT);
}
