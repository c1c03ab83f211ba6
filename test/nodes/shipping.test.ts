describe('on a node with a read-only /usr and no Node.js', () => {
  let node: Node;
  beforeAll(async () => {
    node = await bootNode({ beforeBoot: 'rm -f /usr/{,local/}bin/{node,nodejs,kubeadm-patcher}' });
  });
  afterAll(destroyAll);

  test('the image loads, runs the command and nsenter, and has no shell', async () => {
    await node.importImages(join(RELEASE, 'kubeadm-patcher.oci.tar'));
    const image = `localhost/kubeadm-patcher:${version}`;
    await node.must(`mkdir /run/image; ctr images mount ${image} /run/image`);
    expect(await node.must('chroot /run/image /usr/bin/kubeadm-patcher --version')).toBe(`${version}\n`);
    expect(await node.must('chroot /run/image /usr/bin/nsenter --version')).toContain('util-linux');
    const programs = await node.must("find /run/image -path '*bin/*' -printf '%f\\n' | sort");
    expect(programs).toBe('kubeadm-patcher\nnsenter\n');
  });

  test('systemd-sysext merges the unpacked extension, and its command lets an unmodified init succeed', async () => {
    expect((await node.sh('command -v node || command -v kubeadm-patcher')).stdout).toBe('');
    // Unpacked, since systemd mounts an image through a loop device, and those belong to the whole machine.
    await node.must(`
      mkdir /var/lib/extensions
      unsquashfs -quiet -dest /var/lib/extensions/kubeadm-patcher ${RELEASE}/kubeadm-patcher.raw
      systemd-sysext merge`);

    await node.must([
      '/usr/bin/kubeadm-patcher',
      'post-init',
      '--',
      'kubeadm',
      'init',
      '--config',
      CONFIG.init,
    ]);
    expect(await node.read(MANIFEST)).toContain(FLAG);
    expect(await node.kubectl('-n', 'kube-system', 'get', 'cm', 'kubeadm-config', '-oyaml')).toContain(
      VAR_DIR,
    );
    expect(await node.sh('kubeadm-patcher preflight')).toMatchObject({ status: 0, stderr: '' });
    expect(await node.must('kubeadm-patcher hook print')).toMatch(
      /^ExecStart="?\/usr\/bin\/kubeadm-patcher"? "?post-init/m,
    );

    await node.must('systemd-sysext unmerge; test ! -e /usr/bin/kubeadm-patcher');
  });
});

