import { join } from 'node:path';
import { createColors } from 'picocolors';
import { emptyPlan } from '../../src/change/plan';
import { renderFleet } from '../../src/cli/render-fleet';
import { renderMetrics } from '../../src/cli/render-metrics';
import type { Publication } from '../../src/cluster/results';
import { configDrift } from '../../src/rules/config-drift';
import { inspect } from '../../src/change/inspection';
import { summarize, type Observations } from '../../src/commands/fleet/summary';
import { API_SERVER, HEALTHY, healthyConfig, MANIFESTS, stock } from '../rules/nodes';
import { withFlags } from '../rules/pod-edits';
import { temporaryDirectory } from '../support/files';
import type { Tree } from '../support/files';
import { sampleNode } from '../support/sample-node';

const NOW = Date.parse('2026-01-01T12:00:00Z');
const MINUTE = 60_000;

const finding = (severity: string, more = {}) => ({
  rule: 'host-path',
  severity,
  message: `something is ${severity}`,
  remedy: 'Fix it.',
  location: null,
  ...more,
});

const saying = (result: object, more: Partial<Publication> = {}) => ({
  time: NOW - MINUTE,
  lifetime: 4 * MINUTE,
  text: JSON.stringify({ version: 1, findings: [], settings: {}, notChecked: [], ...result }),
  ...more,
});

function reportOn(nodes: Record<string, Omit<Publication, 'node'> | null>, more: Partial<Observations> = {}) {
  const published = Object.entries(nodes).flatMap(([node, each]) => (each ? [{ node, ...each }] : []));
  return summarize({
    names: Object.keys(nodes),
    publications: new Map(published.map((each) => [each.node, each])),
    rollout: { isObserved: true, desiredPods: 1, scheduledPods: 1 },
    lease: undefined,
    now: NOW,
    ...more,
  });
}

const textOf = (report: ReturnType<typeof summarize>) => renderFleet(report, createColors(false));

test('nodes are grouped by finding, the worst first, and their differences are shown', () => {
  const at = (line: number) => finding('error', { location: { file: '/etc/pod.yaml', line } });
  const report = reportOn({
    a: saying({
      findings: [finding('warning'), at(3)],
      settings: { kubeadm: 'v1.33.1', distribution: 'Flatcar' },
    }),
    b: saying({ findings: [at(4)], settings: { kubeadm: 'v1.34.3', distribution: 'Flatcar' } }),
    c: saying({ settings: { kubeadm: 'v1.34.3' } }),
    d: null,
  });

  expect(textOf(report)).toBe(`[ERROR host-path] something is error
  /etc/pod.yaml:3
  Fix it.
  On 2 of 4 nodes: a, b

[UNKNOWN fleet] no result has been published
  See what keeps the pods: \`kubectl --namespace kubeadm-patcher get pods -o wide\`.
  On 1 of 4 nodes: d

[WARNING host-path] something is warning
  Fix it.
  On 1 of 4 nodes: a

The nodes differ in kubeadm:
  v1.34.3  2 nodes  b, c
  v1.33.1  1 node   a

Broken. 4 nodes: 2 error, 1 unknown, 1 healthy.
`);
});

describe('control planes', () => {
  async function nodeWith(files: Tree) {
    const config = join(temporaryDirectory({ config: healthyConfig() }), 'config');
    const inspection = await inspect({ ...sampleNode({ ...HEALTHY, ...files }).options, config });
    return saying({ settings: configDrift.settings?.(inspection.snapshot(emptyPlan)) });
  }
  const apiServerWith = (...flags: string[]) =>
    nodeWith({ [API_SERVER]: withFlags(stock(API_SERVER), ...flags) });

  test('are shown where they differ from each other, and not where they share an edit', async () => {
    const report = reportOn({
      a: await apiServerWith('--profiling=false'),
      b: await apiServerWith('--profiling=false'),
      c: await apiServerWith('--profiling=false', '--audit-log-maxage=30'),
      worker: await nodeWith({ [MANIFESTS]: null }),
    });

    expect(textOf(report)).toBe(`The nodes differ in kube-apiserver: --audit-log-maxage:
  as stored  2 nodes  a, b
  30         1 node   c

Healthy. 4 nodes: 4 healthy.
`);
  });

  test('of an earlier release, which publish no such settings, are read and not compared', async () => {
    const report = reportOn({
      old: saying({ settings: { kubeadm: 'v1.34.3' } }),
      a: await apiServerWith('--v=2'),
      b: await apiServerWith('--v=4'),
    });

    expect(report.status).toBe('healthy');
    expect(report.disagreements).toEqual([
      {
        setting: 'kube-apiserver: --v',
        values: [
          { value: '2', nodes: ['a'] },
          { value: '4', nodes: ['b'] },
        ],
      },
    ]);
  });

  test('publish no credential', async () => {
    const { text } = await apiServerWith('--etcd-servers=https://root:hunter2@192.0.2.20:2379');

    expect(text).toContain('192.0.2.20');
    expect(text).not.toContain('hunter2');
  });
});

test.each([
  [['warning'], 0],
  [['warning', 'unknown'], 4],
  [['unknown', 'at-risk'], 3],
  [['at-risk', 'error', 'unknown'], 1],
])('nodes that are %j exit with %i', (severities, exitCode) => {
  const nodes = Object.fromEntries(severities.map((each) => [each, saying({ findings: [finding(each)] })]));

  expect(reportOn(nodes).exitCode).toBe(exitCode);
});

test.each([
  ['is silent', null, 'no result'],
  ['is stale', saying({}, { time: NOW - 5 * MINUTE }), 'stale'],
  ['has a clock far ahead', saying({}, { time: NOW + 60 * MINUTE }), 'stale'],
  ['gives no time', saying({}, { time: NaN }), 'stale'],
  ['is not JSON', saying({}, { text: '{"version":1,' }), 'cannot be understood'],
  ['has no findings at all', saying({ findings: null }), 'cannot be understood'],
  ['makes up a severity', saying({ findings: [finding('fine')] }), 'cannot be understood'],
  [
    'hides a code in a rule',
    saying({ findings: [finding('warning', { rule: '\u001b[2J' })] }),
    'cannot be understood',
  ],
  ['says too much', saying({ notChecked: ['x'.repeat(20_000)] }), 'cannot be understood'],
  ['runs a newer release', saying({ version: 2 }), 'newer release'],
])('a node that %s is unknown, by name', (_, publication, message) => {
  expect(reportOn({ good: saying({}), odd: publication })).toMatchObject({
    exitCode: 4,
    findings: [{ severity: 'unknown', message: expect.stringContaining(message), nodes: ['odd'] }],
    nodes: [{ status: 'healthy' }, { status: 'unknown' }],
  });
});

test('every unknown node is named, however many there are', () => {
  const names = Array.from({ length: 200 }, (_, index) => `node-${index}`);
  const text = textOf(reportOn(Object.fromEntries(names.map((name) => [name, null]))));

  expect(text.match(/node-\d+/g)).toEqual(names);
});

test('the result of a node that is not selected is ignored', () => {
  const nodes = { a: saying({}), b: saying({ findings: [finding('error')] }) };

  expect(reportOn(nodes, { names: ['a'] })).toMatchObject({ status: 'healthy', findings: [] });
});

test("a node's text can neither control the terminal nor pass for a line of the report", () => {
  const text = '\u001b]0;title\u0007\u009b2J\u202e\r\nHealthy.';
  const location = { file: text, excerpt: text };
  const odd = saying({
    findings: [finding('error', { message: text, detail: text, remedy: text, location })],
    settings: { [text]: text },
    notChecked: [text],
  });
  const lease = {
    node: text,
    run: '',
    renewed: NOW,
    resourceVersion: '1',
    failure: { node: text, reason: text },
  };
  const shown = textOf(reportOn({ odd, other: saying({ settings: { [text]: 'plain' } }) }, { lease }));

  expect(shown).toContain('\\u001b]0;title\\u0007\\u009b2J\\u202e');
  expect(shown).toMatch(/^[ -~\n]*$/);
  expect(shown).not.toMatch(/^Healthy/m);
});

test.each([
  ['is not installed', undefined, 'not installed'],
  [
    'has never been seen by a controller',
    { isObserved: false, desiredPods: 0, scheduledPods: 0 },
    'no pod was ever',
  ],
  ['has changed unseen', { isObserved: false, desiredPods: 1, scheduledPods: 1 }, 'an earlier manifest'],
  ['has its pods refused', { isObserved: true, desiredPods: 1, scheduledPods: 0 }, 'no pod has been created'],
])('a DaemonSet that %s is reported, even with fresh results', (_, rollout, message) => {
  expect(reportOn({ a: saying({}) }, { rollout })).toMatchObject({
    exitCode: 4,
    findings: [{ message: expect.stringContaining(message) }],
  });
});

test('a repair in progress is a note, and a failed one is an error that says how to clear it', () => {
  const lease = { node: 'a', run: '1', renewed: NOW - 5_000, resourceVersion: '1', failure: undefined };
  const failed = { ...lease, failure: { node: 'a', reason: 'the disk is full' } };

  expect(reportOn({ a: saying({}) }, { lease })).toMatchObject({
    exitCode: 0,
    notes: ['a is being fixed.'],
  });
  expect(reportOn({ a: saying({}) }, { lease: failed })).toMatchObject({
    exitCode: 1,
    findings: [
      {
        detail: 'the disk is full',
        remedy: expect.stringContaining('`kubectl --namespace kubeadm-patcher delete lease repair`'),
        nodes: ['a'],
      },
    ],
  });
});

test('what was not checked is printed only if it matters on some node', () => {
  const report = reportOn({
    a: saying({ notChecked: ['x', 'y'], notRelevant: ['x', 'y'] }),
    b: saying({ notChecked: ['x', 'y'], notRelevant: ['x'] }),
  });

  expect(report.notChecked).toEqual(['x on 2 of 2 nodes', 'y on 2 of 2 nodes']);
  expect(textOf(report)).toBe('Not checked: y on 2 of 2 nodes.\nHealthy. 2 nodes: 2 healthy.\n');
});

test('a node cannot write a sample of its own, or one series twice', () => {
  const file = '/a"} 1\nup{b="\\';
  const certificates = ['2027-01-01T00:00:00Z', '2026-06-01T00:00:00Z'].map((expires) => ({
    file,
    owner: 'ca',
    expires,
  }));
  const drift = [{ component: 'etcd', pending: 2, edited: 0 }];

  const lines = renderMetrics(
    reportOn({ a: saying({ certificates, drift }), old: saying({}) }),
    'fleet',
  ).split('\n');

  expect(lines.filter((line) => /^kubeadm_patcher_(cert|pending|node)|^up/.test(line))).toEqual([
    'kubeadm_patcher_node_status{source="fleet",node="a",status="healthy"} 1',
    'kubeadm_patcher_node_status{source="fleet",node="old",status="healthy"} 1',
    'kubeadm_patcher_pending_settings{source="fleet",node="a",component="etcd"} 2',
    'kubeadm_patcher_certificate_expiry_timestamp_seconds{source="fleet",node="a",file="/a\\"} 1\ufffdup{b=\\"\\\\",owner="ca"} 1780272000',
  ]);
});
