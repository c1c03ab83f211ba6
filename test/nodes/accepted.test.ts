// The tables of accepted names against real kubelets, which may run only in a guest. A start takes seconds there, so
// what should be accepted is given all at once, and a name that the binary does not hold is known to be rejected.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pinned from '../../scripts/tables/pinned.json';
import { entryOf, verdictOf } from '../../src/kubeadm/accepted';
import tables from '../../src/kubeadm/accepted/tables.json';
import { kubernetes } from '../cluster/bed/tools';
import { bootNode, destroyAll, type Node } from './bed';

const VALUES: Record<string, string> = {
  bool: 'false',
  int: '1',
  uint: '1',
  duration: '1s',
  quantity: '1',
  ip: '192.0.2.1',
  map: 'a=b',
};
// The kubelet gives up at this file, straight after it has judged its flags and gates.
const STOP = '--config=/no-such-file';

let node: Node;

beforeAll(async () => {
  node = await bootNode();
});
afterAll(destroyAll);

function flagQuestion(name: string, release: number) {
  const entry = entryOf('flag', 'kubelet', name);
  const value =
    { stderrthreshold: '1', 'register-with-taints': 'a=b:NoSchedule' }[name] ?? VALUES[entry.type] ?? '';
  return { name, argument: `--${name}=${value}`, verdict: verdictOf(entry, release) };
}

/** Each gate is turned away from its default, which is the only way to meet a lock. */
function gateQuestion(name: string, release: number) {
  const entry = entryOf('gate', 'kubelet', name);
  const value = !entry?.default;
  return { name, argument: `--feature-gates=${name}=${value}`, verdict: verdictOf(entry, release, value) };
}

function verdictIn(output: string) {
  if (/unknown flag: |unrecognized feature gate: /.test(output)) return 'rejected';
  if (/feature is locked/.test(output)) return 'locked';
  return output.includes('/no-such-file') ? 'accepted' : output.slice(-400);
}

test.each(pinned.kubernetes)('the kubelet %s judges flags and gates as the table does', async (version) => {
  const release = Number(version.split('.')[1]);
  const directory = await kubernetes(version);
  await node.upload(directory, ['kubelet'], '/var/tmp');
  const binary = readFileSync(join(directory, 'kubelet'));
  // cAdvisor spells its flags with underscores.
  const isHeld = (name: string) => binary.includes(name) || binary.includes(name.replaceAll('-', '_'));
  const ask = async (args: string[]) =>
    verdictIn((await node.run(['/var/tmp/kubelet', ...args, STOP])).stderr);
  const flags = Object.keys(tables.flags.kubelet).filter((name) => name !== 'version' && name !== 'help');
  const questions = [
    ...flags.map((name) => flagQuestion(name, release)),
    ...Object.keys(tables.gates).map((name) => gateQuestion(name, release)),
  ];
  const accepted = questions.filter(({ verdict }) => verdict === 'accepted');
  const doubtful = questions.filter(({ name, verdict }) => verdict !== 'accepted' && isHeld(name));

  const differing: object[] = [];
  const askEach = async (list: typeof questions) => {
    for (const { argument, verdict } of list) {
      const real = await ask([argument]);
      if (real !== (verdict === 'locked' ? 'locked' : 'rejected'))
        differing.push({ argument, verdict, real });
    }
  };
  await Promise.all([0, 1].map((core) => askEach(doubtful.filter((_, index) => index % 2 === core))));
  const together = (kind: RegExp) =>
    ask(accepted.map(({ argument }) => argument).filter((each) => kind.test(each)));

  expect({
    differing,
    flags: await together(/^(?!--feature-gates=.)/),
    gates: await together(/^--feature-gates=./),
  }).toEqual({ differing: [], flags: 'accepted', gates: 'accepted' });
  process.stderr.write(
    `kubelet ${version}: ${questions.length} names, ${accepted.length} accepted together, ${doubtful.length} asked singly\n`,
  );
});
