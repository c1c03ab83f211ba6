// The printed remedies, followed word for word on a running control plane.
import { parse, stringify } from 'yaml';
import { CONFIG, eventually, startControlPlanes, type ControlPlane } from '../bed';
import { expectStatus, findingsOf, storedTexts } from '../operator';
import { expireAll, namesIn, PKI, withOpenssl } from '../resign';

let node: ControlPlane;

beforeAll(async () => {
  [node] = await startControlPlanes();
  // The stand-in reads kubelet.conf afresh, and there is no systemd to restart it.
  await node.write('/opt/bin/systemctl', '#!/bin/sh\n[ "$*" = "restart kubelet" ]\n', 0o755);
});

/** Runs the indented lines of the report, as an operator would paste them. */
async function followRemedy(status: number) {
  const commands = (await expectStatus(node, status, 'preflight', '--no-rehearsal')).match(/^ {4}\S.*/gm);
  // A program that has crashed is not there to be killed.
  await node.must(commands.map((line) => (line.includes('pkill') ? `${line} || true` : line)).join('\n'));
}

test('a name is added, and none that was added by hand is lost', async () => {
  const [init, cluster] = (await node.read(CONFIG.init)).split('---\n').map((text) => parse(text));
  const withNames = (config, names) => ({
    ...config,
    apiServer: { certSANs: names },
    etcd: { local: { ...config.etcd.local, serverCertSANs: names, peerCertSANs: names } },
  });
  const byHand = withNames(cluster, ['by-hand.example.test', '*.wild.example.test', '2001:db8::7']);
  await node.must(
    `cat >/run/by-hand.yaml; rm ${PKI}/{apiserver,etcd/server,etcd/peer}.{crt,key}; kubeadm init phase certs all --config /run/by-hand.yaml`,
    { input: `${stringify(init)}---\n${stringify(byHand)}` },
  );
  const stored = withNames(parse((await storedTexts(node)).kubeadm), ['new.example.test', '198.51.100.7']);
  const patch = JSON.stringify({
    data: { ClusterConfiguration: stringify(stored, { aliasDuplicateObjects: false }) },
  });
  await node.kubectl('-n', 'kube-system', 'patch', 'configmap', 'kubeadm-config', '-p', patch);
  const files = ['apiserver', 'etcd/server', 'etcd/peer'];
  const before = await Promise.all(files.map((name) => namesIn(node, name)));
  expect(before[0]).toContain('by-hand.example.test');
  expect(await findingsOf(node, 'certificates')).toEqual(
    files.map(
      (name) => `warning: ${name}.crt lacks new.example.test and 198.51.100.7, which the configuration names`,
    ),
  );

  await followRemedy(0);

  for (const [index, name] of files.entries())
    expect(await namesIn(node, name)).toEqual([...before[index], 'new.example.test', '198.51.100.7'].sort());
  for (const name of ['new.example.test', 'by-hand.example.test'])
    await eventually(() => node.kubectl('--tls-server-name', name, 'get', '--raw', '/readyz'));
  expect(await expectStatus(node, 0, 'preflight')).not.toContain('certificates]');
});

test('a client certificate without a group gets the binding that it needs', async () => {
  await withOpenssl(
    node,
    `openssl req -x509 -key apiserver-kubelet-client.key -subj /CN=kube-apiserver-kubelet-client -CA ca.crt -CAkey ca.key -days 300 -addext extendedKeyUsage=clientAuth -out apiserver-kubelet-client.crt`,
  );
  const mayProxy = async () =>
    (await node.run('kubectl auth can-i get nodes --subresource proxy --as kube-apiserver-kubelet-client'))
      .stdout;
  expect(await mayProxy()).toBe('no\n');

  await followRemedy(1);

  expect(await mayProxy()).toBe('yes\n');
  await expectStatus(node, 0, 'preflight');
});

test('the two programs whose kubeconfigs are renewed are restarted', async () => {
  await withOpenssl(
    node,
    `resign_kubeconfig controller-manager ${PKI}/ca -9 20; resign_kubeconfig scheduler ${PKI}/ca -9 20`,
  );
  const processes = () => node.must("pgrep -f '^(/bin/)?kube-(controller-manager|scheduler) '");
  const before = (await processes()).trim().split('\n');
  expect(before).toHaveLength(2);

  await followRemedy(3);

  await node.settled();
  expect(
    (await processes())
      .trim()
      .split('\n')
      .filter((pid) => !before.includes(pid)),
  ).toHaveLength(2);
  expect(await findingsOf(node, 'certificates')).toEqual([]);
});

test('a control plane whose certificates have all expired is cured', async () => {
  const before = await namesIn(node, 'apiserver');
  await expireAll(node);
  // As after a reboot.
  await node.must(
    'mv /etc/kubernetes/manifests/* /run/home; sleep 3; mv /run/home/*.yaml /etc/kubernetes/manifests',
  );
  await eventually(async () => /expired|refused/.test((await node.run('kubectl get nodes')).stderr));

  await followRemedy(1);

  await node.settled();
  await eventually(() => node.kubectl('get', '--raw', '/readyz'));
  for (const name of ['controller-manager', 'scheduler', 'kubelet'])
    await node.kubectl('--kubeconfig', `/etc/kubernetes/${name}.conf`, 'auth', 'whoami');
  expect(await expectStatus(node, 0, 'preflight')).toMatch(/^Healthy\./m);
  expect(await namesIn(node, 'apiserver')).toEqual(before);
});
