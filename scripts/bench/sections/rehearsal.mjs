import { stringify } from 'yaml';
import { OLD_VERSION, resumeControlPlane } from '../../../test/nodes/bed';
import { median } from '../measure.mjs';

export const title = 'A rehearsal before `set`, on an emulated node';

const DIRECTORY = '/etc/kubernetes/audit';
const policy = (level) => stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level }] });

const CASES = [
  { name: '`set`, good, with `--no-rehearsal`', level: 'None', options: ['--no-rehearsal'], status: 0 },
  { name: '`set`, good', level: 'None', options: [], status: 0 },
  { name: '`set`, refused by the rehearsal', level: 'Everything', options: [], status: 2 },
  {
    name: '`set`, undone, with `--no-rehearsal`',
    level: 'Everything',
    options: ['--no-rehearsal'],
    status: 2,
  },
];

/** Each starts from the same snapshot, so that none meets a cluster that is still settling from the last. */
async function secondsFor({ level, options, status }) {
  const node = await resumeControlPlane({ version: OLD_VERSION });
  try {
    const file = `${DIRECTORY}/policy.yaml`;
    await node.write(file, policy(level));
    // Warms the command's caches. On a steady node it rehearses nothing, so ctr's stay cold.
    await node.must(['kubeadm-patcher', 'preflight']);
    const start = performance.now();
    const result = await node.run([
      'kubeadm-patcher',
      'set',
      'kube-apiserver',
      `audit-policy-file=${file}`,
      ...options,
    ]);
    const seconds = (performance.now() - start) / 1000;
    const output = result.stdout + result.stderr;
    const isRehearsed = /In a rehearsal, it said|Checked: [^:]*a rehearsal/.test(output);
    if (result.status !== status || isRehearsed !== (options.length === 0)) throw new Error(output);
    return seconds;
  } finally {
    await node.destroy();
  }
}

export async function run({ runs = 2 }) {
  const samples = CASES.map(() => []);
  for (let round = 0; round < runs; round++)
    for (const [index, each] of CASES.entries()) samples[index].push(await secondsFor(each));
  const times = samples.map(median);
  const [plain, good, refused] = times;
  return {
    rows: CASES.map(({ name }, index) => ({
      Command: name,
      Time: `${times[index].toFixed(1)} s`,
      Rounds: samples[index].map((each) => `${each.toFixed(0)} s`).join(', '),
    })),
    targets: [
      [
        'A refusal takes at most a third of a good `set`',
        `${(refused / good).toFixed(2)} times`,
        refused <= good / 3,
      ],
      ['A rehearsal adds at most a fifth', `${(good / plain).toFixed(2)} times`, good <= plain * 1.2],
    ],
  };
}
