import { readFileSync } from 'node:fs';
import { preflight } from '../../src';
import { hostKubeconfigs } from '../../src/commands/fleet/credentials';
import { examine } from '../../src/commands/fleet/examine';
import { attemptIn } from '../../src/commands/fleet/fix-host';
import { paceFor } from '../../src/commands/fleet/pace';
import { decodeResult, encodeResult } from '../../src/commands/fleet/result';
import { openHost } from '../../src/host/open';
import { temporaryDirectory, type Tree } from '../support/files';
import { sampleNode, WRITABLE, type Mounts } from '../support/sample-node';

function mountedNode(files: Tree = {}, mounts?: Mounts) {
  const node = sampleNode(files, mounts);
  node.write({ '/proc/1/mountinfo': readFileSync(node.options.mountinfo) });
  // The agent takes the machine that runs the tests for the node, which has neither its address nor its kubelet.
  const fleet = { repair: true, ignore: ['host-setup'] };
  return { ...node, examine: () => examine(node.root, temporaryDirectory(), fleet) };
}

describe('looking at the host', () => {
  test("the findings are preflight's, by the host's own mount table, and nothing is written", async () => {
    const node = mountedNode();
    const before = node.tree();
    const { result, fixable } = await node.examine();

    expect(result.findings).toEqual((await preflight(node.options)).findings);
    expect(result.findings[0]).toMatchObject({ rule: 'flex-volume-dir', severity: 'error' });
    expect(fixable).toContain(result.findings[0]?.message);
    expect(node.tree()).toEqual(before);
    expect(await mountedNode({}, WRITABLE).examine()).toMatchObject({
      result: { findings: [] },
      fixable: [],
    });
  });

  test('a warning alone takes no turn', async () => {
    const etcd = sampleNode().read('/etc/kubernetes/manifests/etcd.yaml');
    const node = mountedNode({ '/etc/kubernetes/manifests/etcd.bak': etcd }, WRITABLE);

    expect(await node.examine()).toMatchObject({
      result: { findings: [{ severity: 'warning' }] },
      fixable: [],
    });
  });

  test("the version is that of the host's kubeadm, found through the host's links", async () => {
    const node = mountedNode({
      '/usr/bin/kubeadm': { link: '/opt/kubernetes/kubeadm' },
      '/opt/kubernetes/kubeadm': { text: '#!/bin/sh\necho v1.35.2\n', mode: 0o755 },
    });

    expect((await node.examine()).result.settings.kubeadm).toBe('v1.35.2');
  });

  test('a restart is awaited until the unit has been started again', async () => {
    const unit = 'kubelet.service';
    const awaited = [
      { unit, invocation: 'first', rule: 'node-ip', severity: 'error', message: 'wrong address' },
    ];
    const invocation = (link: string) => ({ [`/run/systemd/units/invocation:${unit}`]: { link } });
    const files = {
      '/run/kubeadm-patcher/awaited-restarts.json': JSON.stringify(awaited),
      ...invocation('first'),
    };
    const node = mountedNode(files, WRITABLE);
    expect((await node.examine()).result.findings).toMatchObject([
      { severity: 'error', message: 'wrong address' },
    ]);

    node.write(invocation('second'));
    expect((await node.examine()).result.findings).toEqual([]);
  });

  test('a host whose mount table cannot be read is unknown', async () => {
    const { result } = await examine(sampleNode().root, temporaryDirectory(), {});

    expect(result.findings).toMatchObject([{ severity: 'unknown' }]);
  });

  test("the kubelet's certificate is found through its absolute link, inside the root", () => {
    const current = '/var/lib/kubelet/pki/current.pem';
    const node = sampleNode({
      '/etc/kubernetes/kubelet.conf': `users:\n- user:\n    client-key: ${current}\n`,
      [current]: { link: '/var/lib/kubelet/pki/2026.pem' },
    });
    const [copy = ''] = hostKubeconfigs(openHost(node.options), temporaryDirectory());

    expect(JSON.parse(readFileSync(copy, 'utf8')).users[0].user).toEqual({
      'client-key': `${node.root}/var/lib/kubelet/pki/2026.pem`,
    });
  });
});

test('a result of any size fits in 16 KiB, and keeps its worst finding', () => {
  const finding = (severity: 'warning' | 'error') =>
    ({
      rule: 'host-path',
      severity,
      message: 'm',
      detail: 'é'.repeat(5_000),
      remedy: 'r',
      location: null,
    }) as const;
  const findings = [...Array.from({ length: 100 }, () => finding('warning')), finding('error')];
  const text = encodeResult({ findings, settings: {}, notChecked: [] });

  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(16_384);
  expect(decodeResult(text)).toMatchObject({
    findings: expect.arrayContaining([
      expect.objectContaining({ severity: 'error' }),
      expect.objectContaining({ rule: 'fleet', severity: 'warning' }),
    ]),
  });
});

test.each([1, 50, 500, 5_000])(
  '%i nodes make at most ten rounds a second, and none goes stale between two',
  (nodes) => {
    const [least, mean, most] = [0, 0.5, 1].map((chance) => paceFor(nodes, undefined, chance));

    expect(nodes / (Number(mean?.pause) / 1000)).toBeLessThanOrEqual(10);
    expect(nodes / ((Number(most?.delay) - Number(least?.delay)) / 1000)).toBeCloseTo(50);
    expect(most?.lifetime).toBeGreaterThan(Number(most?.heartbeat) + 2 * Number(most?.pause));
  },
);

test.each([
  ['ends without a report', undefined, 'SIGKILL'],
  ['is undone', { status: 'failed', error: { message: 'it did not come back' } }, 'it did not come back'],
  [
    'leaves an error',
    { status: 'error', findings: [{ severity: 'error', message: 'etcd is down' }] },
    'etcd is down',
  ],
])('a repair that %s is a failure', (_, report, cause) => {
  expect(attemptIn(report, 'SIGKILL').failure).toContain(cause);
});

test('a repair that leaves only what works for now is no failure', () => {
  const report = { status: 'at-risk', transaction: '7', findings: [{ severity: 'at-risk' }] };

  expect(attemptIn(report, 3)).toEqual({ transaction: '7' });
});
