import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { CHECKOUT, tool, VERSION } from '../../../test/cluster/bed';
import { memoryUnder, PATCHER, race, rowOf, timesAsLong } from '../measure.mjs';

export const title = 'Patching controller manager manifests';

const DIRECTORY = '/opt/libexec/kubernetes/kubelet-plugins/volume/exec';
const FLAG = `--flex-volume-plugin-dir=${DIRECTORY}`;
const [UNFIXED, FIXED] = ['.', 'relocated'].map((variant) =>
  readFileSync(
    join(CHECKOUT, 'fixtures/kubeadm', VERSION, variant, 'manifests/kube-controller-manager.yaml'),
    'utf8',
  ),
);

// The peers are told where each value lies, which is their fastest way. We have to find them.
const { containers, volumes } = parse(FIXED).spec;
const FLAG_AT = containers[0].command.indexOf(FLAG);
const VOLUME_AT = volumes.findIndex(({ name }) => name === 'flexvolume-dir');
const JSON_PATCH = JSON.stringify([
  { op: 'add', path: `/spec/containers/0/command/${FLAG_AT}`, value: FLAG },
  { op: 'replace', path: `/spec/containers/0/volumeMounts/${VOLUME_AT}/mountPath`, value: DIRECTORY },
  { op: 'replace', path: `/spec/volumes/${VOLUME_AT}/hostPath/path`, value: DIRECTORY },
]);
const YQ_EXPRESSION = [
  `.spec.containers[0].command += ["${FLAG}"]`,
  `.spec.containers[0].volumeMounts[${VOLUME_AT}].mountPath = "${DIRECTORY}"`,
  `.spec.volumes[${VOLUME_AT}].hostPath.path = "${DIRECTORY}"`,
].join(' | ');

// As one would write it for manifests that one has not seen.
const YQ_BY_NAME = [
  `.spec.containers[0].command |= map(select(test("^--flex-volume-plugin-dir=") | not)) + ["${FLAG}"]`,
  `(.spec.containers[0].volumeMounts[] | select(.name == "flexvolume-dir")).mountPath = "${DIRECTORY}"`,
  `(.spec.volumes[] | select(.name == "flexvolume-dir")).hostPath.path = "${DIRECTORY}"`,
]
  .map((step) => `(${step})`)
  .join(' | ');

const STYLES = {
  plain: (text) => text,
  commented: (text) =>
    `# Owned by the platform team.\n${text}`
      .replace('\n  volumes:', '\n\n  # These come from the host.\n  volumes:')
      .replace('cpu: 200m', 'cpu: 200m  # measured'),
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
};

/** No two are alike, so that no cache can answer for another. */
function manifests(template, count) {
  const styles = Object.values(STYLES);
  return Array.from({ length: count }, (_, index) =>
    styles[index % styles.length](
      template
        .replace('\n  name: kube-controller-manager', `$&-${String(index).padStart(5, '0')}`)
        .replace('--cluster-name=kubernetes', `--cluster-name=cluster-${index}`),
    ),
  );
}

function writeInputs(scratch, count) {
  const [texts, directory] = [manifests(UNFIXED, count), join(scratch, String(count))];
  const names = texts.map((_, index) => `files/${String(index).padStart(5, '0')}.yaml`);
  mkdirSync(join(directory, 'files'), { recursive: true });
  names.forEach((name, index) => writeFileSync(join(directory, name), texts[index]));
  writeFileSync(join(directory, 'stream.yaml'), texts.join('---\n'));
  const kustomization = {
    resources: ['stream.yaml'],
    patches: [{ target: { kind: 'Pod' }, patch: JSON_PATCH }],
  };
  writeFileSync(join(directory, 'kustomization.yaml'), JSON.stringify(kustomization));
  return names.map((name) => `${count}/${name}`);
}

/** Checks that the edit was made in each, and counts by style the lines that should have stayed and did not. */
function otherLinesChanged(output, count) {
  // kubectl prints no `---` between its documents.
  const documents = output.split(/^---\r?\n|(?<=^status: \{\}\n)(?=apiVersion)/m).filter(Boolean);
  assert.equal(documents.length, count);
  const changed = Object.keys(STYLES).map(() => 0);
  for (const [index, expected] of manifests(FIXED, count).entries()) {
    const document = documents[index];
    if (document === expected) continue;
    const { containers, volumes } = parse(document).spec;
    assert.ok(containers[0].command.includes(FLAG));
    assert.equal(containers[0].volumeMounts[VOLUME_AT].mountPath, DIRECTORY);
    assert.equal(volumes[VOLUME_AT].hostPath.path, DIRECTORY);
    const linesOf = (text) => text.split(/(?<=\n)/).filter((line) => !line.includes(DIRECTORY));
    const unclaimed = linesOf(document);
    for (const line of linesOf(expected)) {
      if (unclaimed.includes(line)) unclaimed.splice(unclaimed.indexOf(line), 1);
      else changed[index % changed.length]++;
    }
  }
  return changed;
}

export async function run({ scratch, runs = 9 }) {
  const [kubectl, yq, kustomize] = await Promise.all(
    ['kubectl', 'yq', 'kustomize'].map((name) => tool(name)),
  );
  const [names] = [1000, 10_000].map((count) => writeInputs(scratch, count));
  const contender = (name, command, count = 1000) => ({
    name,
    command,
    check: (output) => otherLinesChanged(output, count),
  });
  const patch = [PATCHER, 'patch', '--flex-volume-dir', DIRECTORY];
  const kubectlPatch = [kubectl, 'patch', '--local', '--type=json', '-p', JSON_PATCH, '-o', 'yaml', '-f'];
  const yqWith = (expression) => [yq, '--yaml-compact-seq-indent', expression];
  const results = await race(
    [
      contender('`patch`, 1,000 in a stream', [...patch, '1000/stream.yaml']),
      contender('`patch`, 1,000 files', [...patch, '1000/files']),
      contender('`yq` by index, 1,000 in a stream', [...yqWith(YQ_EXPRESSION), '1000/stream.yaml']),
      contender('`yq` by index, 1,000 files', [...yqWith(YQ_EXPRESSION), ...names]),
      contender('`yq` by name, 1,000 in a stream', [...yqWith(YQ_BY_NAME), '1000/stream.yaml']),
      contender('`kubectl patch --local`, 1,000 in a stream', [...kubectlPatch, '1000/stream.yaml']),
      contender('`kustomize build`, 1,000 in a stream', [kustomize, 'build', '1000']),
      contender('`patch`, 10,000 in a stream', [...patch, '10000/stream.yaml'], 10_000),
      contender('`patch`, 10,000 files', [...patch, '10000/files'], 10_000),
    ],
    { scratch, runs },
  );

  const [stream, files, yqStream, yqFiles, yqByName, kubectlStream, , longStream, manyFiles] = results;
  const fasterYq = yqStream.wall < yqFiles.wall ? yqStream : yqFiles;
  const slower = stream.wall > files.wall ? stream : files;
  const larger = longStream.megabytes > manyFiles.megabytes ? longStream : manyFiles;
  const changed = [stream, files, longStream, manyFiles]
    .flatMap(({ checked }) => checked)
    .reduce((a, b) => a + b);
  const heading = `Other lines changed (${Object.keys(STYLES).join(' / ')})`;
  return {
    rows: results.map((result) => ({ ...rowOf(result), [heading]: result.checked.join(' / ') })),
    targets: [
      timesAsLong('No longer than `kubectl patch --local`', slower, kubectlStream, 1),
      timesAsLong('Beside `yq` by index', slower, fasterYq),
      timesAsLong('Beside `yq` by name', slower, yqByName),
      ['No other line changes', `${changed} lines`, changed === 0],
      timesAsLong('10,000 in a stream take at most 11 times as long', longStream, stream, 11),
      timesAsLong('10,000 files take at most 11 times as long', manyFiles, files, 11),
      memoryUnder('10,000 take under 400 MB', larger, 400),
    ],
  };
}
