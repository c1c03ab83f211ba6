import { preflight, repair } from '../../src';
import { shownLine } from '../../src/formats/conceal';
import { unifiedDiff } from '../../src/formats/diff';
import { isKnownName } from '../../src/settings/describe';
import { writtenNode } from '../adopt/node';
import { edited, MANIFESTS, stock } from '../rules/nodes';
import { MANIFEST, sampleNode } from '../support/sample-node';

const SECRET = 'Zq7hunter2';

test.each([
  `# kubeadm join --certificate-key ${SECRET}`,
  `path: /etc/kubernetes # was ${SECRET}`,
  `AZURE_STORAGE_KEY=${SECRET}`,
  `export ANYTHING="${SECRET}"`,
  `- value: ${SECRET}\n  name: PLAIN`,
  `- {value: ${SECRET}, name: PLAIN}`,
  `"odd": "${SECRET}",`,
  `word = '''\n${SECRET}\n'''`,
  `word = "${SECRET}"`,
  `note: |\n  ${SECRET}`,
  `note: |\n  ${SECRET}==`,
  `- --odd=${SECRET}`,
  `- --odd\n- ${SECRET}`,
  `- --odd ${SECRET}`,
  `url: https://example.com/hook/${SECRET}`,
  `url: https://192.0.2.1?key=${SECRET}`,
  `blob: /${SECRET}/AAAA`,
  `ExecStart=/usr/bin/agent -k ${SECRET}`,
  `name: two words ${SECRET}`,
  `path: ${SECRET}`,
  `- --master=https://bob:a/${SECRET}@192.0.2.10:6443`,
  `- --discovery=https://discovery.example/${SECRET}`,
  `- --manifest-url=https://example.com/${SECRET}`,
  '- --discovery-password=/hunter2',
  `config:\n- ${SECRET}`,
  `- --initial-cluster-token=${SECRET}`,
  `- --oidc-issuer-url=https://id.example/?sig=${SECRET}`,
  `- --v=2 --odd ${SECRET}`,
  `- name: odd\n  value: ${SECRET}`,
  `env:\n- name: v\n  value: ${SECRET}`,
  `# Written by kubeadm-patcher. ${SECRET}`,
  `env:\n- name: A\n  value: ${SECRET}\r`,
])('beside a change, %j shows no secret', (text) => {
  const diff = unifiedDiff(
    { name: 'a', text: `${text}\nx: 1\n` },
    { name: 'a', text: `${text}\nx: 2\n` },
    { isKnown: isKnownName },
  );
  expect(diff).toContain('+x: 2');
  expect(diff).not.toContain('hunter2');
});

test.each([
  '    - --bind-address=127.0.0.1',
  '    - --kubeconfig=/etc/kubernetes/scheduler.conf',
  '    - --etcd-servers=https://[::1]:2379',
  '    - --leader-elect=true',
  '    - --feature-gates=WatchList=true,CBORServingAndStorage=false',
  '    - kube-scheduler',
  '    image: registry.k8s.io/kube-scheduler:v1.34.3',
  '        cpu: 250m',
  '  volumes:',
  '[plugins."io.containerd.grpc.v1.cri".cni]',
  '  bin_dirs = ["/opt/cni/bin", "/usr/libexec/cni"]',
  'apiServer: {}',
  '',
])('%j is known to be harmless', (line) => {
  expect(shownLine(line, 0)).toBe(line);
});

test.each([
  `Environment="AZURE_STORAGE_KEY=${SECRET}" "KUBELET_ARGS=--v=2"`,
  `KUBELET_EXTRA_ARGS=--v=2 --storage-driver-pw=${SECRET}`,
  `KUBELET_EXTRA_ARGS="--v=2 --storage-driver-pw ${SECRET}"`,
  `- --v=2 # ${SECRET}`,
])('the changed line %j shows our flag, and not what else it holds', (line) => {
  expect(shownLine(line, 0, isKnownName)).toMatch(/^(?!.*hunter2).*--v=2/);
});

test.each([
  '- --tls-min-version=VersionTLS12',
  '- --kubelet-client-key=/etc/kubernetes/pki/apiserver-kubelet-client.key',
  '- --controllers=*,bootstrapsigner,tokencleaner',
  '- name: oidc-username-claim\n  value: email',
  'cpuManagerPolicy: static',
  'tlsCipherSuites:\n- TLS_AES_128_GCM_SHA256\n- TLS_AES_256_GCM_SHA384',
])('beside a change, %j is shown, since Kubernetes defines it', (text) => {
  const diff = unifiedDiff(
    { name: 'a', text: `${text}\nx: 1\n` },
    { name: 'a', text: `${text}\nx: 2\n` },
    { isKnown: isKnownName },
  );
  expect(diff).toContain(text.replace(/^/gm, ' '));
});

test("a variable's value is hidden even where it is plain, and on a line of ours", () => {
  const text = 'a:\n  env:\n  - name: PIN\n    value: "1234"\n  port: 1234\n';
  const at = (word: string) => shownLine(text, text.indexOf(word), isKnownName);
  expect([at('PIN'), at('value'), at('port')]).toEqual(['  - name: PIN', '    value: ***', '  port: 1234']);
});

test("neither a repair nor a stray copy's diff shows what is beside a change", async () => {
  const manifest = edited(
    stock(MANIFEST),
    '    - --kubeconfig',
    `    - --kind-of-key=${SECRET}\n    - --kubeconfig`,
  );
  const node = sampleNode({ [MANIFEST]: manifest });
  const report = await repair(node.options);
  node.write({ [`${MANIFESTS}/zz.yaml`]: node.read(MANIFEST).replace(SECRET, `${SECRET}-old`) });

  const text = JSON.stringify([report, await preflight(node.options)]);

  expect(text).toContain('--kind-of-key=***');
  expect(text).not.toContain(SECRET);
});

test("drift shows the values of Kubernetes' own flags, and hides any other", async () => {
  const node = writtenNode();
  node.addFlag('kube-apiserver', '--oidc-username-claim=email');
  node.addFlag('kube-apiserver', `--vendor-word=${SECRET}`);
  node.addFlag('kube-apiserver', `--oidc-issuer-url=https://${SECRET}@id.example/?sig=${SECRET}`);
  node.addFlag('kube-apiserver', `--vendor-key ${SECRET}`);
  node.addFlag('kube-scheduler', `--master=https://bob:a/${SECRET}@192.0.2.10:6443`);

  const report = await preflight(node.options);

  expect(report.findings.flatMap(({ settings = [] }) => settings.map(({ now }) => now))).toEqual([
    'email',
    '(hidden)',
    'https://***@id.example/?***',
    'true',
    'https://***@192.0.2.10:6443',
  ]);
  expect(JSON.stringify(report)).not.toContain(SECRET);
});
