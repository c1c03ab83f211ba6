import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { patch } from '../../src';
import { openHost } from '../../src/host/open';
import { applyPatches, readPatches } from '../../src/kubeadm/patches';
import { only } from '../../src/kubeadm/version';
import { temporaryDirectory } from '../support/files';
import { DEFAULT_DIR, VAR_DIR } from '../support/sample-node';
import { CONFIG, daemonSet, documentsOf, MANIFEST, patchText } from './documents';

describe('--emit-patches', () => {
  const KCM_PATCH = 'kube-controller-manager-kubeadm-patcher+strategic.yaml';

  test('writes patches, leaves the config alone, and says that kubeadm forgets them', () => {
    const directory = temporaryDirectory({ 'kubeadm.yaml': CONFIG });
    const options = {
      os: 'coreos',
      emitPatches: join(directory, 'patches'),
      paths: [join(directory, 'kubeadm.yaml')],
    };
    expect(patch(options)).toMatchObject({
      exitCode: 0,
      notes: [
        expect.stringContaining('does not remember'),
        'Examined 1 file against coreos. 1 would change.',
      ],
    });
    const read = (name: string) => documentsOf(readFileSync(join(options.emitPatches, name), 'utf8'))[0];
    expect(read(KCM_PATCH).spec.containers[0].volumeMounts).toEqual([
      { mountPath: DEFAULT_DIR, $patch: 'delete' },
      { mountPath: VAR_DIR, name: 'flexvolume-dir' },
    ]);
    expect(read('kubeletconfiguration-kubeadm-patcher+strategic.yaml')).toEqual({ volumePluginDir: VAR_DIR });
    expect(readFileSync(join(directory, 'kubeadm.yaml'), 'utf8')).toBe(CONFIG);
    expect(patch(options).changes).toEqual([]);
  });

  test.each([
    ['before', 'kube-controller-manager-a.yaml'],
    ['after', 'kube-controller-manager0.yaml'],
  ])("keeps its flag and that of an operator's patch with args, which is applied %s it", (_, name) => {
    const root = temporaryDirectory({
      [`patches/${name}`]: 'spec: {containers: [{name: kube-controller-manager, args: [--v=4]}]}\n',
    });
    patchText(CONFIG, { os: 'coreos', emitPatches: join(root, 'patches') });
    const { all } = readPatches(openHost({ root }), '/patches');
    const [stock] = documentsOf(MANIFEST);
    const command = [...stock.spec.containers[0].command, `--flex-volume-plugin-dir=${VAR_DIR}`];
    expect(
      applyPatches(stock, 'kube-controller-manager', all, { releases: only(34), version: 'v1.34.3' }),
    ).toMatchObject({
      spec: { containers: [{ command: expect.arrayContaining(command), args: ['--v=4'] }] },
    });
  });

  test('names the patches that an earlier run left', () => {
    const emitPatches = temporaryDirectory({ 'etcd.yaml': '{}' });
    patch({ os: 'coreos', emitPatches });
    expect(patch({ os: 'flatcar', emitPatches }).notes.join()).toMatch(
      /earlier run.*: kube-controller-manager/,
    );
  });

  test("does not overwrite someone else's file", () => {
    const emitPatches = temporaryDirectory({ [KCM_PATCH]: 'spec: {}\n' });
    expect(() => patch({ os: 'coreos', emitPatches })).toThrow('in the way');
    expect(readdirSync(emitPatches)).toEqual([KCM_PATCH]);
  });

  test.each([
    ['an add-on', daemonSet(DEFAULT_DIR)],
    [
      "a kubelet's flag",
      'apiVersion: kubeadm.k8s.io/v1beta3\nkind: JoinConfiguration\nnodeRegistration:\n  kubeletExtraArgs: {volume-plugin-dir: /usr/x}\n',
    ],
    ["an old kubeadm's kubelet", CONFIG.replace('v1beta4', 'v1beta3').replace('1.34.3', '1.23.6')],
  ])('does not claim to have fixed %s, which no patch reaches', (_, text) => {
    const emitPatches = join(temporaryDirectory(), 'patches');
    const { findings, notes, exitCode } = patchText(text, { os: 'coreos', emitPatches });
    expect(findings).toMatchObject([{ remedy: expect.stringContaining('No kubeadm patch') }]);
    expect(notes).not.toContain('No patch is needed.');
    expect([exitCode, existsSync(emitPatches)]).toEqual([4, true]);
  });
});
