// The recipes of docs/monitoring.md, judged by promtool, systemd-analyze and a real node_exporter.
import { parse, stringify } from 'yaml';
import { CHECKOUT, destroyAll, eventually, startControlPlanes, type ControlPlane } from './bed';
import { prometheus } from './bed/tools';
import { expectStatus } from './operator';

const RECIPES = `${CHECKOUT}/recipes`;
const DIRECTORY = '/var/lib/prometheus/node-exporter';
const CERTIFICATE = '/etc/kubernetes/pki/apiserver.crt';

let node: ControlPlane;
let bin: string;

/** The unit's own command and variables, without systemd. */
async function runService() {
  const unit = await node.read(`${RECIPES}/kubeadm-patcher-metrics.service`);
  const variables = [...unit.matchAll(/^Environment=(.*)/gm)].map(([, pair]) => pair);
  await node.must(`env ${variables.join(' ')} ${/^ExecStart=(.*)/m.exec(unit)?.[1].replaceAll('$$', '$')}`);
  return node.read(`${DIRECTORY}/kubeadm-patcher.prom`);
}

/** The alerts that fire once the samples have stood for `hours`. They were written `age` hours before that. */
async function expectAlerts(
  metrics: string,
  hours: number,
  names: string[],
  { age = 0, daysLater = 0 } = {},
) {
  const samples = [...metrics.matchAll(/^(\w+\{.*\}) (\d+)$/gm)];
  const written = Number(samples.find(([, series]) => series.includes('report_timestamp'))?.[2]);
  // promtool's clock starts at 0.
  const shifted = (series: string, value: number) => {
    if (series.includes('report_timestamp')) return (hours - age) * 3600;
    return series.includes('expiry') ? value - written + hours * 3600 - daysLater * 86400 : value;
  };
  const check = {
    interval: '1m',
    input_series: samples.map(([, series, value]) => ({
      series,
      values: `${shifted(series, Number(value))}+0x${hours * 60}`,
    })),
    promql_expr_test: [
      {
        expr: 'group by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: `${hours}h`,
        exp_samples: names.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 })),
      },
    ],
  };
  await node.write('/run/test.yaml', stringify({ rule_files: [`${RECIPES}/alerts.yaml`], tests: [check] }));
  expect(await node.must(`${bin}/promtool test rules /run/test.yaml`)).toContain('SUCCESS');
}

beforeAll(async () => {
  [bin, [node]] = await Promise.all([prometheus(), startControlPlanes()]);
  await node.must(`mkdir -p ${DIRECTORY}`);
});
afterAll(destroyAll);

test('the rules and the units are valid', async () => {
  expect(await node.must(`${bin}/promtool check rules ${RECIPES}/alerts.yaml`)).toContain('6 rules found');
  expect(await node.run(`systemd-analyze verify ${RECIPES}/kubeadm-patcher-metrics.{service,timer}`)).toEqual(
    {
      status: 0,
      stdout: '',
      stderr: '',
    },
  );
});

test("a healthy node's metrics pass promtool, have the expiry that openssl reads, and raise no alert", async () => {
  const metrics = await runService();
  const expiry = await node.must(
    `date +%s -d "$(openssl x509 -noout -enddate -in ${CERTIFICATE} | cut -d= -f2)"`,
  );

  expect(await node.run(`${bin}/promtool check metrics`, { input: metrics })).toEqual({
    status: 0,
    stdout: '',
    stderr: '',
  });
  expect(metrics).toContain(`file="${CERTIFICATE}",owner="kubeadm"} ${expiry}`);
  await expectAlerts(metrics, 25, []);
  await expectAlerts(metrics, 2, ['KubeadmPatcherMetricsStale'], { age: 2 });
  await expectAlerts(metrics, 1, ['KubeadmCertificateExpiring'], { daysLater: 360 });
});

test("node_exporter serves a node's file beside the fleet's", async () => {
  await node.sh(`kubeadm-patcher fleet status -o prometheus >${DIRECTORY}/fleet.prom`);
  await node.must(`${bin}/promtool check metrics <${DIRECTORY}/fleet.prom`);
  node.start(`exec ${bin}/prometheus-node-exporter --collector.disable-defaults --collector.textfile`);

  const scraped = await eventually(() => node.must('curl -sS 127.0.0.1:9100/metrics'));

  expect(scraped).toContain('node_textfile_scrape_error 0');
  expect(scraped).toContain('kubeadm_patcher_status{source="preflight",status="healthy"} 1');
  expect(scraped).toContain('kubeadm_patcher_node_status{node="node1",source="fleet",status="unknown"} 1');
  await expectAlerts(await node.read(`${DIRECTORY}/fleet.prom`), 2, ['KubeadmNodeNotChecked']);
});

test('a hand edit alerts within hours, and a setting that stays pending after a day', async () => {
  const stored = JSON.parse(
    await node.kubectl('-n', 'kube-system', 'get', 'cm', 'kubeadm-config', '-o=json'),
  );
  const config = {
    ...parse(stored.data.ClusterConfiguration),
    scheduler: { extraArgs: [{ name: 'v', value: '4' }] },
  };
  await node.must('kubectl replace -f -', {
    input: JSON.stringify({ ...stored, data: { ClusterConfiguration: stringify(config) } }),
  });
  await node.must('echo "maxPods: 200" >>/var/lib/kubelet/config.yaml');
  await expectStatus(node, 3, 'preflight');

  const metrics = await runService();

  expect(metrics).toContain('pending_settings{source="preflight",component="kube-scheduler"} 1');
  await expectAlerts(metrics, 2, ['KubeadmNodeAtRisk']);
  await expectAlerts(metrics, 25, ['KubeadmNodeAtRisk', 'KubeadmSettingsPending']);
});

test('a node that is broken alerts', async () => {
  await node.must('cp /etc/kubernetes/pki/{apiserver-kubelet-client,front-proxy-client}.key');

  await expectAlerts(await runService(), 1, ['KubeadmNodeBroken', 'KubeadmNodeAtRisk']);
});
