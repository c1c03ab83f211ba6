// kubeadm's command line. test/cluster/wrapper.test.ts has real kubeadm confirm the doubtful cases.
import { parseKubeadmCommand, withFlagValue } from '../../src/kubeadm/command';
import { ownSource } from '../../src/host/named-file';

const parsed = (line: string, config = '') =>
  parseKubeadmCommand(line.split(' '), (path) => ownSource(path, config));
const upgradeConfig = (body: string) =>
  `apiVersion: kubeadm.k8s.io/v1beta4\nkind: UpgradeConfiguration\n${body}\n`;

test.each([
  'kubeadm upgrade node',
  'kubeadm --log-file /x upgrade node',
  'kubeadm -v 5 upgrade --skip-headers node',
  'kubeadm upgrade apply -yv5 v1.34.3',
  'kubeadm upgrade node --dry-run=false',
  'kubeadm upgrade node --dry-run --dry-run=0',
  'kubeadm upgrade node --help=false',
  'kubeadm upgrade node --log-file --dry-run',
  'kubeadm upgrade apply v1.34.3 -- --dry-run',
  'sudo /opt/kubeadm-v1.34.3 upgrade node',
  'env TOOL=/bin/kubeadm ./kubeadm-linux-amd64 upgrade node',
])('%s is an upgrade', (line) => {
  expect(parsed(line).verb).toBe('upgrade');
});

test.each([
  'kubeadm',
  'kubeadm upgrade plan v1.34.3',
  'kubeadm upgrade diff',
  'kubeadm upgrade node --dry-run',
  'kubeadm upgrade apply -yh',
  'kubeadm certs renew all',
])('%s is known to change nothing of ours', (line) => {
  expect(parsed(line)).toMatchObject({ verb: undefined, isUnknown: false });
});

test.each([
  'kubeadm --new-switch upgrade node',
  'kubeadm upgrade everything',
  'sudo -u kubeadm kubeadm upgrade node',
])('%s cannot be classified', (line) => {
  expect(parsed(line).isUnknown).toBe(true);
});

test.each([
  ['node', 'apply: {dryRun: true}', 'upgrade'],
  ['node', 'dryRun: true', 'upgrade'],
  ['node --dry-run=false', 'node: {dryRun: true}', 'upgrade'],
  ['node', 'node: {dryRun: true}', undefined],
  ['apply', 'apply: {dryRun: true}', undefined],
])('upgrade %s with %j has the verb %s', (step, body, verb) => {
  expect(parsed(`kubeadm upgrade ${step} --config f`, upgradeConfig(body)).verb).toBe(verb);
});

test('each step has its own patches, or none', () => {
  const config = upgradeConfig('apply: {patches: {directory: /a}}');
  const directories = ['apply', 'node'].map(
    (step) => parsed(`kubeadm upgrade ${step} --config f`, config).configuredPatches,
  );
  expect(directories).toEqual(['/a', undefined]);
});

test.each([
  ['kubeadm upgrade node', 'kubeadm upgrade node --patches=/p'],
  [
    'sudo -E kubeadm upgrade node --ignore-preflight-errors',
    'sudo -E kubeadm upgrade node --patches=/p --ignore-preflight-errors',
  ],
  ['kubeadm upgrade apply -- v1.34.3', 'kubeadm upgrade apply --patches=/p -- v1.34.3'],
  ['kubeadm upgrade node -v 1 --patches /old', 'kubeadm upgrade node --patches=/p -v 1'],
])('in `%s`, our flag goes where kubeadm takes it for one', (given, run) => {
  expect(withFlagValue(given.split(' '), 'patches', '/p').join(' ')).toBe(run);
});
