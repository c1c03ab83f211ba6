import { eventually } from './eventually';
import { Host } from './host';
import type { Job } from './job';
import { CONFIG, initConfig } from './kubeadm-config';
import { ADDRESS, sandboxParts, type SandboxOptions } from './sandbox';
import { tool, VERSION } from './tools';

const PKI = '/etc/kubernetes/pki';
const ADMIN = ['--client-name=kubernetes-admin', '--org=kubeadm:cluster-admins'];

const IDENTITIES = {
  admin: ADMIN,
  kubelet: ['--client-name=system:node:node1', '--org=system:nodes'],
  nobody: ['--client-name=nobody'],
  expired: [...ADMIN, '--validity-period=-1m'],
};

export class ApiServer extends Host {
  private server?: Job;

  /** Writes a kubeconfig in the sandbox and returns its path. */
  async kubeconfig(identity: keyof typeof IDENTITIES, path = `/run/${identity}.conf`): Promise<string> {
    const mint = ['kubeadm', 'kubeconfig', 'user', '--config', CONFIG.init, ...IDENTITIES[identity]];
    await this.write(path, await this.must(mint), 0o600);
    return path;
  }

  /** Starts the API server, again after `stop`, and waits until it is ready. */
  async serve(): Promise<void> {
    const server = (this.server = this.start([
      'kube-apiserver',
      '--etcd-servers=http://127.0.0.1:2379',
      '--authorization-mode=Node,RBAC',
      '--enable-admission-plugins=NodeRestriction',
      '--allow-privileged',
      '--service-cluster-ip-range=10.96.0.0/12',
      `--client-ca-file=${PKI}/ca.crt`,
      `--tls-cert-file=${PKI}/apiserver.crt`,
      `--tls-private-key-file=${PKI}/apiserver.key`,
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${PKI}/sa.pub`,
      `--service-account-signing-key-file=${PKI}/sa.key`,
    ]));
    await eventually(() => this.must(asSuperAdmin('get --raw /readyz'))).catch((cause) => {
      throw new Error(`the API server is not ready:\n${server.stderr.slice(-4000)}`, { cause });
    });
  }

  /** Kills the API server, so that connections are refused. etcd keeps the data. */
  async stop(): Promise<void> {
    this.server?.kill('SIGKILL');
    await this.server?.result;
  }
}

const asSuperAdmin = (args: string): string =>
  `kubectl --kubeconfig /etc/kubernetes/super-admin.conf ${args}`;

/** A sandbox with etcd, an API server, and the certificates, kubeconfigs and ConfigMaps of an unfixed init. */
export async function startApiServer(
  version = VERSION,
  { usr }: Pick<SandboxOptions, 'usr'> = {},
): Promise<ApiServer> {
  const etcd = await tool('etcd');
  const api = new ApiServer(...(await sandboxParts({ version, usr })));
  const phase = (name: string): Promise<string> =>
    api.must(`kubeadm init phase ${name} --config ${CONFIG.init}`);
  try {
    api.start([etcd, '--data-dir=/run/etcd']);
    await api.write(CONFIG.init, initConfig(version, ADDRESS));
    await phase('certs all');
    await phase('kubeconfig all');
    await api.must('mkdir -p ~/.kube /etc/kubeadm/patches; ln -s /etc/kubernetes/admin.conf ~/.kube/config');
    await api.serve();
    await api.must(
      asSuperAdmin(
        'create clusterrolebinding kubeadm:cluster-admins --clusterrole=cluster-admin --group=kubeadm:cluster-admins',
      ),
    );
    // Before 1.34, upload-config also annotates the Node.
    const labels = { 'kubernetes.io/hostname': 'node1' };
    await api.apply({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'node1', labels } });
    await phase('upload-config all');
    return api;
  } catch (error) {
    await api.destroy();
    throw error;
  }
}
