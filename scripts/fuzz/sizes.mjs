// Inputs near each limit and past it, with the outcome that each must have in a 300 MB heap.
import { child, rootOf, set } from '../../src/formats/field';
import { limits } from '../../src/formats/limits';
import { rewrite } from '../../src/formats/rewrite';
import { locationOf, parseDocuments } from '../../src/formats/source';
import { yaml } from '../../src/formats/yaml';
import { embedded, rootIn, sourceOf } from '../../test/formats/editing';
import { parsers, refusalOf } from './parsers.mjs';

const MiB = 1024 * 1024;
const fill = (piece, length) => piece.repeat(Math.floor(length / piece.length));
const pod = `apiVersion: v1
kind: Pod
metadata:
  name: kube-controller-manager
spec:
  containers:
  - command:
    - sh
    - kube-controller-manager --flex-volume-plugin-dir=/usr/libexec/kubernetes
    image: registry.k8s.io/kube-controller-manager:v1.31.4
    resources: {}
`;
const inItems = `- ${pod.trimEnd().replaceAll('\n', '\n  ')}\n`;

const editsOfPod = (root) => {
  const container = child(root, 'spec', 'containers', 0);
  locationOf(container);
  return [
    set(child(container, 'command', 1), 'kube-controller-manager --flex-volume-plugin-dir=/opt'),
    set(child(container, 'resources', 'limits', 'cpu'), '1'),
    set(child(container, 'resources', 'limits', 'memory'), '1Gi'),
  ];
};

function editing(textOf, editsOf = (roots) => [set(child(roots[0], 'new'), 'x')]) {
  return () => {
    const roots = parseDocuments(sourceOf(yaml, textOf())).map(rootOf);
    Buffer.from(rewrite(editsOf(roots))[0].text);
  };
}

/** Long runs of one piece, which is where a regular expression backtracks or overflows its stack. */
function runs(name, length, openings, pieces) {
  return () => {
    const [parse] = parsers[name];
    let slowest = { seconds: 0 };
    for (const opening of openings) {
      for (const piece of pieces) {
        const start = performance.now();
        refusalOf(() => parse(`${opening}${fill(piece, length - 20)}x\n`));
        const seconds = (performance.now() - start) / 1000;
        if (seconds > slowest.seconds) slowest = { seconds, text: JSON.stringify(opening + piece) };
      }
    }
    return `${openings.length * pieces.length} inputs (slowest ${slowest.text}, ${slowest.seconds.toFixed(1)} s)`;
  };
}

const pieces = [...'a \n\\"\'[', 'a ', '\\\n', 'a.', '--a '];
const { documentValues, libraryTokens, libraryLength, settingsLength, fileValues } = limits;

export const largeCases = {
  'a 10 MiB manifest': [
    'done',
    editing(
      () =>
        `${pod}    env:\n${fill('    - name: SOME_VARIABLE_NAME\n      value: some-value-of-a-usual-length\n', 10 * MiB)}`,
      ([root]) => editsOfPod(root),
    ),
  ],
  'a 5 MB literal block': [
    'done',
    editing(
      () => `data:\n  inner: |\n    list:\n${fill('    - some-value-of-a-usual-length\n', 5e6)}`,
      ([root]) => [set(child(rootIn(embedded(yaml, child(root, 'data', 'inner'))), 'new'), 'x')],
    ),
  ],
  'a 40 MB stream': [
    'done',
    editing(
      () => fill(`---\n${pod}`, 40e6),
      (roots) => roots.filter((_, index) => index % 100 === 0).flatMap(editsOfPod),
    ),
  ],
  // One character beyond Latin-1 doubles the memory of the whole text.
  'the largest file': [
    'done',
    editing(() => `# —\n${fill(`---\n${pod}# ${'x'.repeat(90)}\n`, limits.fileBytes - 10)}`),
  ],
  'a List of 10,000 edited items': [
    'done',
    editing(
      () => `items:\n${inItems.repeat(10_000)}`,
      ([root]) => root.value.items.flatMap((_, index) => editsOfPod(child(root, 'items', index))),
    ),
  ],
  'the most values': ['done', editing(() => `a:\n${'- a:\n'.repeat(documentValues / 2 - 2)}`)],
  'the most keys': [
    'done',
    editing(() =>
      Array.from({ length: documentValues - 2 }, (_, index) => `key-number-${index}: some value\n`).join(''),
    ),
  ],
  'the most values in a file': [
    'done',
    editing(() => `---\na:\n${'- {}\n'.repeat(8)}`.repeat(fileValues / 10)),
  ],
  'the most tokens': ['done', editing(() => `a: [${'[],'.repeat(libraryTokens / 3 - 10)}]`)],
  'the most errors': ['syntax', editing(() => `a: [${','.repeat(libraryTokens - 20)}]`)],
  'the most errors in a string': ['syntax', editing(() => `a: "${fill('\\q', libraryLength - 20)}"`)],
  'a 40 MB stream, edited throughout': [
    'done',
    editing(
      () => `# —\n${fill(`---\n${pod}# ${'x'.repeat(750)}\n`, 40e6)}`,
      (roots) => roots.flatMap(editsOfPod),
    ),
  ],
  'the largest document in the fullest file': [
    'done',
    editing(
      () =>
        `a:\n${'- a:\n'.repeat(documentValues / 2 - 2)}${`---\n${pod}`.repeat((fileValues - documentValues) / 14)}`,
    ),
  ],
  'the longest string for the library': ['done', editing(() => `{"a": "${fill('x', libraryLength - 100)}"}`)],
  'too many values': ['limit', editing(() => fill('- a\n', 10 * MiB))],
  'too many values in a file': ['limit', editing(() => fill(`---\n${'- {}\n'.repeat(1000)}`, 40 * MiB))],
  'too many documents': ['limit', editing(() => fill('---\na:\n', 40 * MiB))],
  'too many lines': ['limit', editing(() => `${fill('\n', 40 * MiB)}a:`)],
  'too many tokens': ['limit', editing(() => `[${fill('1,', 2 * MiB)}]`)],
  'too deep': ['limit', editing(() => fill('[', 2 * MiB))],
  'runs in YAML': ['done', runs('YAML', 10e6, ['a: ', 'a: |\n  '], [...'a1 \n"', 'a '])],
  'runs in TOML': ['done', runs('TOML', settingsLength, ['', 'a = ', 'a = "'], pieces)],
  'runs in an environment file': [
    'done',
    runs('environment file', settingsLength, ['', '#', 'A=', 'A="'], pieces),
  ],
  'runs in a unit file': ['done', runs('unit file', settingsLength, ['', 'A=', '['], pieces)],
  'runs in a command line': [
    'done',
    runs('command line', settingsLength, ['', '"', '--a='], [...pieces, '\\x41']),
  ],
  'runs in secrets': [
    'done',
    runs('secrets', 10e6, ['token: ', 'token: "'], [...'a \\', 'token', 'token=x\n', '://a:']),
  ],
  'runs in mountinfo': ['done', runs('mountinfo', 10e6, ['', '1 1 0:1 / /'], [...'a \\'])],
};
