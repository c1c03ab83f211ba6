import { gzipSync } from 'node:zlib';
import { stringify } from 'yaml';
import { DEFAULT_DIR, OPT_DIR } from '../support/sample-node';
import {
  butane,
  cloudInit,
  CONFIG,
  configMap,
  daemonSet,
  documentsOf,
  MANIFEST,
  patchText,
  RELOCATED,
} from './documents';

const desired = { flexVolumeDir: OPT_DIR };
const KUBELET = 'apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n';
const FIXED_KUBELET = `${KUBELET}volumePluginDir: ${OPT_DIR}\n`;
const FIXED_CONFIG = `${CONFIG}controllerManager:
  extraArgs:
  - name: flex-volume-plugin-dir
    value: ${OPT_DIR}
---
${FIXED_KUBELET}`;

describe.each([
  ['a ConfigMap', configMap],
  ['cloud-init', cloudInit],
  ['Butane', butane],
  ['cloud-init in a ConfigMap', (text: string) => configMap(cloudInit(text))],
  ['Butane with CRLF', (text: string) => butane(text).replaceAll('\n', '\r\n')],
])('in %s', (_, wrap) => {
  test.each([
    ['a static pod', MANIFEST, RELOCATED],
    ['a kubelet config', KUBELET, FIXED_KUBELET],
    ['a kubeadm config', CONFIG, FIXED_CONFIG],
  ])('%s is edited in place', (_, before, after) => {
    expect(patchText(wrap(before), desired)).toMatchObject({ exitCode: 0, output: wrap(after) });
    expect(patchText(wrap(after), desired).changes).toEqual([]);
  });

  test('a finding has the line of the outer file', () => {
    const line =
      wrap(MANIFEST)
        .split('\n')
        .findIndex((each) => each.includes(` path: ${DEFAULT_DIR}`)) + 1;
    expect(patchText(wrap(MANIFEST), { os: 'coreos', check: true }).findings).toMatchObject([
      { location: { line } },
    ]);
  });
});

test('a document in a quoted string is edited', () => {
  const wrap = (text: string) => JSON.stringify({ kind: 'ConfigMap', data: { kubelet: text } });
  expect(patchText(wrap(KUBELET), desired).output).toBe(wrap(FIXED_KUBELET));
});

test('a document in a folded block is edited', () => {
  const folded = `write_files:\n- path: /etc/kubelet.yaml\n  content: >\n    ${KUBELET.trim().replace('\n', '\n\n    ')}\n`;
  expect(documentsOf(patchText(folded, desired).output)[0].write_files[0].content).toBe(FIXED_KUBELET);
});

const base64 = (bytes: string | Buffer) => Buffer.from(bytes).toString('base64');
const ignition = (source: string) =>
  JSON.stringify(
    {
      ignition: { version: '3.4.0' },
      storage: { files: [{ path: '/etc/kubeadm.yaml', contents: { source } }] },
    },
    null,
    2,
  );
const encodedFile = (encoding: string, content: string) =>
  stringify({ write_files: [{ path: '/etc/kubeadm.yaml', encoding, content }] }, { lineWidth: 0 });

describe.each([
  ['Ignition', (text: string) => ignition(`data:,${encodeURIComponent(text)}`), 10, 'Butane'],
  ['gzipped Ignition', (text: string) => ignition(`data:;base64,${base64(gzipSync(text))}`), 10, 'Butane'],
  ['base64', (text: string) => encodedFile('b64', base64(text)), 4, 'was encoded'],
  ['gzip', (text: string) => encodedFile('gz+b64', base64(gzipSync(text))), 4, 'was encoded'],
  [
    'a Secret',
    (text: string) => `kind: Secret\ndata:\n  value: ${base64(cloudInit(text))}\n`,
    3,
    'Secret is made from',
  ],
])('%s', (_, encode, line, source) => {
  test('is not edited: the report says where, names the source, and exits 4', () => {
    expect(patchText(encode(CONFIG))).toMatchObject({
      exitCode: 4,
      output: encode(CONFIG),
      findings: expect.arrayContaining([
        expect.objectContaining({
          severity: 'unknown',
          location: expect.objectContaining({ line }),
          remedy: expect.stringContaining(source),
        }),
      ]),
    });
  });

  test('passes silently if it needs no change', () => {
    for (const text of [FIXED_CONFIG, 'name: unrelated\n'])
      expect(patchText(encode(text))).toMatchObject({ exitCode: 0, findings: [] });
  });

  test('does not keep the rest of the stream from being fixed', () => {
    const stream = (manifest: string) => `${encode(CONFIG)}\n---\n${manifest}`;
    expect(patchText(stream(MANIFEST), desired)).toMatchObject({ exitCode: 4, output: stream(RELOCATED) });
  });
});

test('a plain file is fixed beside an encoded one', () => {
  const files = (plain: string) =>
    `${cloudInit(plain).replace(/runcmd:[^]*/, '')}  - path: /b.yaml\n    encoding: b64\n    content: ${base64(CONFIG)}\n`;
  expect(patchText(files(MANIFEST), desired)).toMatchObject({ exitCode: 4, output: files(RELOCATED) });
});

test.each([
  ['a Helm template', `{{- if .Values.enabled }}\n${daemonSet(DEFAULT_DIR)}{{- end }}\n`],
  ['a Terraform template', MANIFEST.replace(/image: .*/, 'image: ${image}')],
  ['a template in cloud-init', cloudInit(`${CONFIG}{% if ha %}\nx: y\n{% endif %}\n`)],
  ['a runcmd that writes a config', stringify({ runcmd: [`cat >/etc/kubeadm.yaml <<EOF\n${CONFIG}EOF\n`] })],
  [
    'a runcmd in list form',
    stringify({ runcmd: [['sh', '-c', `cat >/etc/kubeadm.yaml <<EOF\n${CONFIG}EOF\n`]] }),
  ],
  [
    'multipart user data',
    `Content-Type: multipart/mixed; boundary="b"\n\n--b\n\n${cloudInit(CONFIG)}--b--\n`,
  ],
  [
    'a script with no #!',
    cloudInit(`cat >/etc/kubeadm.yaml <<EOF\n${CONFIG}EOF\n`).replace('kubeadm.yaml', 'setup'),
  ],
  ['user data that is a script', `#!/bin/sh\ncat >/etc/kubeadm.yaml <<EOF\n${CONFIG}EOF\n`],
  ['a script that writes a config', cloudInit(`#!/bin/sh\ncat >/etc/kubeadm.yaml <<EOF\n${CONFIG}EOF\n`)],
])('%s is named and left alone, with exit 4', (_, text) => {
  expect(patchText(text)).toMatchObject({
    exitCode: 4,
    output: text,
    findings: [{ severity: 'unknown', location: { line: expect.any(Number) } }],
  });
});

test('a file of another format that names the old directory is no broken YAML', () => {
  expect(patchText(`[paths]\nflex = ${DEFAULT_DIR}\n`, desired, 'a.cfg')).toMatchObject({
    exitCode: 0,
    findings: [{ location: { line: 2 } }],
  });
});

test('a template that names nothing of ours passes silently', () => {
  expect(patchText('{{- if .Values.x }}\nkind: Service\n{{- end }}\n')).toMatchObject({
    exitCode: 0,
    findings: [],
  });
});

test('a script that only mentions kubeadm passes silently', () => {
  expect(patchText(cloudInit('#!/bin/sh\nkubeadm init: [\n'))).toMatchObject({ exitCode: 0, findings: [] });
});

test.each(['kubeadm.config', 'kubeadm.yaml.tmpl'])('a config is edited under the name %s', (name) => {
  const wrap = (text: string) => cloudInit(text).replaceAll('kubeadm.yaml', name);
  expect(patchText(wrap(CONFIG), desired).output).toBe(wrap(FIXED_CONFIG));
});

test.each([
  [
    "another program's config",
    configMap(`[INPUT]\n  Exclude_Path ${DEFAULT_DIR}/*\n`).replace('file.yaml', 'a.conf'),
    8,
  ],
  [
    "the kubelet's flags",
    cloudInit(`A=--volume-plugin-dir=${DEFAULT_DIR}\n`).replace('kubeadm.yaml', 'kubelet'),
    5,
  ],
  ['a kind that is not known', daemonSet(DEFAULT_DIR).replace('DaemonSet', 'Rollout'), 17],
  ["a chart's values", `# ${DEFAULT_DIR}\nflexDir: ${DEFAULT_DIR}\n`, 2],
])('the old directory in %s is pointed out, and fails nothing', (_, text, line) => {
  expect(patchText(text)).toMatchObject({
    exitCode: 0,
    output: text,
    findings: [{ severity: 'warning', location: { line } }],
  });
});
