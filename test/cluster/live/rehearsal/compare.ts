// Runs each configuration in a real cluster, and then asks `preflight` about it.
// All of them take ten minutes for each release, so without REHEARSALS=all only the first few of each component run.
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, stringify } from 'yaml';
import { eventually, startControlPlanes, type ControlPlane } from '../../bed';
import { patcher } from '../../operator';
import { BROKEN, FILES, LOGS, VALID, type Case } from './cases';

const COMPONENTS = ['kube-scheduler', 'kube-controller-manager', 'kube-apiserver', 'etcd'];
// Only these can take a refusal's place.
const OTHER_RULES = 'removed-settings,flag-paths';
// The controller manager answers its probe before it starts its controllers.
const CONTROLLERS_START = 2_500;

const manifestOf = (component: string) => `/etc/kubernetes/manifests/${component}.yaml`;

function edited(stock: string, { name, component, flags, env = [], isWritable = false }: Case) {
  const pod = parse(stock);
  const [container] = pod.spec.containers;
  // The lease of the last pod would hold the next one up.
  const all = { ...(/manager|scheduler/.test(component) && { 'leader-elect': 'false' }), ...flags };
  container.command = [
    ...container.command.filter((word) => !(word.replace(/^--|=.*/gs, '') in all)),
    ...Object.entries(all).flatMap(([flag, value]) => (value === null ? [] : `--${flag}=${value}`)),
  ];
  container.env = env;
  for (const [volume, path] of Object.entries({ files: FILES, logs: LOGS })) {
    container.volumeMounts.push({ name: volume, mountPath: path, readOnly: path === FILES && !isWritable });
    pod.spec.volumes.push({ name: volume, hostPath: { path, type: 'DirectoryOrCreate' } });
  }
  for (const probe of [container.livenessProbe, container.readinessProbe])
    if (probe && /^192/.test(flags['bind-address'] ?? '')) probe.httpGet.host = flags['bind-address'];
  // A new pod, even if only a file differs.
  pod.metadata.annotations = { ...pod.metadata.annotations, case: name };
  return stringify(pod);
}

async function works(node: ControlPlane, component: string) {
  const state = async () => (await node.pods()).find(({ name }) => name === component)!;
  await eventually(async () => {
    const { isReady, failures } = await state();
    if (!isReady && failures === 0) throw new Error(`${component} is starting`);
  });
  if (component === 'kube-controller-manager') await sleep(CONTROLLERS_START);
  return (await state()).failures === 0;
}

export function compareWithCluster(version: string) {
  let node: ControlPlane;

  beforeAll(async () => {
    [node] = await startControlPlanes({ version });
  });

  describe.each(COMPONENTS)(`%s ${version}`, (component) => {
    const own = (cases: Case[], few: number) =>
      cases
        .filter((each) => each.component === component)
        .slice(0, process.env.REHEARSALS === 'all' ? Infinity : few);
    let stock: string;

    async function tryOut(each: Case) {
      for (const [name, text] of Object.entries(each.files ?? {})) await node.write(`${FILES}/${name}`, text);
      await node.write(manifestOf(component), edited(stock, each));
      const isWorking = await works(node, component);
      // A pod that has proved itself would not be rehearsed.
      await node.must(['touch', manifestOf(component)]);
      const report = JSON.parse(
        (await patcher(node, 'preflight', '--offline', '--output=json', `--ignore=${OTHER_RULES}`)).stdout,
      );
      const findings = report.findings.filter(({ rule }) => rule === 'component-start');
      if (process.env.KUBEADM_BED_VERBOSE)
        process.stderr.write(
          `${JSON.stringify([each.name, findings, report.notChecked.filter((line) => /rehears/.test(line))])}\n`,
        );
      const isRehearsed = report.checked.some(
        (line) => line.startsWith('a rehearsal') && line.includes(component),
      );
      return { isWorking, findings, isRehearsed };
    }

    beforeAll(async () => {
      stock = await node.read(manifestOf(component));
    });

    afterAll(async () => {
      await node.write(manifestOf(component), stock);
      await works(node, component);
    });

    test.each(own(VALID, 4))('valid: $name', async (each) => {
      expect(await tryOut(each)).toEqual({
        isWorking: true,
        findings: [],
        isRehearsed: !each.isUnrehearsable,
      });
    });

    test.each(own(BROKEN, 1))('broken: $name', async (each) => {
      const findings = each.slips ? [] : [expect.objectContaining({ severity: 'error' })];
      expect(await tryOut(each)).toMatchObject({ isWorking: false, findings });
    });
  });
}
