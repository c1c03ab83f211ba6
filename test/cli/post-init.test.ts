// A bootstrap that succeeds without the advisory rules must succeed with them.
import { API_SERVER, edited, ETCD, HEALTHY, READ_ONLY_USR, SCHEDULER, stock } from '../rules/nodes';
import { withFlags } from '../rules/pod-edits';
import { runJson } from '../support/command';
import type { Tree } from '../support/files';
import { sampleNode } from '../support/sample-node';
import type { Mounts } from '../support/sample-node';

test.each<[string, string, number, Tree, Mounts]>([
  ['volatile-state', 'a volatile /etc', 3, {}, { ...READ_ONLY_USR, '/etc': 'tmpfs rw' }],
  ['invalid-pod', 'a manifest that is not written yet', 1, { [SCHEDULER]: null }, READ_ONLY_USR],
  [
    'flag-paths',
    "etcd's unmounted data",
    1,
    { [ETCD]: edited(stock(ETCD), 'dir=/var/lib/etcd', 'dir=/srv/etcd') },
    READ_ONLY_USR,
  ],
])('in a plain post-init, %s only warns of %s', (rule, _, exitCode, files, mounts) => {
  const { flags } = sampleNode({ ...HEALTHY, ...files }, mounts);
  expect(runJson(['preflight', ...flags]).status).toBe(exitCode);
  expect(runJson(['post-init', ...flags])).toMatchObject({
    status: 0,
    report: { findings: [{ rule, severity: 'warning' }] },
  });
});

test.each<[string, Tree]>([
  ['invalid-pod', { [SCHEDULER]: edited(stock(SCHEDULER), 'cpu: 100m', 'cpu: lots') }],
  [
    'flag-paths',
    { [API_SERVER]: withFlags(stock(API_SERVER), '--audit-policy-file=/etc/audit/absent.yaml') },
  ],
])('in a plain post-init, %s fails if a pod cannot start', (rule, files) => {
  expect(runJson(['post-init', ...sampleNode({ ...HEALTHY, ...files }).flags])).toMatchObject({
    status: 1,
    report: { findings: [{ rule, severity: 'error' }] },
  });
});
