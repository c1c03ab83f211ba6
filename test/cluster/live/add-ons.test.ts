// Add-on drift, judged by what real kubeadm's add-on phase does.
import { OLD_VERSION, startControlPlanes, VERSION, type ControlPlane } from '../bed';
import { expectStatus, findingsOf, reportOf, storedTexts } from '../operator';
import { randomFrom } from '../random-configs';
import {
  COREFILE,
  DAEMONSET,
  DEPLOYMENT,
  EDITS,
  PROXY_CONFIG,
  SERVICE,
  withOldCorefile,
} from './add-on-edits';

const SEEDS = Number(process.env.ADD_ON_SEEDS ?? 10);
const OBJECTS = [DEPLOYMENT, COREFILE, SERVICE, DAEMONSET, PROXY_CONFIG];
const PATCHES = '/etc/kubernetes/patches';
const KUBECTL = 'kubectl -n kube-system';
const GET = `${KUBECTL} get --ignore-not-found -o json ${OBJECTS.join(' ')}`;
const UPGRADE = 'kubeadm upgrade node phase addon all';
const addOnOf = (object) => (object.includes('proxy') ? 'kube-proxy' : 'coredns');

let node: ControlPlane;
let stock;
let storedConfig;

const byName = (list: string) =>
  Object.fromEntries(
    JSON.parse(list).items.map((item) => [`${item.kind.toLowerCase()}/${item.metadata.name}`, item]),
  );

/** Puts these objects in the place of the add-ons, forgets what was adopted, and gives them as the API has them. */
async function install(objects) {
  const items = [...Object.values(objects), storedConfig].map(
    ({ apiVersion, kind, metadata, spec, data }) => {
      const { name, labels, annotations } = metadata;
      return { apiVersion, kind, metadata: { name, labels, annotations }, spec, data };
    },
  );
  const script = `rm -rf ${PATCHES}; mkdir ${PATCHES}
    ${KUBECTL} delete --ignore-not-found --wait=false ${OBJECTS.join(' ')} configmap/kubeadm-config >&2
    ${KUBECTL} create --validate=false -f - >&2; ${GET}`;
  return byName(
    await node.must(script, { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) }),
  );
}

const upgraded = async (flags = '') => byName(await node.must(`${UPGRADE} ${flags} >&2; ${GET}`));

function edited(...names: string[]) {
  const objects = structuredClone(stock);
  for (const name of names) {
    const { object, make } = EDITS.find((edit) => edit.name === name);
    make(objects[object]);
  }
  return objects;
}

beforeAll(async () => {
  [node] = await startControlPlanes({ version: OLD_VERSION });
  // The bed's init has skipped the add-ons, and kubeadm remembers that.
  storedConfig = JSON.parse(await node.must(`${KUBECTL} get -o json configmap/kubeadm-config`));
  storedConfig.data.ClusterConfiguration = storedConfig.data.ClusterConfiguration.replaceAll(
    ':\n  disabled: true',
    ': {}',
  );
  await node.must(`${KUBECTL} replace -f -`, { input: JSON.stringify(storedConfig) });
  stock = await upgraded();
});

test('stock add-ons are compared, and have no drift', async () => {
  expect(await reportOf(node, 'preflight')).toMatchObject({
    findings: [],
    checked: expect.arrayContaining([expect.stringMatching(/^drift of .*CoreDNS and kube-proxy$/)]),
  });
});

describe.each([
  [OLD_VERSION, 0],
  [VERSION, 1],
])(`add-ons of ${OLD_VERSION} under kubeadm %s`, (version, first) => {
  beforeAll(() => node.stage(version));

  test.each(Array.from({ length: SEEDS / 2 }, (_, index) => 2 * index + first))(
    'seed %d: preflight names just what kubeadm erases, and what adopt stores survives',
    async (seed) => {
      const random = randomFrom(`add-ons ${seed}`);
      const objects = structuredClone(stock);
      if (random.maybe(0.5, true)) withOldCorefile(objects[COREFILE]);
      const gone = random.maybe(0.2, true) && random.pick([DEPLOYMENT, DAEMONSET]);
      const edits = EDITS.filter(
        ({ object }) => random.maybe(0.2, true) && (!gone || addOnOf(object) !== addOnOf(gone)),
      );
      for (const { object, make } of edits) make(objects[object]);
      delete objects[gone];
      const lostIn = (actual) =>
        [
          ...edits.flatMap(({ object, name, make }) => {
            const again = structuredClone(actual[object]);
            make(again);
            return JSON.stringify(again) === JSON.stringify(actual[object])
              ? []
              : [`${addOnOf(object)}: ${name}`];
          }),
          ...(actual[gone] ? [`${addOnOf(gone)}: ${gone === DEPLOYMENT ? 'dns' : 'proxy'}.disabled`] : []),
        ].sort();

      expect(lostIn(await install(objects))).toEqual([]);
      const { findings } = await reportOf(node, 'preflight', '--no-rehearsal');
      const named = findings.flatMap(({ component, settings = [] }) =>
        settings.map(({ name }) => `${component}: ${name}`),
      );
      expect(named.sort()).toEqual(lostIn(await upgraded()));

      await install(objects);
      const { adopted } = await reportOf(node, 'adopt');
      const left = adopted
        .filter(({ storedIn }) => !storedIn)
        .map(({ component, name }) => `${component}: ${name}`);
      expect(lostIn(await upgraded(`--patches ${PATCHES}`))).toEqual(left.sort());
      expect(left.filter((name) => /^coredns: (?!image|configmap|service)|disabled/.test(name))).toEqual([]);
    },
  );
});

describe(`with kubeadm ${VERSION} installed`, () => {
  beforeAll(() => node.stage(VERSION));
  const withLimitAndNoProxy = () => {
    const objects = edited('resources.limits.memory');
    delete objects[DAEMONSET];
    return install(objects);
  };
  const limitIn = (objects) => objects[DEPLOYMENT].spec.template.spec.containers[0].resources.limits.memory;

  test('a memory limit and a deleted kube-proxy are at risk until they are adopted, and rollback undoes that', async () => {
    await withLimitAndNoProxy();
    const before = await storedTexts(node);
    const risks = [
      'at-risk: the next upgrade will change 1 setting of CoreDNS',
      'at-risk: the next upgrade will install kube-proxy again, which this cluster does not have',
    ];
    expect(await expectStatus(node, 3, 'preflight', '--no-rehearsal')).toContain(
      'resources.limits.memory: 512Mi -> 170Mi',
    );
    expect(await findingsOf(node, 'config-drift')).toEqual(risks);

    await expectStatus(node, 0, 'adopt');
    expect(await findingsOf(node, 'config-drift')).toEqual([
      'warning: this node has 1 setting from patches, which kubeadm does not remember',
    ]);
    expect((await reportOf(node, 'adopt')).changes).toEqual([]);

    await expectStatus(node, 0, 'rollback');
    expect(await storedTexts(node)).toEqual(before);
    expect(await findingsOf(node, 'config-drift')).toEqual(risks);
  });

  test('the wrapper keeps both, and a later edit wins over our own patch', async () => {
    await withLimitAndNoProxy();
    await expectStatus(node, 0, 'post-init', '--', ...UPGRADE.split(' '));
    const after = byName(await node.must(GET));
    expect([limitIn(after), after[DAEMONSET]]).toEqual(['512Mi', undefined]);

    await node.must(`${KUBECTL} set resources ${DEPLOYMENT} --limits memory=1Gi`);
    await expectStatus(node, 0, 'post-init', '--', ...UPGRADE.split(' '));
    expect(limitIn(byName(await node.must(GET)))).toBe('1Gi');
  });

  test('an adopted edit that was taken back is at risk, and the wrapper does not bring it back', async () => {
    await install(edited('nodeSelector.pool'));
    await expectStatus(node, 0, 'adopt');
    await node.must(
      `${KUBECTL} patch ${DEPLOYMENT} -p '{"spec":{"template":{"spec":{"nodeSelector":{"pool":null}}}}}'`,
    );
    expect(await findingsOf(node, 'config-drift')).toEqual([
      'at-risk: the next upgrade will change 1 setting of CoreDNS',
    ]);

    await expectStatus(node, 0, 'post-init', '--', ...UPGRADE.split(' '));
    expect(byName(await node.must(GET))[DEPLOYMENT].spec.template.spec.nodeSelector.pool).toBeUndefined();
  });

  test("the operator's own patch is pending, and wins in the wrapper", async () => {
    await install(edited('resources.limits.memory'));
    const spec = {
      nodeSelector: { pool: 'dns' },
      containers: [{ name: 'coredns', resources: { limits: { memory: '0.25Gi' } } }],
    };
    await node.write(`${PATCHES}/corednsdeployment.json`, JSON.stringify({ spec: { template: { spec } } }));
    const { findings } = await reportOf(node, 'preflight', '--no-rehearsal');
    expect(findings[0].settings.map(({ kind }) => kind).sort()).toEqual(['conflict', 'pending']);

    await expectStatus(node, 0, 'post-init', '--', ...UPGRADE.split(' '));
    expect(limitIn(byName(await node.must(GET)))).toBe('256Mi');
  });

  test('a command that goes with another image is not stored', async () => {
    const objects = structuredClone(stock);
    Object.assign(objects[DEPLOYMENT].spec.template.spec.containers[0], {
      image: 'bed.test/own-dns:v1.12.0',
      command: ['/own'],
    });
    await install(objects);
    expect((await reportOf(node, 'adopt')).adopted).toMatchObject([{ storedIn: null }, { storedIn: null }]);
  });

  test('a CoreDNS that is newer than kubeadm knows is at risk, and kubeadm fails on it', async () => {
    await install(stock);
    await node.must(`${KUBECTL} set image ${DEPLOYMENT} coredns=bed.test/coredns:v1.13.1`);
    expect(await expectStatus(node, 3, 'preflight', '--no-rehearsal')).toContain('image tag: v1.13.1');
    expect((await node.run(UPGRADE)).stderr).toContain("'1.13.1' not supported");
  });

  test('the wrapper lets the phase that names a deleted add-on bring it back', async () => {
    await withLimitAndNoProxy();
    await expectStatus(node, 3, 'post-init', '--', ...UPGRADE.replace('all', 'kube-proxy').split(' '));
    expect(byName(await node.must(GET))[DAEMONSET]).toBeDefined();
  });

  test("a port that is added leaves room for those that the next release's probes name", async () => {
    await install(edited('ports[853]'));
    await expectStatus(node, 0, 'adopt', 'coredns');
    const { ports } = (await upgraded(`--patches ${PATCHES}`))[DEPLOYMENT].spec.template.spec.containers[0];
    expect(
      ports
        .map(({ name }) => name)
        .sort()
        .join(),
    ).toBe('dns,dns-tcp,liveness-probe,metrics,readiness-probe,tls');
  });

  test("a variable's value is in no report", async () => {
    const objects = structuredClone(stock);
    objects[DEPLOYMENT].spec.template.spec.containers[0].env = [{ name: 'ROUTE53', value: 'hunter2' }];
    await install(objects);
    const output =
      (await expectStatus(node, 3, 'preflight', '--no-rehearsal')) + (await expectStatus(node, 0, 'adopt'));
    expect(output).toContain('env[ROUTE53]');
    expect(output).not.toContain('hunter2');
    expect(await node.must(`stat -c %a ${PATCHES}/*`)).toBe('600\n');
  });

  test('ipvs gets a warning on the way to 1.35', async () => {
    const objects = structuredClone(stock);
    objects[PROXY_CONFIG].data['config.conf'] = objects[PROXY_CONFIG].data['config.conf'].replace(
      'mode: ""',
      'mode: ipvs',
    );
    await install(objects);
    const warning = "warning: from 1.35, kube-proxy's ipvs mode is deprecated";
    expect(await findingsOf(node, 'removed-settings')).not.toContain(warning);
    expect(await findingsOf(node, 'removed-settings', '--kubernetes-version=1.35')).toContain(warning);
  });
});
