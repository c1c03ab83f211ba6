// What real kubeadm wrote, before and after it was given another directory.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { patch, preflight } from '../../src';
import { CHECKOUT } from '../support/command';
import { fixture, temporaryDirectory } from '../support/files';
import { PODS } from '../support/generated';
import { KUBELET_CONFIG, MANIFEST, OPT_DIR, runtimeFor, sampleNode, WRITABLE } from '../support/sample-node';

const styles: Record<string, (text: string) => string> = {
  'as written': (text) => text,
  'with comments': (text) => `# Ours.\n${text.replace(/^ +(path|- mountPath): .*/gm, '$& # Keep.')}# End.\n`,
  'with quotes': (text) => text.replace(/- (--.*)/g, '- "$1"').replace(/(path|mountPath): (.*)/g, "$1: '$2'"),
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'with a byte order mark': (text) => `\ufeff${text}`,
};

function patched(text: string) {
  const directory = temporaryDirectory({ 'pod.yaml': text });
  return patch({ paths: [join(directory, 'pod.yaml')], flexVolumeDir: OPT_DIR }).output;
}

describe.each(readdirSync(join(CHECKOUT, 'fixtures/kubeadm')))('kubeadm %s', (version) => {
  const written = (path: string) => fixture(`kubeadm/${version}/${path}`);

  test.each(Object.entries(styles))(
    "a patched manifest %s equals kubeadm's own, and stays so",
    (_, style) => {
      const relocated = style(written('relocated/manifests/kube-controller-manager.yaml'));
      expect(patched(style(written('manifests/kube-controller-manager.yaml')))).toBe(relocated);
      expect(patched(relocated)).toBe(relocated);
    },
  );

  test('its node has no finding, stock on a writable host or relocated on a read-only one', async () => {
    const filesOf = (variant: string) => ({
      ...Object.fromEntries(
        PODS.map((name) => [`/etc/kubernetes/manifests/${name}.yaml`, written(`manifests/${name}.yaml`)]),
      ),
      [MANIFEST]: written(`${variant}/manifests/kube-controller-manager.yaml`),
      [KUBELET_CONFIG]: written(`${variant}/kubelet/config.yaml`),
      ...runtimeFor(written(`${variant}/kubelet/config.yaml`)),
      '/var/lib/kubelet/kubeadm-flags.env': written(`${variant}/kubelet/kubeadm-flags.env`),
    });
    const nodes = { '.': sampleNode(filesOf('.'), WRITABLE), relocated: sampleNode(filesOf('relocated')) };
    for (const [variant, node] of Object.entries(nodes)) {
      const config = join(CHECKOUT, 'fixtures/kubeadm', version, variant, 'config.yaml');
      expect((await preflight({ ...node.options, config })).findings).toEqual([]);
    }
  });
});
