import { repair } from '../../src';
import { MANIFEST, OPT_DIR, sampleNode, STATE_DIR } from '../support/sample-node';
import { edited, HEALTHY, manifestAt, MANIFESTS, stock } from './nodes';
import { error, testRule, warning } from './rule-tester';

const KEPT = `${STATE_DIR}/strays/kube-controller-manager.yaml`;
const working = manifestAt(OPT_DIR);
const different = edited(working, '--leader-elect=true', '--leader-elect=false');
const wins = `the kubelet runs this copy instead of ${MANIFEST}`;

testRule('stray-manifest', {
  base: HEALTHY,
  valid: [
    { name: 'a dot-file', files: { [`${MANIFESTS}/.kube-controller-manager.yaml.swp`]: different } },
    { name: 'a copy in a subdirectory', files: { [`${MANIFESTS}/old/kcm.yaml`]: different } },
    {
      name: 'a pod of the same name in another namespace',
      files: { [`${MANIFESTS}/z.yaml`]: edited(working, 'namespace: kube-system', 'namespace: test') },
    },
    {
      name: 'an original that is a link to the other file',
      files: { [MANIFEST]: { link: 'z.yaml' }, [`${MANIFESTS}/z.yaml`]: working },
    },
  ],
  invalid: [
    // kubernetes/kubernetes#129364
    ...['.bak', '~', '.orig'].map((suffix) => ({
      name: `a backup ending in ${suffix} that runs in place of the fixed manifest, and cannot start`,
      files: { [MANIFEST + suffix]: { text: stock(MANIFEST), mode: 0o600 } },
      findings: [error(wins, { at: MANIFEST + suffix, detail: /cannot start/ })],
      output: { [MANIFEST + suffix]: null, [KEPT + suffix]: { text: stock(MANIFEST), mode: 0o600 } },
    })),
    {
      name: 'a copy that equals the original but for a comment',
      files: { [`${MANIFEST}.bak`]: `# Saved.\n${working}` },
      findings: [error(wins, { detail: /equal now/ })],
      output: { [`${MANIFEST}.bak`]: null, [`${KEPT}.bak`]: `# Saved.\n${working}` },
    },
    {
      name: 'a copy that loses',
      files: { [`${MANIFESTS}/backup.yaml`]: different },
      findings: [warning(`this is a second file for the pod in ${MANIFEST}`)],
      output: { [`${MANIFESTS}/backup.yaml`]: null, [`${STATE_DIR}/strays/backup.yaml`]: different },
    },
    {
      name: 'a copy whose name is taken by one that was kept earlier',
      files: { [`${MANIFEST}.bak`]: working, [`${KEPT}.bak`]: 'earlier' },
      findings: [error(wins)],
      output: { [`${MANIFEST}.bak`]: null, [`${KEPT}.bak.2`]: working },
    },
    {
      name: 'a copy that wins and differs, with the diff, and leaves the choice to the operator',
      files: { [`${MANIFEST}.new`]: different },
      findings: [error(wins, { detail: /^\+ +- --leader-elect=false$/m, remedy: /Put what you want/ })],
    },
  ],
});

test('a copy that loses leaves before the one that hides it, so it never gets to run', async () => {
  const node = sampleNode({ ...HEALTHY, [`${MANIFEST}.bak`]: different, [`${MANIFEST}~`]: working });
  const { changes, findings } = await repair(node.options);
  expect(changes.map(({ from }) => from)).toEqual([`${MANIFEST}.bak`, `${MANIFEST}~`]);
  expect(findings).toEqual([]);
});
