import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { CHECKOUT, VERSION } from '../../../test/cluster/bed';
import { PATCHER, race, rowOf, timesAsLong } from '../measure.mjs';

export const title = 'Adopting many settings';

const COUNTS = [1000, 10_000];
const PLACES = { patch: [], config: ['--cluster-wide'] };

function writeNode(directory, count) {
  const written = join(CHECKOUT, 'fixtures/kubeadm', VERSION);
  cpSync(join(CHECKOUT, 'fixtures/coreos-node'), directory, { recursive: true, verbatimSymlinks: true });
  cpSync(join(written, 'config.yaml'), join(directory, 'kubeadm.yaml'));
  const pod = parse(readFileSync(join(written, 'manifests/kube-scheduler.yaml'), 'utf8'));
  pod.spec.containers[0].env = Array.from({ length: count }, (_, at) => ({ name: `V${at}`, value: `${at}` }));
  writeFileSync(join(directory, 'root/etc/kubernetes/manifests/kube-scheduler.yaml'), stringify(pod));
}

export async function run({ scratch, runs = 3 }) {
  for (const count of COUNTS) writeNode(join(scratch, String(count)), count);
  const contender = (count, place) => ({
    name: `\`adopt\`, ${count.toLocaleString('en')} variables into a ${place}`,
    command: [
      ...[PATCHER, 'adopt', 'kube-scheduler', '--dry-run', '--output=json', ...PLACES[place]],
      ...[`--root=${count}/root`, `--mountinfo=${count}/mountinfo`, `--config=${count}/kubeadm.yaml`],
      '--ignore=flex-volume-dir',
    ],
    check: (output) => assert.equal(JSON.parse(output).adopted.filter((each) => each.storedIn).length, count),
  });
  const places = Object.keys(PLACES);
  const results = await race(
    places.flatMap((place) => COUNTS.map((count) => contender(count, place))),
    { scratch, runs },
  );
  return {
    rows: results.map(rowOf),
    targets: places.map((place, index) =>
      timesAsLong(
        `Ten times the settings take at most 12 times as long, into a ${place}`,
        results[2 * index + 1],
        results[2 * index],
        12,
      ),
    ),
  };
}
