// Our model of kubeadm against what each real release wrote.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { CHECKOUT } from '../support/command';
import { fixture } from '../support/files';
import { modelOf, PODS } from '../support/generated';

const VERSIONS = readdirSync(join(CHECKOUT, 'fixtures/kubeadm'));
// It has the CA directories of the host that the fixtures were written on.
const ROOT = join(CHECKOUT, 'fixtures/coreos-node/root');

describe.each(VERSIONS)('kubeadm %s', (version) => {
  describe.each([
    ['stock', '.'],
    ['relocated', 'relocated'],
  ])('%s', (_, variant) => {
    const model = () => modelOf(fixture(`kubeadm/${version}/${variant}/config.yaml`), ROOT);
    const written = (path: string) => parse(fixture(`kubeadm/${version}/${path}`));

    test.each(PODS)('%s is generated as kubeadm wrote it', (name) => {
      // The relocation changes no other pod.
      const directory = name === 'kube-controller-manager' ? variant : '.';
      expect(model().pod(name)).toEqual(written(`${directory}/manifests/${name}.yaml`));
    });

    test("the kubelet's config is generated as kubeadm wrote it", () => {
      expect(model().kubelet()).toEqual(written(`${variant}/kubelet/config.yaml`));
    });
  });
});
