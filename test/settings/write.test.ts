// Each case edits kubeadm's own output as data. `write` has to get from either side to the other.
import { parse, stringify } from 'yaml';
import { rewrite } from '../../src/formats/rewrite';
import { ownSource } from '../../src/host/named-file';
import { firstRoot } from '../../src/host/view';
import type { Component } from '../../src/node/component';
import { kubeletIn } from '../../src/node/kubelet';
import { containerIn, readPod } from '../../src/node/pods/pod';
import { flag, mount, variable } from '../../src/settings/desired';
import type { DesiredSetting } from '../../src/settings/setting';
import { differencesBetween } from '../../src/settings/read';
import { copiedFrom, write } from '../../src/settings/write';
import type { Data } from '../cluster/dry-run';
import { fixture } from '../support/files';

const POD = fixture('kubeadm/1.34.3/manifests/kube-scheduler.yaml');
const KUBELET = fixture('kubeadm/1.34.3/kubelet/config.yaml');

function componentIn(text: string) {
  const root = firstRoot(ownSource('file.yaml', text))!;
  return text.includes('KubeletConfiguration')
    ? kubeletIn(root)
    : containerIn(readPod(root), 'kube-scheduler')!;
}

function written(text: string, desired: (component: Component) => DesiredSetting[]) {
  const component = componentIn(text);
  const actions = write(component, desired(component));
  for (const action of actions) if (action.kind === 'refuse') throw action.error;
  return parse(rewrite(actions.filter((action) => action.kind === 'edit'))[0]?.text ?? text);
}

function copied(from: string, to: string) {
  const source = componentIn(from);
  return written(to, (target) => copiedFrom(source, target, differencesBetween(target, source)));
}

function changed(text: string, edit: (data: Data, container: Data) => unknown) {
  const data = parse(text);
  edit(data, data.spec?.containers[0]);
  return stringify(data);
}

const hostPath = (name: string, path: string) => ({ name, hostPath: { path, type: 'Directory' } });

const POD_EDITS: Record<string, (pod: Data, container: Data) => unknown> = {
  'a flag between two others': (_, { command }) => command.splice(3, 0, '--v=3'),
  'the first flag, overridden at the end as a patch does it': (_, { command }) =>
    command.push(`${command.splice(1, 1)[0]}.own`),
  'a flag that is used twice': (_, { command }) => command.push('--vmodule=b=2', '--vmodule=a=1'),
  'a list of variables': (_, container) =>
    (container.env = [
      { name: 'B', value: '1' },
      { name: 'A', value: '$(B)' },
    ]),
  'a mount with its volume': ({ spec }, { volumeMounts }) => {
    volumeMounts.unshift({ name: 'a', mountPath: '/a', subPath: 'inner' });
    spec.volumes.unshift(hostPath('a', '/srv/a'));
  },
  'a mount at another path': (_, { volumeMounts }) => (volumeMounts[0].mountPath = '/moved'),
  'another hostPath': ({ spec }) => (spec.volumes[0].hostPath.path = '/srv/scheduler.conf'),
  'a sidecar that shares one volume and brings another': ({ spec }) => {
    const volumeMounts = ['kubeconfig', 'own'].map((name) => ({ name, mountPath: `/${name}` }));
    spec.containers.push({ name: 'side', image: 'side:1', volumeMounts });
    spec.volumes.push({ name: 'own', emptyDir: {} });
  },
  'an init container': ({ spec }) => (spec.initContainers = [{ name: 'first', image: 'first:1' }]),
  'a new map': (_, { resources }) => (resources.limits = { cpu: '1', memory: '1Gi' }),
  'a label': ({ metadata }) => (metadata.labels.team = 'infra'),
};

const KUBELET_EDITS: Record<string, (config: Data) => unknown> = {
  'a field': (config) => (config.maxPods = 200),
  'a map': (config) => (config.kubeReserved = { cpu: '1', memory: '1Gi' }),
  "a key of kubeadm's empty map": (config) => (config.memorySwap.swapBehavior = 'LimitedSwap'),
  'an empty map that turns the defaults off': (config) => (config.evictionHard = {}),
};

test.each([
  ...Object.entries(POD_EDITS).map(([name, edit]) => [name, POD, changed(POD, edit)]),
  ...Object.entries(KUBELET_EDITS).map(([name, edit]) => [name, KUBELET, changed(KUBELET, edit)]),
])('%s is written, and taken out again', (_, stock, edited) => {
  expect(copied(edited, stock)).toEqual(parse(edited));
  expect(copied(stock, edited)).toEqual(parse(stock));
});

test('a probe goes whole, with its fields that only repeat a default', () => {
  const edited = changed(POD, (_, container) => delete container.livenessProbe);

  expect(copied(edited, POD)).toEqual(parse(edited));
});

test.each([
  ['A=0 B=1', 'B=1 A=$(B)'],
  ['A=1 C=$(A) B=2', 'B=2 A=$(B) C=$(A)'],
  ['Q=1 P=2', 'P=2 B=3 Q=1 A=$(B)'],
])('from the variables %s to %s, each comes after those that it refers to', (before, after) => {
  const variablesIn = (text: string) =>
    text.split(' ').map((each) => ({ name: each.split('=')[0], value: each.split('=')[1] }));
  const podWith = (text: string) => changed(POD, (_, container) => (container.env = variablesIn(text)));

  const { env } = copied(podWith(after), podWith(before)).spec.containers[0];

  expect(new Set(env)).toEqual(new Set(variablesIn(after)));
  const names = env.map(({ name }) => `$(${name})`);
  for (const [index, { value }] of env.entries()) expect(names.indexOf(value)).toBeLessThan(index);
});

test("a kubelet's config refuses a variable", () => {
  expect(() => written(KUBELET, () => [variable('A', '1')])).toThrow('no env of kubelet');
});

test("a new volume does not take the name of another container's", () => {
  const text = changed(POD, ({ spec }) => {
    spec.containers.push({
      name: 'side',
      image: 'side:1',
      volumeMounts: [{ name: 'logs', mountPath: '/l' }],
    });
    spec.volumes.push(hostPath('logs', '/srv/side'));
  });
  const volume = {
    name: 'logs',
    hostPath: '/srv/own',
    mountPath: '/logs',
    type: 'Directory',
    isReadOnly: false,
  };

  const { spec } = written(text, () => [mount(volume)]);

  expect(spec.containers[0].volumeMounts).toContainEqual({ name: 'logs-2', mountPath: '/logs' });
  expect(spec.volumes.slice(1)).toEqual([hostPath('logs', '/srv/side'), hostPath('logs-2', '/srv/own')]);
});

test.each([
  [['--v', '2'], flag('v', '3'), ['--v', '3']],
  [['-kube-api-qps=4'], flag('kube-api-qps', '7'), ['--kube-api-qps=7']],
  [['--kube_api_qps=4'], flag('kube-api-qps', '7'), ['--kube_api_qps=7']],
  [['--', '--v=2'], flag('v', '3'), ['--v=3', '--']],
  [['--profiling'], flag('profiling', 'false'), ['--profiling=false']],
  [['--profiling', 'true'], flag('profiling', 'false'), ['--profiling=false']],
  [['--unheard-of', 'a'], flag('unheard-of', '-b'), ['--unheard-of=-b']],
])('%j keeps its form where the program would read that rightly', (words, desired, expected) => {
  const text = changed(POD, (_, container) => (container.command = ['kube-scheduler', ...words]));

  expect(written(text, () => [desired]).spec.containers[0].command.slice(1)).toEqual(expected);
});

test('a script is not given a value that its shell would take apart', () => {
  const text = changed(POD, (_, container) => (container.command = ['sh', '-c', 'kube-scheduler --v=2']));

  expect(written(text, () => [flag('v', '3')]).spec.containers[0].command[2]).toBe('kube-scheduler --v=3');
  expect(() => written(text, () => [flag('vmodule', 'a*=2')])).toThrow('inside a shell script');
});
