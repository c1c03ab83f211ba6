// The forms that a controller manager's manifest takes.
import { repair } from '../../src';
import { edited, HEALTHY, lines, manifestAt, MANIFESTS, stock } from '../rules/nodes';
import { error, testRule, unknown } from '../rules/rule-tester';
import { DEFAULT_DIR, MANIFEST, OPT_DIR, sampleNode } from '../support/sample-node';

const KCM = 'kube-controller-manager';
const FLAG = '--flex-volume-plugin-dir';
const cannotStart = error(`${KCM} cannot start: its volume flex cannot be created`);

/** `@` stands for the directory. */
const pod = (directory: string, ...container: string[]) =>
  lines(
    ...[
      'apiVersion: v1',
      'kind: Pod',
      `metadata: {name: ${KCM}}`,
      'spec:',
      '  containers:',
      '  - name: main',
    ],
    ...container.map((line) => `    ${line}`),
    ...(container.some((line) => line.startsWith('image:')) ? [] : ['    image: example.org/main']),
    '    volumeMounts: [{name: flex, mountPath: @}]',
    '  volumes: [{name: flex, hostPath: {path: @, type: DirectoryOrCreate}}]',
  ).replaceAll('@', directory);
const form = (name: string, before: string[], after = before) => ({
  name,
  files: { [MANIFEST]: pod(DEFAULT_DIR, ...before) },
  findings: [cannotStart],
  output: { [MANIFEST]: pod(OPT_DIR, ...after) },
});
const json = (directory: string, indent: string, ...flags: string[]) =>
  JSON.stringify(
    {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: KCM },
      spec: {
        containers: [
          {
            name: 'main',
            image: 'example.org/main',
            command: [KCM, ...flags],
            volumeMounts: [{ name: 'flex', mountPath: directory }],
          },
        ],
        volumes: [{ name: 'flex', hostPath: { path: directory } }],
      },
    },
    null,
    indent,
  );
const plain = `command: [${KCM}, ${FLAG}=@]`;

testRule('flex-volume-dir', {
  base: HEALTHY,
  valid: [
    {
      name: "a flag that names one of the container's variables",
      files: {
        [MANIFEST]: pod(OPT_DIR, `command: [${KCM}, ${FLAG}=$(FLEX)]`, 'env: [{name: FLEX, value: @}]'),
      },
    },
    {
      name: 'a directory that is mounted through a subPath',
      files: {
        [MANIFEST]: pod(OPT_DIR, plain)
          .replace('mountPath', 'subPath: exec, $&')
          .replace('/exec, type', ', type'),
      },
    },
    {
      name: 'a broken flag that a later one overrides',
      files: { [MANIFEST]: pod(OPT_DIR, `command: [${KCM}, ${FLAG}=/usr/a, ${FLAG}=@/]`) },
    },
    {
      name: 'a second document, which the kubelet ignores',
      files: { [MANIFEST]: `${manifestAt(OPT_DIR)}---\n${stock(MANIFEST)}` },
    },
  ],
  invalid: [
    form('a flag and its value as two words', [`command: [${KCM}, ${FLAG}, @, --v=2]`]),
    form('a flag in args', [`command: [/usr/local/bin/${KCM}]`, `args: ["${FLAG}=@"]`]),
    form('a flag with underscores', [`command: [${KCM}, --flex_volume_plugin_dir=@]`]),
    form('a trailing slash', [`command: [${KCM}, ${FLAG}=@/]`], [plain]),
    form(
      'a repeated flag',
      [`command: [${KCM}, ${FLAG}=/usr/a, ${FLAG}=@]`],
      [`command: [${KCM}, ${FLAG}=@, ${FLAG}=@]`],
    ),
    form(
      "no flag behind a launcher, and puts it among the program's own",
      [`command: [/go-runner, --log-file=/log, ${KCM}, --v=2]`],
      [`command: [/go-runner, --log-file=/log, ${KCM}, ${FLAG}=@, --v=2]`],
    ),
    form(
      'hyperkube',
      ['command: [/hyperkube, controller-manager]'],
      [`command: [/hyperkube, controller-manager, ${FLAG}=@]`],
    ),
    form(
      "a program known only by the image's name",
      [`image: example.org/${KCM}-amd64:v1.34.3`, 'args: [--v=2]'],
      [`image: example.org/${KCM}-amd64:v1.34.3`, `args: [${FLAG}=@, --v=2]`],
    ),
    form('a flag inside sh -c', [`command: [/bin/sh, -c, "exec ${KCM} ${FLAG}=@ --v=2 1>>/log 2>&1"]`]),
    form('a flag in a script with continued lines', [
      'command: [bash, -ec]',
      'args:',
      '- |',
      `  ${KCM} \\`,
      `    ${FLAG} @`,
    ]),
    form(
      'no flag inside sh -c',
      [`command: [sh, -c, ${KCM} --v=2]`],
      [`command: [sh, -c, ${KCM} --v=2 ${FLAG}=@]`],
    ),
    ...[`${KCM} $FLAGS`, `${KCM} | tee /log`, `sleep 1; ${KCM}`].map((script) => ({
      name: `the script "${script}", and does not edit it`,
      files: { [MANIFEST]: pod(DEFAULT_DIR, `command: [sh, -c, "${script}"]`) },
      findings: [cannotStart],
      remaining: [
        cannotStart,
        unknown('the flags are inside a shell script that expands variables or runs several commands', {
          at: `${MANIFEST}:7`,
        }),
      ],
    })),
    ...['  ', '    ', '\t'].map((indent) => ({
      name: `JSON indented with ${JSON.stringify(indent)}`,
      files: { [MANIFEST]: json(DEFAULT_DIR, indent) },
      findings: [cannotStart],
      output: { [MANIFEST]: json(OPT_DIR, indent, `${FLAG}=${OPT_DIR}`) },
    })),
    {
      name: 'JSON on one line',
      files: { [MANIFEST]: json(DEFAULT_DIR, '', `${FLAG}=${DEFAULT_DIR}`) },
      findings: [cannotStart],
      output: { [MANIFEST]: json(OPT_DIR, '', `${FLAG}=${OPT_DIR}`) },
    },
    ...Object.entries<(text: string) => string>({
      'no final line end': (text) => text.trimEnd(),
      'a document marker': (text) => `---\n${text}`,
      'trailing spaces': (text) => text.replaceAll('\n', '  \n'),
      'two kinds of line end': (text) => text.replace('\n', '\r\n'),
    }).map(([name, save]) => ({
      name: `a manifest with ${name}`,
      files: { [MANIFEST]: save(pod(DEFAULT_DIR, plain)) },
      findings: [cannotStart],
      output: { [MANIFEST]: save(pod(OPT_DIR, plain)) },
    })),
    ...['kcm', 'my pod.manifest', 'kcm.yaml.bak'].map((name) => ({
      name: `a manifest named "${name}", and keeps its mode`,
      files: { [MANIFEST]: null, [`${MANIFESTS}/${name}`]: { text: pod(DEFAULT_DIR, plain), mode: 0o600 } },
      findings: [cannotStart],
      output: { [`${MANIFESTS}/${name}`]: pod(OPT_DIR, plain) },
    })),
    {
      name: 'a manifest that is a link, and edits its target',
      files: { [MANIFEST]: { link: '/srv/kcm.yaml' }, '/srv/kcm.yaml': pod(DEFAULT_DIR, plain) },
      findings: [cannotStart],
      output: { '/srv/kcm.yaml': pod(OPT_DIR, plain) },
    },
    {
      name: 'a template, and does not judge it',
      files: { [MANIFEST]: pod('"{{ dir }}"', `command: [${KCM}]`) },
      findings: [
        unknown('this is a template, so what it will hold is not known', {
          rule: 'input',
          at: `${MANIFEST}:9`,
        }),
      ],
    },
    {
      name: 'a manifest that is not a Pod',
      files: { [MANIFEST]: edited(stock(MANIFEST), 'kind: Pod', 'kind: pod') },
      findings: [
        unknown('the kubelet rejects this manifest: its first document is not a Pod', { rule: 'input' }),
      ],
    },
  ],
});

test('an unreadable stranger does not keep the controller manager from being fixed', async () => {
  const node = sampleNode({ ...HEALTHY, [MANIFEST]: stock(MANIFEST), [`${MANIFESTS}/a.yaml`]: 'a: 1\nb: "' });
  expect(await repair(node.options)).toMatchObject({
    exitCode: 4,
    findings: [{ rule: 'input', location: { file: `${MANIFESTS}/a.yaml`, line: 2 } }],
  });
  expect(node.read(MANIFEST)).toBe(manifestAt(OPT_DIR));
});

test('an edit that would pass through a shared anchor is refused', async () => {
  const text = pod(DEFAULT_DIR, `command: &line [${KCM}]`).replace(
    '  volumes',
    '  - {name: twin, image: twin, command: [echo], args: *line}\n$&',
  );
  const node = sampleNode({ ...HEALTHY, [MANIFEST]: text });
  expect((await repair(node.options)).findings).toMatchObject([
    { severity: 'error' },
    { severity: 'unknown', message: expect.stringMatching(/anchor/), location: { file: MANIFEST, line: 7 } },
  ]);
  expect(node.read(MANIFEST)).toBe(text);
});
