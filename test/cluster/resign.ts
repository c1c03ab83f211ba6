// Certificates with other dates, issuers and names than kubeadm gave them. openssl signs them.
import type { Host } from './bed';

export const PKI = '/etc/kubernetes/pki';
export const CA_OF = {
  apiserver: 'ca',
  'apiserver-kubelet-client': 'ca',
  'apiserver-etcd-client': 'etcd/ca',
  'front-proxy-client': 'front-proxy-ca',
  'etcd/server': 'etcd/ca',
  'etcd/peer': 'etcd/ca',
  'etcd/healthcheck-client': 'etcd/ca',
};
export const KUBECONFIGS = ['admin', 'super-admin', 'controller-manager', 'scheduler', 'kubelet'];

/**
 * Shell functions. `resign FILE CA FROM TO` signs a certificate again, valid between two days counted from today.
 * `resign_kubeconfig NAME CA FROM TO` does the same inside NAME.conf.
 */
const FUNCTIONS = `
  resign() (
    cd "$(mktemp -d)"; touch index; echo 01 >serial; day() { date -u -d "$1 days" +%Y%m%d%H%M%SZ; }
    printf '%s\\n' '[ca]' default_ca=own '[own]' database=index serial=serial new_certs_dir=. default_md=sha256 \\
      policy=any copy_extensions=copyall preserve=yes '[any]' CN=optional O=optional >conf
    openssl x509 -in "$1" -x509toreq -copy_extensions copy -key "\${KEY:-\${1%.crt}.key}" -out request \\
      -ext subjectAltName,keyUsage,extendedKeyUsage,basicConstraints
    openssl ca -batch -notext -config conf -cert "$2.crt" -keyfile "$2.key" -in request -out new \\
      -startdate "$(day "$3")" -enddate "$(day "$4")" 2>log || cat log >&2
    cp new "$1"
  )
  resign_kubeconfig() (
    file=/etc/kubernetes/$1.conf; cd "$(mktemp -d)"
    sed -n 's/.*client-certificate-data: //p' $file | base64 -d >user.crt
    sed -n 's/.*client-key-data: //p' $file | base64 -d >user.key
    resign "$PWD/user.crt" "\${@:2}"
    sed -i "s|client-certificate-data: .*|client-certificate-data: $(base64 -w0 user.crt)|" $file
  )
  cd ${PKI}`;

/** Runs a script that has those functions, in kubeadm's directory of certificates. */
export const withOpenssl = (host: Host, script: string) => host.must(`${FUNCTIONS}\n${script}`);

export const expireAll = (host: Host) =>
  withOpenssl(
    host,
    [
      ...Object.entries(CA_OF).map(([name, ca]) => `resign ${PKI}/${name}.crt ${PKI}/${ca} -366 -1`),
      ...KUBECONFIGS.map((name) => `resign_kubeconfig ${name} ${PKI}/ca -366 -1`),
    ].join('\n'),
  );

/** As openssl reads them. */
export async function namesIn(host: Host, name: string) {
  const text = await host.must(`openssl x509 -noout -ext subjectAltName -in ${PKI}/${name}.crt`);
  return [...text.matchAll(/(?:DNS|IP Address):([^,\s]+)/g)].map(([, each]) => each).sort();
}
