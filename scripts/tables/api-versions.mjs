// The versions that --runtime-config may name. A server knows some that it no longer serves.
import { bed, remembered } from './bed.mjs';

const GROUPS = `admission.k8s.io admissionregistration.k8s.io apiextensions.k8s.io apiregistration.k8s.io apps
  auditregistration.k8s.io authentication.k8s.io authorization.k8s.io autoscaling batch certificates.k8s.io
  coordination.k8s.io discovery.k8s.io events.k8s.io extensions flowcontrol.apiserver.k8s.io imagepolicy.k8s.io
  internal.apiserver.k8s.io networking.k8s.io node.k8s.io policy rbac.authorization.k8s.io resource.k8s.io
  scheduling.k8s.io settings.k8s.io storage.k8s.io storagemigration.k8s.io`.split(/\s+/);
const VERSIONS = 'v1 v1alpha1 v1alpha2 v1alpha3 v1beta1 v1beta2 v1beta3 v2 v2alpha1 v2beta1 v2beta2'.split(
  ' ',
);

const packageOf = (name) => name.replace(/^internal\./, 'apiserverinternal.').replace(/\.[^/]*/, '');

// The server reads the missing policy only after it has taken --runtime-config, and before it needs etcd.
const ARGS = `--etcd-servers=http://127.0.0.1:1 --cert-dir=/run/certs --audit-policy-file=/absent
  --service-account-issuer=https://a --service-account-key-file=/run/sa.key
  --service-account-signing-key-file=/run/sa.key`.split(/\s+/);

async function rejectedAmong(sandbox, apiServer, names) {
  const { stderr } = await sandbox.run([apiServer.path, ...ARGS, `--runtime-config=${names.join()}`]);
  const groups = /unknown api groups ([\w.,]+)/.exec(stderr)?.[1].split(',') ?? [];
  const version = /group version (\S+) that has not been registered/.exec(stderr)?.[1];
  const rejected = names.filter((name) => name === version || groups.includes(name.replace(/\/.*/, '')));
  if (rejected.length === 0 && !/audit policy/.test(stderr))
    throw new Error(`${apiServer.topic}:\n${stderr}`);
  return rejected;
}

export async function askApiVersions(apiServer) {
  const all = GROUPS.flatMap((group) => VERSIONS.map((version) => `${group}/${version}`));
  const linked = apiServer.mentioned(all.map((name) => `/${packageOf(name)}.`));
  const candidates = all.filter((name) => linked.includes(`/${packageOf(name)}.`));
  return remembered(`${apiServer.topic}-api-versions`, candidates, async (names) => {
    const sandbox = await bed.openSandbox();
    await sandbox.must('openssl genrsa -out /run/sa.key');
    for (;;) {
      const rejected = await rejectedAmong(sandbox, apiServer, names);
      if (rejected.length === 0) return Object.fromEntries(names.map((name) => [name, {}]));
      names = names.filter((name) => !rejected.includes(name));
    }
  });
}
