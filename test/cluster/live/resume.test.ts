import { CONFIG, eventually, PLUGIN_DIR, startControlPlanes, VERSION } from '../bed';
import { expectStatus, storedDirectories } from '../operator';

/** `kubeadm reset` needs a container runtime, so this removes what the bed's own init has left. */
async function nodeBeforeInit() {
  const [node] = await startControlPlanes({ version: VERSION, usr: 'read-only' });
  await node.must('rm /etc/kubernetes/manifests/*');
  await eventually(async () => (await node.run(['pgrep', '^(etcd|kube-)'])).status === 1);
  await node.must('rm -r /etc/kubernetes/{*.conf,pki} /var/lib/etcd /var/lib/kubelet/*');
  return node;
}

test('--resume finishes an init that stopped after its upload', async () => {
  const node = await nodeBeforeInit();
  const init = ['kubeadm', 'init', '--config', CONFIG.init];
  // A config in a pipe cannot be corrected beforehand, so this pod is fixed while kubeadm waits for it.
  await node.must(`cat ${CONFIG.init} |
    kubeadm-patcher post-init -- kubeadm init --config /dev/stdin --skip-phases=preflight,bootstrap-token,show-join-command,addon`);
  const clusterInfo = () => node.run('kubectl -n kube-public get configmap cluster-info');
  expect(await clusterInfo()).toMatchObject({ status: 1 });

  await expectStatus(node, 0, 'post-init', '--resume', '--', ...init);

  expect(await clusterInfo()).toMatchObject({ status: 0 });
  expect(await storedDirectories(node)).toEqual([PLUGIN_DIR, PLUGIN_DIR]);
  expect(await expectStatus(node, 0, 'post-init', '--resume', '--', ...init)).toContain('nothing to resume');
});
