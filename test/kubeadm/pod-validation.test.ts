import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { locationOf } from '../../src/formats/source';
import { canonicalQuantity } from '../../src/kubeadm/pod-api/quantity';
import { POD_SHAPE, shapeIn, withoutUnknownFields, type Shape } from '../../src/kubeadm/pod-api/schema';
import { validatePod } from '../../src/kubeadm/pod-api/validation';
import { CHECKOUT } from '../support/command';
import { fixture } from '../support/files';
import { argument, container, parsePod, POD_CASES, swap, verdictOf } from './pod-cases';

const errorsIn = (text: string) =>
  validatePod(parsePod(text)).map(
    ({ field, message, remedy }) => `${locationOf(field).line}: ${message}. ${remedy}`,
  );

test.each(POD_CASES)('$name is $verdict', ({ text, verdict }) => {
  expect(verdictOf(text)).toBe(verdict);
});

test('no manifest that kubeadm wrote has a error', () => {
  const manifests = readdirSync(join(CHECKOUT, 'fixtures/kubeadm'), {
    recursive: true,
    encoding: 'utf8',
  }).filter((path) => /manifests\/.*\.yaml$/.test(path));

  expect(manifests.length).toBeGreaterThan(20);
  expect(manifests.flatMap((path) => errorsIn(fixture(`kubeadm/${path}`)))).toEqual([]);
});

test.each([
  [argument('- --profiling: true'), '18: command[6] is a map, not a string.'],
  [swap('100m', '1GB'), '46: cpu is not a quantity.'],
  [
    swap('readOnly', 'raedOnly'),
    '60: the field "raedOnly" is unknown in volumeMounts[0]. Rename it to readOnly.',
  ],
  [container('colour: red'), '20: the field "colour" is unknown in containers[0]. Check its spelling'],
  [
    swap('name: kubeconfig', 'name: x'),
    '59: the mount at /etc/kubernetes/scheduler.conf names the volume "x",',
  ],
  [swap('kube-system', 'kube_system'), '8: "kube_system" is not a valid namespace.'],
  [swap('apiVersion: v1\n', ''), '1: apiVersion is not v1.'],
])('a mistake is reported once, at its line (%#)', (text, expected) => {
  expect(errorsIn(text).map((error) => error.slice(0, expected.length))).toEqual([expected]);
});

test('a manifest that is cut off has one error for all its mounts', () => {
  const text = swap(/ {2}volumes:[^]*/, '', fixture('kubeadm/1.34.3/manifests/etcd.yaml'));

  expect(errorsIn(text)).toEqual([expect.stringContaining('the pod has 2 mounts but no volumes')]);
});

test.each([
  argument('- --token=hunter2: a'),
  container('env: [{name: A=hunter2}]'),
  container('env: [{name: A, value: [hunter2]}]'),
  container('env: [A=hunter2]'),
  container('--token=hunter2: a'),
])('a message quotes no argument or env value (%#)', (text) => {
  expect(errorsIn(text)).toEqual([expect.not.stringContaining('hunter2')]);
});

test("a hostPath's type and dots are left to another rule", () => {
  expect(errorsIn(swap('FileOrCreate', 'file', swap(' path: /etc', ' path: /a/../etc')))).toEqual([]);
});

test('quantities are equal exactly when their amounts are', () => {
  const groups = [
    [0.25, '250m', '25e-2', '+.25'],
    ['-250m', -0.25],
    ['1Gi', 1073741824, '1024Mi'],
    ['1G', '1e9', '1E9'],
    ['1E', '1000P'],
    ['1.5Ki', 1536],
    [0, '-0', '0Gi'],
    ['1n', '0.1n', '1e-999999999'],
    ['8Ei', '9Ei', '9223372036854775807'],
    ['9223372036854775806'],
    ['1e999999999'],
  ].map((group) => [...new Set(group.map(canonicalQuantity))]);

  for (const group of groups) expect(group).toEqual([expect.any(String)]);
  expect(new Set(groups.flat()).size).toBe(groups.length);
});

test.each(['', '1GB', '1ki', Infinity, true, null, undefined, {}])('%p is no quantity', (value) => {
  expect(canonicalQuantity(value)).toBeUndefined();
});

test('lists have their merge keys', () => {
  const shapeAt = (key: string) =>
    ['spec', 'containers', 0, key].reduce<Shape | undefined>(shapeIn, POD_SHAPE);

  expect(shapeAt('volumeMounts')).toMatchObject({ mergeKey: 'mountPath' });
  expect(shapeAt('ports')).toMatchObject({ mergeKey: 'containerPort' });
  expect(shapeAt('command')).toEqual({ list: 'string' });
});

test('unknown fields are dropped at any depth, but not the keys of maps', () => {
  const metadata = { labels: { a: 'b' } };
  const pod = { a: 1, metadata, spec: { containers: [{ name: 'a', Image: 'b' }] } };

  expect(withoutUnknownFields(pod, POD_SHAPE)).toEqual({ metadata, spec: { containers: [{ name: 'a' }] } });
});
