import { existsSync } from 'node:fs';
import { destroyAll, inMountNamespace, startApiServer } from './bed';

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
