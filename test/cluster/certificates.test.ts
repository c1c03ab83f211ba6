// The rule `certificates`, on files that real kubeadm wrote and openssl then spoilt.
import { CONFIG, openSandbox, VERSION, type Host } from './bed';
import { initConfig } from './bed/kubeadm-config';
import { ADDRESS } from './bed/sandbox';
import { findingsOf, reportOf } from './operator';
import { expireAll, PKI, withOpenssl } from './resign';

const KUBELET_PKI = '/var/lib/kubelet/pki';
const CURRENT = `${KUBELET_PKI}/kubelet-client-current.pem`;
const OFFLINE = ['--offline', '--config', CONFIG.init];
const day = (days: number) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);

let host: Host;

const findingsAfter = async (script: string) => {
  await withOpenssl(host, script);
  return findingsOf(host, 'certificates', ...OFFLINE);
};
const remedies = async () =>
  (await reportOf(host, 'preflight', ...OFFLINE)).findings.flatMap((each) =>
    each.rule === 'certificates' ? [each.remedy] : [],
  );

/** As the kubelet leaves it once it has asked for its own certificate. */
const rotated = (from: number, to: number) => `
  resign_kubeconfig kubelet ${PKI}/ca ${from} ${to}; mkdir -p ${KUBELET_PKI}
  for part in certificate key; do sed -n "s/.*client-$part-data: //p" ../kubelet.conf | base64 -d; done >${CURRENT}
  sed -i -E 's#(client-(certificate|key))-data: .*#\\1: ${CURRENT}#' ../kubelet.conf`;
const selfSigned = (name: string) =>
  `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=kubernetes -days 999 -keyout ${name}.key -out ${name}.crt`;

beforeAll(async () => {
  host = await openSandbox({ storage: 'disk' });
  await host.write(CONFIG.init, initConfig(VERSION, ADDRESS));
  await host.must(`mkdir -p /etc/kubeadm/patches /etc/systemd/system
    for phase in 'certs all' 'kubeconfig all' 'etcd local' 'control-plane all' kubelet-start; do
      kubeadm init phase $phase --config ${CONFIG.init}; done
    printf '[Service]\\nExecStart=/usr/bin/kubelet --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml\\n' >/etc/systemd/system/kubelet.service
    tar cf /run/stock.tar /etc/kubernetes /etc/kubeadm /var/lib/kubelet`);
});
beforeEach(() => host.must('rm -rf /etc/kubernetes /var/lib/kubelet; tar xf /run/stock.tar'));

describe('no finding', () => {
  test("on kubeadm's own, of which there are fifteen", async () => {
    expect(await findingsAfter('')).toEqual([]);
    expect((await reportOf(host, 'preflight', ...OFFLINE)).checked).toContain('15 certificates');
  });

  test.each([
    ['with external CAs', 'rm ca.key front-proxy-ca.key etcd/ca.key'],
    [
      'with an external etcd, whose clients have another CA',
      `rm ../manifests/etcd.yaml; ${selfSigned('other')}; resign $PWD/apiserver-etcd-client.crt $PWD/other -1 200`,
    ],
    [
      'for an expired file that nothing uses',
      'rm ../manifests/etcd.yaml; resign $PWD/etcd/peer.crt $PWD/etcd/ca -9 -1',
    ],
    ['on a worker', `${rotated(-1, 364)}; rm -r ../manifests ../*admin.conf etcd apiserver* ca.key`],
    ['for a certificate that the kubelet rotates, ten days before its end', rotated(-355, 10)],
    [
      'for a bundle that keeps an expired CA',
      `${selfSigned('old')}; resign $PWD/old.crt $PWD/old -9 -1; cat old.crt >>ca.crt`,
    ],
    [
      'for a certificate of an intermediate CA',
      `${selfSigned('inner')}; resign $PWD/inner.crt $PWD/ca -1 999; resign $PWD/apiserver.crt $PWD/inner -1 200; cat inner.crt >>apiserver.crt`,
    ],
    ['for files with Windows line ends', "sed -i 's/$/\\r/' *.crt *.key ../*.conf"],
    ['91 days before the end', 'resign $PWD/apiserver.crt $PWD/ca -1 91'],
  ])('%s', async (_, script) => expect(await findingsAfter(script)).toEqual([]));
});

test.each([
  [
    'resign $PWD/apiserver.crt $PWD/ca -1 60',
    `warning: apiserver.crt expires on ${day(60)}, in less than 90 days`,
  ],
  [
    'resign $PWD/etcd/peer.crt $PWD/etcd/ca -1 20',
    `at-risk: etcd/peer.crt expires on ${day(20)}, in less than 30 days`,
  ],
  [
    'resign $PWD/front-proxy-ca.crt $PWD/front-proxy-ca -9 -2',
    `error: front-proxy-ca.crt expired on ${day(-2)}`,
  ],
  [
    'resign_kubeconfig scheduler $PWD/ca -9 -2',
    `error: the certificate in scheduler.conf expired on ${day(-2)}`,
  ],
  [
    'resign_kubeconfig kubelet $PWD/ca -9 20',
    `at-risk: the certificate in kubelet.conf expires on ${day(20)}, in less than 30 days`,
  ],
  [rotated(-9, -2), `error: kubelet-client-current.pem expired on ${day(-2)}`],
  ['resign $PWD/apiserver.crt $PWD/ca 2 300', `error: apiserver.crt is not valid before ${day(2)}`],
  [
    `${selfSigned('other')}; resign $PWD/apiserver.crt $PWD/other -1 300`,
    `error: apiserver.crt is not signed by ${PKI}/ca.crt`,
  ],
  [
    'resign_kubeconfig admin $PWD/etcd/ca -1 300',
    `error: the certificate in admin.conf is not signed by ${PKI}/ca.crt`,
  ],
  ['cp sa.key front-proxy-client.key', 'error: front-proxy-client.crt does not match front-proxy-client.key'],
  ['cp sa.key ca.key', 'error: ca.crt does not match ca.key'],
  [': >../scheduler.conf', 'error: scheduler.conf holds no certificate in PEM'],
  [': >../kubelet.conf', 'error: kubelet.conf holds no certificate in PEM'],
  [': >apiserver.key', 'error: apiserver.crt cannot be used: apiserver.key is no plain PEM key'],
  [
    'openssl x509 -in apiserver.crt -outform der -out der; mv der apiserver.crt',
    'error: apiserver.crt holds no certificate in PEM',
  ],
  [
    `mkdir ${KUBELET_PKI}; ${selfSigned(`${KUBELET_PKI}/kubelet`)}; resign ${KUBELET_PKI}/kubelet.crt ${KUBELET_PKI}/kubelet -9 -2`,
    `warning: kubelet.crt expired on ${day(-2)}`,
  ],
  [
    `${selfSigned('own')}; resign $PWD/own.crt $PWD/own -9 -2; printf 'tlsCertFile: ${PKI}/own.crt\\ntlsPrivateKeyFile: ${PKI}/own.key\\n' >>/var/lib/kubelet/config.yaml`,
    `error: own.crt expired on ${day(-2)}`,
  ],
  [
    `sed -i 's/^controlPlaneEndpoint: .*/controlPlaneEndpoint: api.example.test/' ${CONFIG.init}`,
    'at-risk: apiserver.crt lacks api.example.test, which the configuration names',
  ],
])('%#: %s', async (script, finding) => {
  expect(await findingsAfter(script)).toEqual([expect.stringContaining(finding)]);
});

test('if every certificate has expired, each is an error, and the commands are printed once', async () => {
  await expireAll(host);
  const { status, stdout } = await host.run(['kubeadm-patcher', 'preflight', ...OFFLINE]);
  expect(status).toBe(1);
  expect(stdout.match(/^\[ERROR certificates\] .* expired on /gm)).toHaveLength(12);
  expect(stdout.match(/kubeadm certs renew.*/g)).toEqual(['kubeadm certs renew all']);
});

test('kubeadm is not asked to renew what an external CA has signed', async () => {
  await findingsAfter('resign $PWD/apiserver.crt $PWD/ca -9 -1; rm ca.key');
  expect(await remedies()).toEqual([expect.stringContaining('is an external CA')]);
});

test("a worker's new kubelet.conf gets its old server back", async () => {
  await findingsAfter(
    `${rotated(-9, -2)}; rm -r ../manifests ca.key; sed -i 's|server: .*|server: https://lb.example.test:8443|' ../kubelet.conf`,
  );
  expect(await remedies()).toEqual([
    expect.stringContaining("sed -i 's|server: .*|server: https://lb.example.test:8443|'"),
  ]);
});

test('kubeadm is not asked for a name that it would refuse', async () => {
  await findingsAfter(
    'openssl req -x509 -key apiserver.key -subj /CN=kube-apiserver -CA ca.crt -CAkey ca.key -days 300 -addext subjectAltName=DNS:k8s_lb.test -out apiserver.crt',
  );
  expect(await remedies()).toEqual([
    expect.stringMatching(/^kubeadm issues no certificate for k8s_lb.test\./),
  ]);
});

test('no key is in a report, even of a kubeconfig that does not parse', async () => {
  const key = (await host.must("sed -n 's/.*client-key-data: //p' /etc/kubernetes/admin.conf")).slice(60, 90);
  await host.must("sed -i 's/client-key-data: /client-key-data: [/' /etc/kubernetes/admin.conf");
  const report = await reportOf(host, 'preflight', ...OFFLINE);
  expect(report.findings).toContainEqual(
    expect.objectContaining({ rule: 'certificates', severity: 'unknown' }),
  );
  expect(JSON.stringify(report)).not.toContain(key);
});

test('one CA for clients and the front proxy needs allowed names from 1.35', async () => {
  const lookAhead = async () =>
    (await findingsOf(host, 'removed-settings', '--offline', '--kubernetes-version=1.35'))
      .filter((each) => each.includes('kube-apiserver'))
      .join();
  await host.must(`cat ${PKI}/ca.crt >>${PKI}/front-proxy-ca.crt`);
  expect(await lookAhead()).toBe('');
  await host.must('sed -i /requestheader-allowed-names/d /etc/kubernetes/manifests/kube-apiserver.yaml');
  expect(await lookAhead()).toMatch(
    /^at-risk: kube-apiserver 1.35 will not start .* no --requestheader-allowed-names$/,
  );
});
