// The tables of accepted names against the real programs. ACCEPTED_ALL=1 asks about every name on every release.
// The kubelet is asked in test/nodes.
import { stringify } from 'yaml';
import pinned from '../../scripts/tables/pinned.json';
import { entryOf, knowledgeOf, namesOf, verdictOf } from '../../src/kubeadm/accepted';
import tables from '../../src/kubeadm/accepted/tables.json';
import type { ComponentName } from '../../src/kubeadm/components';
import { OLD_VERSION, openSandbox, tool, VERSION } from './bed';
import type { Host } from './bed';
import { randomFrom } from './random-configs';

const ALL = process.env.ACCEPTED_ALL === '1';
const SERVERS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;
const SAMPLES_OF_EACH_VERDICT = 2;
// No release has these.
const STRANGERS = { flag: 'no-such-flag', gate: 'NoSuchGate' };

interface Question {
  kind: 'flag' | 'gate';
  name: string;
  value?: boolean;
}

const minorOf = (version: string) => Number(version.split('.')[1]);

function flagQuestions(component: ComponentName): Question[] {
  // These are how the programs are asked, and --version= with a value could start one.
  const names = Object.keys(tables.flags[component]).filter((name) => name !== 'version' && name !== 'help');
  return [...names, STRANGERS.flag].map((name) => ({ kind: 'flag', name }));
}

/** Each gate is turned away from its default, which is the only way to meet a lock. */
function gateQuestions(component: ComponentName): Question[] {
  return [...Object.keys(tables.gates), STRANGERS.gate].map((name) => ({
    kind: 'gate',
    name,
    value: !entryOf('gate', component, name)?.default,
  }));
}

const argumentOf = ({ kind, name, value }: Question) =>
  kind === 'flag' ? `--${name}=` : `--feature-gates=${name}=${value}`;

async function realVerdict(sandbox: Host, program: string, question: Question) {
  const { status, stdout, stderr } = await sandbox.run([program, '--version', argumentOf(question)]);
  const output = stdout + stderr;
  if (/unknown flag: |flag provided but not defined: |unrecognized feature gate: /.test(output))
    return 'rejected';
  if (/cannot set feature gate \w+ to \w+, feature is locked/.test(output)) return 'locked';
  // A program that objects to the empty value knows the flag.
  if (status === 0 || (question.kind === 'flag' && /invalid (argument|(boolean )?value) /.test(output)))
    return 'accepted';
  return `exit ${status}: ${output.slice(0, 300)}`;
}

async function disagreements(
  sandbox: Host,
  component: ComponentName,
  release: number,
  all: Question[],
  program: string = component,
) {
  const ours = ({ kind, name, value }: Question) => verdictOf(entryOf(kind, component, name), release, value);
  const random = randomFrom(`${component} ${release}`);
  const sample = (verdict: string) =>
    random.shuffled(all.filter((question) => ours(question) === verdict)).slice(0, SAMPLES_OF_EACH_VERDICT);
  const questions = ALL ? all : [...new Set(all.map(ours))].flatMap(sample);
  const found = [];
  for (const question of questions) {
    const table = ours(question);
    const real = await realVerdict(sandbox, program, question);
    const expected = table === 'accepted' || table === 'locked' ? table : 'rejected';
    if (real !== expected) found.push({ ...question, table, real });
  }
  if (ALL)
    process.stderr.write(
      `${component} ${release}: ${questions.length} ${all[0].kind}s, ${found.length} differ\n`,
    );
  return found;
}

describe.each(ALL ? pinned.kubernetes : [OLD_VERSION, VERSION])('release %s', (version) => {
  const release = minorOf(version);
  let sandbox: Host;

  beforeAll(async () => {
    sandbox = await openSandbox({ version });
  });
  afterAll(() => sandbox.destroy());

  test('the tables say that it was run', () => {
    expect(knowledgeOf('kube-apiserver', release)).toBe('run');
  });

  test.each(SERVERS)('%s judges flags as the table does', async (component) => {
    expect(await disagreements(sandbox, component, release, flagQuestions(component))).toEqual([]);
  });

  test.each(SERVERS)('%s judges gates as the table does', async (component) => {
    expect(await disagreements(sandbox, component, release, gateQuestions(component))).toEqual([]);
  });

  test('the API server judges API versions as the table does', async () => {
    const names = Object.keys(tables.apiVersions);
    const accepted = namesOf('apiVersion', 'kube-apiserver', release);
    // It reads the missing policy only after it has taken the versions.
    const complaintAbout = async (versions: string[]) =>
      (
        await sandbox.run(`[ -e /run/key ] || openssl genrsa -out /run/key
          kube-apiserver --etcd-servers=http://127.0.0.1:1 --cert-dir=/run/certs --audit-policy-file=/absent --runtime-config=${versions} \\
            --service-account-issuer=https://a --service-account-key-file=/run/key --service-account-signing-key-file=/run/key`)
      ).stderr;

    expect(await complaintAbout(accepted)).toContain('audit policy');
    for (const name of names.filter((each) => !accepted.includes(each)))
      expect(await complaintAbout([`${name}=false`])).toContain(`${name} that has not been registered`);
  });

  test('kubeadm decodes exactly the kubelet fields that are accepted, each with its type', async () => {
    const samples = {
      bool: true,
      int: 1,
      uint: 1,
      float: 0.5,
      duration: '1m',
      quantity: '1Ki',
      ip: '192.0.2.1',
      string: 'a',
      list: [],
      map: {},
      boolMap: {},
      objects: [],
    };
    const kind = 'kubeletField';
    const config = { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration' };
    const names = Object.keys(tables.kubeletFields);
    for (const name of names) {
      const keys = name.split('.');
      const parent = keys.slice(0, -1).reduce((data, key) => (data[key] ??= {}), config);
      parent[keys.at(-1)] = samples[entryOf(kind, 'kubelet', name).type];
    }
    const init = {
      apiVersion: 'kubeadm.k8s.io/v1beta3',
      kind: 'ClusterConfiguration',
      kubernetesVersion: version,
    };
    await sandbox.write('/run/config.yaml', [init, config].map((each) => stringify(each)).join('---\n'));
    const { stderr } = await sandbox.run([
      'kubeadm',
      'config',
      'images',
      'list',
      '--config=/run/config.yaml',
    ]);

    expect(stderr).not.toMatch(/cannot unmarshal/);
    const unknown = [...stderr.matchAll(/unknown field \\?"([\w.]+)/g)].map(([, name]) => name);
    const known = names.filter((name) => !unknown.some((each) => `${name}.`.startsWith(`${each}.`)));
    expect(namesOf(kind, 'kubelet', release)).toEqual(known);
  });
});

test.each(pinned.etcd)('etcd %s judges flags as the table does', async (version) => {
  const program = await tool('etcd', version);
  expect(
    await disagreements(await openSandbox(), 'etcd', minorOf(version), flagQuestions('etcd'), program),
  ).toEqual([]);
});
