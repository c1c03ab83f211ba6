// Our model of kubeadm against real kubeadm, on random configs and patches.
import { parse } from 'yaml';
import { PatcherError } from '../../src';
import { temporaryDirectory } from '../support/files';
import { modelOf } from '../support/generated';
import { isManifest, preflightOf } from '../support/written-node';
import { OLD_VERSION, openSandbox, VERSION } from './bed';
import { PATCHES } from './bed/kubeadm-config';
import { configOf, dryRuns, normalised, patchesOf } from './dry-run';
import type { Outcome, Setup } from './dry-run';
import { FAILING_PATCHES, randomFrom, randomPatches, randomSetup, stockSetup } from './random-configs';

const SEEDS = Array.from({ length: 200 }, (_, seed) => seed);

describe.each([OLD_VERSION, VERSION])('kubeadm %s', (version) => {
  const setupOf = (seed: number, isRisky: boolean): Setup => {
    const random = randomFrom(`config ${seed}`);
    return { ...randomSetup(random, version), patches: randomPatches(random, { isRisky }) };
  };
  const setups = SEEDS.map((seed) => setupOf(seed, true));
  const failing = FAILING_PATCHES.map(([name, text], index) => {
    const setup = setupOf(SEEDS.length + index, false);
    return { ...setup, patches: { ...setup.patches, [name]: text } };
  });
  let outcomes: Outcome[];
  let failures: Outcome[];
  let directories: string[];

  beforeAll(async () => {
    const sandbox = await openSandbox({ version });
    const listing = await sandbox.must('find /etc /usr/share /usr/local/share -maxdepth 3 -xtype d');
    directories = listing.split('\n');
    outcomes = await dryRuns(sandbox, setups);
    failures = await dryRuns(sandbox, failing);
    await sandbox.destroy();
  });

  /** What kubeadm copies from its own environment, extraEnvs gives just as well. */
  function withProxiesStored(setup: Setup): Setup {
    const proxies = Object.entries(setup.env).map(([name, value]) => ({ name, value }));
    const sections = (proxies.length > 0 ? ['apiServer', 'controllerManager', 'scheduler'] : []).map(
      (name) => [
        name,
        { ...setup.cluster[name], extraEnvs: [...proxies, ...(setup.cluster[name]?.extraEnvs ?? [])] },
      ],
    );
    return { ...setup, cluster: { ...setup.cluster, ...Object.fromEntries(sections) } };
  }

  function generated(setup: Setup) {
    const model = modelOf(
      configOf(withProxiesStored(setup)),
      temporaryDirectory(patchesOf(setup)),
      {
        hasDirectory: (path) => directories.includes(path),
      },
      Number(version.split('.')[1]),
    );
    const pods = model.names.map((name) => [`${name}.yaml`, normalised(model.pod(name))]);
    return { ...Object.fromEntries(pods), 'config.yaml': normalised(model.kubelet()) };
  }

  test('it accepts nine in ten of the random configs, so that their files are compared', () => {
    expect(outcomes.filter(({ failure }) => failure === undefined).length).toBeGreaterThanOrEqual(180);
  });

  test.each(SEEDS)('config %i gives the same files, or fails on a patch in both', (seed) => {
    const { files, failure } = outcomes[seed];
    if (failure !== undefined) {
      expect(failure).toMatch(/patch/);
      expect(() => generated(setups[seed])).toThrow(PatcherError);
      return;
    }
    const written = Object.entries(files)
      .filter(([name]) => isManifest(name) || name === 'config.yaml')
      .map(([name, text]) => [name, normalised(parse(text))]);
    expect(generated(setups[seed])).toEqual(Object.fromEntries(written));
  });

  test.each(FAILING_PATCHES.map(([name], index) => [name, index] as const))(
    '%s fails in both',
    (_, index) => {
      expect(failures[index].failure).toMatch(/patch/);
      expect(() => generated(failing[index])).toThrow(PatcherError);
    },
  );
});

test.each([
  ['1.29.4', 120],
  ['1.30.3', 24],
])('what kubeadm %s makes of timeoutForControlPlane is no drift', async (version, failureThreshold) => {
  const setup = stockSetup(version, 'v1beta3');
  setup.cluster.apiServer = { timeoutForControlPlane: '19m55s' };
  const sandbox = await openSandbox({ version });
  await sandbox.write('/etc/kubeadm.yaml', configOf(setup));

  await sandbox.must(`mkdir -p ${PATCHES}; kubeadm init phase etcd local --config /etc/kubeadm.yaml`);
  const etcd = await sandbox.read('/etc/kubernetes/manifests/etcd.yaml');

  expect(parse(etcd).spec.containers[0].startupProbe).toMatchObject({ failureThreshold });
  const report = await preflightOf({ 'etcd.yaml': etcd }, configOf(setup), {}, patchesOf(setup));
  expect(report).toMatchObject({
    findings: [],
    checked: expect.arrayContaining([expect.stringMatching(/against --config$/)]),
  });
});
