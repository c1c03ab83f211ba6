// `adopt` and `set` store only what the programs can read, and all that the operator meant.
import { parse, stringify } from 'yaml';
import { adopt, apply, preflight, set } from '../../src';
import type { Report } from '../../src';
import type { Data } from '../cluster/dry-run';
import { KUBELET_CONFIG } from '../support/sample-node';
import { editableNode } from './editable-node';
import { manifestOf, PATCHES } from './node';

const API_SERVER = 'kube-apiserver';
const MANAGER = 'kube-controller-manager';
const SCHEDULER = 'kube-scheduler';

const errorsIn = ({ findings }: Report) =>
  findings.flatMap(({ severity, message }) => (severity === 'error' ? [message] : []));
const driftIn = ({ findings }: Report) =>
  findings.flatMap(({ settings = [] }) => settings.map(({ name, kind }) => `${name} (${kind})`));

async function expectErrorAndNothingStored(node: ReturnType<typeof editableNode>, message: RegExp) {
  const before = node.everything();
  expect(errorsIn(await preflight(node.options))).toEqual([expect.stringMatching(message)]);
  const { adopted, exitCode } = await adopt(node.options);
  expect(adopted).toMatchObject([{ storedIn: null }]);
  expect(exitCode).not.toBe(0);
  expect(node.everything()).toEqual(before);
}

describe('a value that `set` refuses is an error, and is not stored', () => {
  test.each([
    [API_SERVER, 'audit-log-maxage=thirty', /--audit-log-maxage takes a whole number/],
    [API_SERVER, 'event-ttl=2', /--event-ttl takes a duration/],
    [API_SERVER, 'profiling=no', /--profiling takes true or false/],
    [API_SERVER, 'bind-address=localhost', /--bind-address takes an IP address/],
    [API_SERVER, 'feature-gates=WatchList', /--feature-gates takes a list such as A=true/],
    [API_SERVER, 'feature-gates=WatchLst=true', /feature gate WatchLst/],
    [API_SERVER, 'feature-gates=SidecarContainers=false', /locked to true/],
    [API_SERVER, 'disable-admission-plugins=AlwaysPullImage', /admission plugin AlwaysPullImage/],
    [API_SERVER, 'authorization-mode=rbac', /--authorization-mode takes only/],
    [API_SERVER, 'token-auth-file=/etc/kubernetes/pki/none.csv', /none\.csv/],
    [MANAGER, 'kube-api-qps=fast', /--kube-api-qps takes a number/],
    ['etcd', 'quota-backend-bytes=8Gi', /--quota-backend-bytes takes a whole number/],
    ['etcd', 'heartbeat-interval=-1', /--heartbeat-interval takes a whole number without a sign/],
  ])('%s --%s', async (component, setting, message) => {
    const node = editableNode();
    await expect(set({ ...node.options, component, settings: [setting] })).rejects.toThrow();
    node.addWords(component, `--${setting}`);
    await expectErrorAndNothingStored(node, message);
  });

  test.each([
    ['maxPods: "200"', /maxPods takes a whole number/],
    ['maxPods: 1.5', /maxPods takes a whole number/],
    ['failSwapOn: "false"', /failSwapOn takes true or false/],
    ['syncFrequency: 60', /syncFrequency takes a duration/],
    ['imageMinimumGCAge: 2d', /imageMinimumGCAge takes a duration/],
    ['allowedUnsafeSysctls: net.core.somaxconn', /allowedUnsafeSysctls takes a list/],
    ['kubeReserved: {cpu: 1}', /kubeReserved.cpu takes a string/],
    ['evictionHard: memory.available<1Gi', /evictionHard takes a map/],
    ['featureGates: {ImageVolume: "true"}', /featureGates.ImageVolume takes true or false/],
    ['featureGates: {ImageVolum: true}', /feature gate ImageVolum/],
    ['memorySwap: {swapBehavior: 1}', /memorySwap.swapBehavior takes a string/],
  ])("the kubelet's %s", async (line, message) => {
    const node = editableNode();
    node.addFields(line);
    await expectErrorAndNothingStored(node, message);
  });

  test('a field that the kubelet does not have is not stored', async () => {
    const node = editableNode();
    node.addFields('maxPod: 200');
    expect((await adopt(node.options)).adopted).toMatchObject([{ name: 'maxPod', storedIn: null }]);
  });

  test('a flag that the release to be installed has lost is not stored', async () => {
    const node = editableNode('1.32.3');
    node.addWords(API_SERVER, '--cloud-provider=external');
    const { adopted } = await adopt({ ...node.options, kubernetesVersion: '1.33.4' });
    expect(adopted).toMatchObject([{ storedIn: null, reason: expect.stringContaining('1.33 has no flag') }]);
  });

  test('one that is stored already is at risk', async () => {
    const node = editableNode();
    node.configure('apiServer:\n  extraArgs:\n  - {name: audit-log-maxage, value: thirty}\n');
    expect((await preflight(node.options)).findings).toContainEqual(
      expect.objectContaining({
        severity: 'at-risk',
        message: expect.stringMatching(/takes a whole number/),
      }),
    );
  });

  test.each(['--event-ttl=+1.5h', '--audit-log-maxage=0x10', '--feature-gates=WatchList= true'])(
    'Go reads %s, so it is no error',
    async (word) => {
      const node = editableNode();
      node.addWords(API_SERVER, word);
      expect(errorsIn(await preflight(node.options))).toEqual([]);
    },
  );
});

describe('a flag in two words', () => {
  test.each([
    [MANAGER, 'controllerManager', 'terminated-pod-gc-threshold', '-1'],
    [MANAGER, 'controllerManager', 'kube-api-qps', '-.5'],
    [MANAGER, 'controllerManager', 'cluster-name', '-a'],
    [API_SERVER, 'apiServer', 'audit-log-path', '-'],
    [API_SERVER, 'apiServer', 'external-hostname', '--odd'],
  ])('%s: %s.%s is stored as %s', async (component, section, name, value) => {
    const node = editableNode();
    node.addWords(component, `--${name}`, value);
    expect(errorsIn(await preflight(node.options))).toEqual([]);
    expect((await adopt(node.options)).exitCode).toBe(0);
    expect(node.stored().cluster[section].extraArgs).toEqual([{ name, value }]);
  });

  test('without its second word it is an error, and is not stored as true', async () => {
    const node = editableNode();
    node.addWords(API_SERVER, '--external-hostname');
    await expectErrorAndNothingStored(node, /--external-hostname has no value/);
  });

  test('a switch with a second word is an error', async () => {
    const node = editableNode();
    node.addWords(SCHEDULER, '--profiling', 'false');
    expect(errorsIn(await preflight(node.options))).toEqual([expect.stringMatching(/takes no second word/)]);
  });

  test.each([
    [
      ['--profiling', '--v=2'],
      ['--profiling=false', '--v=2'],
    ],
    [
      ['--v=2', '--profiling'],
      ['--profiling=false', '--v=2'],
    ],
  ])('setting the switch among %j leaves the other flag', async (words, expected) => {
    const node = editableNode();
    node.addWords(SCHEDULER, ...words);
    await set({ ...node.options, component: SCHEDULER, settings: ['profiling=false'] });
    const { command } = node.container(SCHEDULER);
    expect(command.filter((word: string) => /^--(profiling|v=)/.test(word)).sort()).toEqual(expected);
  });
});

test('of a manifest that was saved from its mirror pod, only the edit is stored', async () => {
  const node = editableNode();
  node.change(manifestOf(SCHEDULER), (pod) => {
    const uid = '6f1c7d0e-5b1a-4c59-9d0a-3f6f1f0c2a11';
    Object.assign(pod.metadata, {
      uid,
      resourceVersion: '412',
      generation: 1,
      creationTimestamp: '2025-01-01T00:00:00Z',
      ownerReferences: [{ apiVersion: 'v1', controller: true, kind: 'Node', name: 'node1', uid }],
      managedFields: [{ manager: 'kubelet', operation: 'Update' }],
      annotations: {
        'kubernetes.io/config.hash': 'abc',
        'kubernetes.io/config.mirror': 'abc',
        'kubernetes.io/config.seen': '2025-01-01T00:00:00.000000000Z',
        'kubernetes.io/config.source': 'file',
        team: 'platform',
      },
    });
    Object.assign(pod.spec, {
      nodeName: 'node1',
      preemptionPolicy: 'PreemptLowerPriority',
      tolerations: [{ effect: 'NoExecute', operator: 'Exists' }],
    });
    pod.spec.containers[0].ports[0].hostPort = 10259;
    pod.status = { phase: 'Running', hostIP: '192.0.2.10' };
  });

  expect((await adopt(node.options)).exitCode).toBe(0);

  expect(node.patchOf(SCHEDULER)).toEqual({ metadata: { annotations: { team: 'platform' } } });
});

describe("an empty map or list that turns off the kubelet's default", () => {
  test.each(['evictionHard: {}', 'enforceNodeAllocatable: []'])(
    '%s is an edit, for a patch',
    async (line) => {
      const node = editableNode();
      node.addFields(line);
      expect(driftIn(await preflight(node.options))).toEqual([`${line.split(':')[0]} (edit)`]);
      expect(await adopt(node.options)).toMatchObject({ exitCode: 0, adopted: [{ storedIn: PATCHES }] });
      expect(node.patchOf('kubeletconfiguration')).toEqual(parse(line));
    },
  );

  test.each(['kubeReserved: {}', 'featureGates: {}', 'allowedUnsafeSysctls: []'])(
    '%s is none',
    async (line) => {
      const node = editableNode();
      node.addFields(line);
      expect(driftIn(await preflight(node.options))).toEqual([]);
    },
  );

  test('it replaces stored thresholds, and gives way to new ones', async () => {
    const node = editableNode();
    for (const line of ['{memory.available: 1Gi}', '{}', '{nodefs.available: 5%}']) {
      node.addFields(`evictionHard: ${line}`);
      const report = await adopt(node.options);
      expect([report.exitCode, driftIn(report)]).toEqual([0, []]);
    }
    await apply({ ...node.options, prune: true });
    expect(parse(node.read(KUBELET_CONFIG)).evictionHard).toEqual({ 'nodefs.available': '5%' });
  });

  test('`set` writes it, and `apply --prune` erases one that is not stored', async () => {
    const node = editableNode();
    node.addFields('enforceNodeAllocatable: []');
    await set({ ...node.options, component: 'kubelet', settings: ['evictionHard='] });
    await apply({ ...node.options, prune: true });
    const { evictionHard, enforceNodeAllocatable } = parse(node.read(KUBELET_CONFIG));
    expect([evictionHard, enforceNodeAllocatable]).toEqual([{}, undefined]);
  });
});

test.each(['HTTPS_PROXY', 'http_proxy', 'NO_PROXY', 'all_proxy'])(
  '%s is an edit, and is kept',
  async (name) => {
    const node = editableNode();
    const variable = { name, value: 'http://proxy.example:3128' };
    node.change(manifestOf(API_SERVER), (pod) => (pod.spec.containers[0].env = [variable]));
    expect(driftIn(await preflight(node.options))).toEqual([`env ${name} (edit)`]);
    expect(await adopt(node.options)).toMatchObject({ exitCode: 0, adopted: [{ name: `env ${name}` }] });
    expect(stringify(node.stored()) + node.patches()).toContain(variable.value);
  },
);

describe('a renamed main container', () => {
  function renamedNode() {
    const node = editableNode();
    node.change(manifestOf(SCHEDULER), (pod) => (pod.spec.containers[0].name = 'scheduler'));
    return node;
  }

  test('is a finding, and the other edits are stored', async () => {
    const node = renamedNode();
    node.change(manifestOf(SCHEDULER), (pod) => (pod.spec.containers[0].resources.requests.cpu = '300m'));
    const { adopted, findings } = await adopt(node.options);
    expect(Object.fromEntries(adopted.map(({ name, storedIn }) => [name, storedIn]))).toEqual({
      name: null,
      'resources.requests.cpu': PATCHES,
    });
    expect(findings).toContainEqual(
      expect.objectContaining({ severity: 'at-risk', remedy: expect.stringMatching(/change it back/) }),
    );
    expect(node.patchOf(SCHEDULER).spec.containers).toMatchObject([{ name: SCHEDULER }]);
  });

  test('keeps its name through `set`, and gets its own back from `apply --prune`', async () => {
    const node = renamedNode();
    const containers = () => parse(node.read(manifestOf(SCHEDULER))).spec.containers;
    await set({ ...node.options, component: SCHEDULER, settings: ['v=4'], env: ['GOGC=50'] });
    expect(containers()).toMatchObject([{ name: 'scheduler', command: expect.arrayContaining(['--v=4']) }]);
    await apply({ ...node.options, prune: true });
    expect(containers()).toMatchObject([{ name: SCHEDULER, command: expect.arrayContaining(['--v=4']) }]);
  });
});

describe('a default that was backported', () => {
  const CHECK = '--experimental-initial-corrupt-check';
  async function driftOn(release: string, version: string, edit: (pod: Data) => unknown) {
    const node = editableNode(release);
    for (const name of [API_SERVER, MANAGER, SCHEDULER])
      node.edit(manifestOf(name), (text) => text.replace(`:v${release}`, `:v${version}`));
    node.change(manifestOf('etcd'), edit);
    const report = await preflight(node.options);
    expect(report.notChecked.join()).not.toContain('drift');
    return driftIn(report);
  }
  const addCheck = (pod: Data) => pod.spec.containers[0].command.push(`${CHECK}=true`);

  test.each<[string, string, (pod: Data) => unknown]>([
    ['1.22.4', '1.22.17', addCheck],
    ['1.23.6', '1.23.17', addCheck],
    ['1.25.3', '1.25.16', (pod) => (pod.spec.priority = 2000001000)],
    ['1.22.4', '1.22.17', () => 'an older kubeadm installed it'],
  ])('is no drift, there or not: the files of %s at %s', async (release, version, edit) => {
    expect(await driftOn(release, version, edit)).toEqual([]);
  });

  test('is an edit before the backport', async () => {
    expect(await driftOn('1.22.4', '1.22.4', addCheck)).toEqual([`${CHECK} (edit)`]);
  });
});
