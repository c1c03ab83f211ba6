// What `post-init` gives a real kubeadm before it starts.
import { parse } from 'yaml';
import { manifestOf, startControlPlane } from './adopt-node';
import type { ControlPlane } from './adopt-node';
import { CHECKOUT, CONFIG, openSandbox, PLUGIN_DIR, VERSION } from './bed';
import type { Host } from './bed';
import { initConfig, upgradeConfig } from './bed/kubeadm-config';
import { KUBELET_CONFIG, manifestDirectories, patcher, storedTexts } from './operator';

describe('around an upgrade', () => {
  const UPGRADE = ['--', 'kubeadm', 'upgrade', 'node', 'phase', 'kubelet-config'];
  let node: ControlPlane;

  beforeAll(async () => {
    node = await startControlPlane();
    await node.api.write(CONFIG.upgrade, upgradeConfig());
  });
  afterEach(() => node.reset());

  /** kubeadm writes the file afresh, without this comment. */
  const markKubeletConfig = () => node.api.must(`echo '# Before.' >>${KUBELET_CONFIG}`);
  const hasKubeadmRun = async () => !(await node.api.read(KUBELET_CONFIG)).includes('# Before.');

  test.each([
    ['without a config', []],
    ['beside an UpgradeConfiguration, which stays unchanged', ['--config', CONFIG.upgrade]],
  ])('kubeadm gets the patches %s', async (_, flags) => {
    await node.addPeer('worker1', 'worker');
    await node.setMaxPods();
    await markKubeletConfig();

    const { status, report } = await node.run('post-init', ...UPGRADE, ...flags);

    expect({ status, error: report.error }).toEqual({ status: 0 });
    expect(await hasKubeadmRun()).toBe(true);
    expect((await node.read(KUBELET_CONFIG)).maxPods).toBe(250);
    expect(await storedTexts(node.api)).toEqual(node.original);
    expect(await node.api.read(CONFIG.upgrade)).toBe(upgradeConfig());
  });

  test('--ignore config-drift adopts nothing, so the edit is lost', async () => {
    await node.setMaxPods();

    expect((await node.run('post-init', '--ignore=config-drift', ...UPGRADE)).status).toBe(0);
    expect((await node.read(KUBELET_CONFIG)).maxPods).toBeUndefined();
  });

  test('a stored value wins a conflict, which is reported', async () => {
    await node.store({ ...node.original, kubelet: `${node.original.kubelet}maxPods: 64\n` });
    await node.setMaxPods();

    const { status, report } = await node.run('post-init', ...UPGRADE);

    expect(status).toBe(0);
    expect(report.notes).toContainEqual(expect.stringMatching(/maxPods.*250.*64/));
    expect((await node.read(KUBELET_CONFIG)).maxPods).toBe(64);
  });

  test('a destructive conflict stops it before kubeadm starts, unless config-drift is ignored', async () => {
    const issuer =
      'apiServer:\n  extraArgs:\n  - {name: service-account-issuer, value: "https://stored.example"}';
    await node.store({ ...node.original, kubeadm: node.original.kubeadm.replace('apiServer: {}', issuer) });
    const path = manifestOf('kube-apiserver');
    await node.api.must(['sed', '-i', 's|issuer=.*|issuer=https://by-hand.example|', path]);
    await markKubeletConfig();

    // With no kubelet here, the control plane's own phase could never finish.
    const whole = ['--', 'kubeadm', 'upgrade', 'node', '--skip-phases=preflight,control-plane,addon'];

    const { status, report } = await node.run('post-init', ...whole);

    expect(status).toBe(3);
    expect(report.findings[0].detail).toContain('--service-account-issuer');
    expect(await hasKubeadmRun()).toBe(false);

    expect((await node.run('post-init', '--ignore=config-drift', ...whole)).status).toBe(0);
    expect(await hasKubeadmRun()).toBe(true);
  });
});

describe('around an init on a read-only /usr, kubeadm itself writes a node that works', () => {
  // What is left needs no kubelet.
  const SKIPPED =
    'preflight,wait-control-plane,upload-config,upload-certs,mark-control-plane,bootstrap-token,kubelet-finalize,addon,show-join-command';

  async function init(host: Host, ...flags: string[]) {
    // A sandbox keeps /var in memory, which would rule it out.
    const options = [`--mountinfo=${CHECKOUT}/fixtures/coreos-node/mountinfo`, '--offline', '--output=json'];
    const { status, stdout, stderr } = await patcher(
      host,
      'post-init',
      ...options,
      '--',
      'kubeadm',
      'init',
      `--skip-phases=${SKIPPED}`,
      ...flags,
    );
    const { changes, mended, error } = JSON.parse(stdout);

    expect({ status, error }).toEqual({ status: 0 });
    expect(await manifestDirectories(host)).toEqual([PLUGIN_DIR, PLUGIN_DIR, PLUGIN_DIR]);
    expect(parse(await host.read(KUBELET_CONFIG)).volumePluginDir).toBe(PLUGIN_DIR);
    expect(changes.filter(({ kind }) => kind === 'edit' || kind === 'restart')).toEqual([]);
    expect(mended).toContainEqual(expect.objectContaining({ rule: 'flex-volume-dir' }));
    return stderr;
  }

  test('from patches, if it has no config', async () => {
    const host = await openSandbox({ usr: 'read-only' });
    const flags = [`--kubernetes-version=v${VERSION}`, '--cri-socket=unix:///run/containerd/containerd.sock'];

    expect(await init(host, ...flags)).toContain('[patches] Applied patch');
  });

  test('from a private copy of its config, which stays unchanged', async () => {
    const host = await openSandbox({ usr: 'read-only' });
    const config = initConfig(VERSION, '192.0.2.10');
    await host.write(CONFIG.init, config);
    await host.must('mkdir /etc/kubeadm/patches');

    await init(host, '--config', CONFIG.init);

    expect(await host.read(CONFIG.init)).toBe(config);
  });
});
