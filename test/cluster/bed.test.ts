import { existsSync } from 'node:fs';
import { bootNode, BUSYBOX_IMAGE, destroyAll, eventually, inMountNamespace, startApiServer } from './bed';

afterEach(destroyAll);

test('a mount namespace has a read-only /usr and keeps its files from the machine', async () => {
  const result = await inMountNamespace('touch /etc/left-by-the-bed; mkdir /usr/libexec/kubernetes', {
    usr: 'read-only',
  });

  expect(result.stderr).toContain('Read-only file system');
  expect(existsSync('/etc/left-by-the-bed')).toBe(false);
});

test("the API server holds kubeadm's ConfigMaps and tells identities apart", async () => {
  const api = await startApiServer();
  const readAs = async (identity: Parameters<typeof api.kubeconfig>[0]) =>
    api.run('kubectl -n kube-system get configmap kubeadm-config kubelet-config', {
      env: { KUBECONFIG: await api.kubeconfig(identity) },
    });

  expect(await readAs('admin')).toMatchObject({ status: 0 });
  expect(await readAs('kubelet')).toMatchObject({ status: 0 });
  expect((await readAs('nobody')).stderr).toContain('Forbidden');
  expect((await readAs('expired')).stderr).toContain('You must be logged in');
});

// Prints the name of the node that it runs on, and the name by which the API server knows the pod.
const probe = `
  cat /host/etc/hostname
  chroot /host /usr/bin/kubectl auth whoami --output 'jsonpath={.status.userInfo.username}' \\
    --server "https://$KUBERNETES_SERVICE_HOST" --certificate-authority /etc/kubernetes/pki/ca.crt \\
    --token "$(cat /var/run/secrets/kubernetes.io/serviceaccount/token)" --kubeconfig /dev/null
  echo
  exec sleep 1000`;

const daemonSet = {
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  metadata: { name: 'probe' },
  spec: {
    selector: { matchLabels: { app: 'probe' } },
    template: {
      metadata: { labels: { app: 'probe' } },
      spec: {
        hostNetwork: true,
        hostPID: true,
        tolerations: [{ operator: 'Exists' }],
        volumes: [{ name: 'host', hostPath: { path: '/' } }],
        containers: [
          {
            name: 'probe',
            image: BUSYBOX_IMAGE,
            command: ['sh', '-ec', probe],
            securityContext: { privileged: true },
            volumeMounts: [{ name: 'host', mountPath: '/host' }],
          },
        ],
      },
    },
  },
};

test('a DaemonSet on two read-only nodes sees each host and reaches the API', async () => {
  const controlPlane = await bootNode();
  const [worker] = await Promise.all([bootNode(), controlPlane.init()]);
  await worker.join();
  await controlPlane.apply(daemonSet);

  expect((await worker.sh('mkdir /usr/libexec/kubernetes')).stderr).toContain('Read-only file system');
  await eventually(async () => {
    const logs = await controlPlane.kubectl('logs', '--selector=app=probe');
    expect(logs).toContain('node1\nsystem:serviceaccount:default:default');
    expect(logs).toContain('node2\nsystem:serviceaccount:default:default');
  });
});
