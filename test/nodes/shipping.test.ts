// What `npm run package` makes for nodes, each used as docs/install.md says.
import { version } from '../../package.json';
import { onMachine } from '../cluster/bed/job';
import { bootNode, CHECKOUT, CONFIG, destroyAll, PLUGIN_DIR, type Node } from './bed';
import { fetchRelease, importImage, MANIFEST } from './operator';

describe('on a node with a read-only /usr and no Node.js', () => {
  let node: Node;
  beforeAll(async () => {
    await onMachine(['npm', 'run', 'package', '--', 'image', 'sysext'], CHECKOUT);
    node = await bootNode();
    await node.must('rm /opt/bin/{node,kubeadm-patcher}');
  });
  afterAll(destroyAll);

  test('the image loads, runs the command and nsenter, and has no shell', async () => {
    await importImage(node);
    const image = `localhost/kubeadm-patcher:${version}`;
    await node.must(`mkdir /run/image; ctr images mount ${image} /run/image`);
    expect(await node.must('chroot /run/image /usr/bin/kubeadm-patcher --version')).toBe(`${version}\n`);
    expect(await node.must('chroot /run/image /usr/bin/nsenter --version')).toContain('util-linux');
    const programs = await node.must("find /run/image -path '*bin/*' -printf '%f\\n' | sort");
    expect(programs).toBe('kubeadm-patcher\nnsenter\n');
  });

  test("systemd-sysext mounts the extension's image, and its command lets an unmodified init succeed", async () => {
    expect((await node.sh('command -v node || command -v kubeadm-patcher')).stdout).toBe('');
    await fetchRelease(node, 'kubeadm-patcher.raw', '/var/lib/extensions');
    await node.must('systemd-sysext refresh; systemctl enable systemd-sysext.service');
    expect(await node.must('losetup --list')).toContain('/var/lib/extensions/kubeadm-patcher.raw');

    await node.must([
      '/usr/bin/kubeadm-patcher',
      'post-init',
      '--',
      'kubeadm',
      'init',
      '--config',
      CONFIG.init,
    ]);
    expect(await node.read(MANIFEST)).toContain(`--flex-volume-plugin-dir=${PLUGIN_DIR}`);
    expect(await node.kubectl('-n', 'kube-system', 'get', 'cm', 'kubeadm-config', '-oyaml')).toContain(
      PLUGIN_DIR,
    );
    expect(await node.sh('kubeadm-patcher preflight')).toMatchObject({ status: 0, stderr: '' });
    expect(await node.must('kubeadm-patcher hook print')).toMatch(
      /^ExecStart="?\/usr\/bin\/kubeadm-patcher"? "?post-init/m,
    );

    await node.reboot();
    expect(await node.must('/usr/bin/kubeadm-patcher --version')).toBe(`${version}\n`);
    await node.must('systemd-sysext unmerge; test ! -e /usr/bin/kubeadm-patcher');
  });
});
