// The probe and the writes on real mounts, each in a private namespace.
import { DEFAULT_DIR, MANIFEST, OPT_DIR, VAR_DIR } from '../support/sample-node';
import { CHECKOUT, destroyAll, openSandbox } from './bed';
import type { Host } from './bed';

const NOBODY = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];

afterEach(destroyAll);

/** The sample node on an ext4 disk, at $R. `setUp` mounts what it likes there. */
async function nodeWith(setUp: string) {
  const sandbox = await openSandbox({ storage: 'disk' });
  const directory = '/disk';
  const root = `${directory}/root`;
  const sh = (script: string) => sandbox.must(script, { env: { R: root }, cwd: directory });
  // Copied, since another user may not be able to reach the checkout or its Node.
  await sh(`chmod 755 .; cp -a ${CHECKOUT}/fixtures/coreos-node/root ${CHECKOUT}/{bin,dist} .; chmod -R go+rX .
    touch node; mount --bind ${process.execPath} node
    read_only() { mount --bind "$1" "$1"; mount -o remount,bind,ro "$1"; }
    ${setUp}`);
  const as =
    (user: string[]) =>
    async (...args: string[]) =>
      reportOf(sandbox, [
        ...user,
        `${directory}/node`,
        `${directory}/bin/kubeadm-patcher.js`,
        ...args,
        '--root',
        root,
      ]);
  const state = () =>
    sh(
      `find $R -path $R/var/lib/kubeadm-patcher -prune -o -printf '%p %m %U:%G %l\\n' -type f -exec cat {} \\; | sort`,
    );
  return { sh, state, run: as([]), runAsNobody: as(NOBODY) };
}

async function reportOf(sandbox: Host, command: string[]) {
  const { status, stdout, stderr } = await sandbox.run([...command, '-o', 'json'], { timeout: 60 });
  if (stdout === '') throw new Error(stderr);
  return { ...JSON.parse(stdout), exitCode: status };
}

test('on the live host, a read-only /usr exits 1 and a writable one exits 0', async () => {
  for (const [usr, exitCode] of [
    ['read-only', 1],
    ['writable', 0],
  ] as const) {
    const sandbox = await openSandbox({ usr });
    await sandbox.must(
      `for phase in 'control-plane all' 'etcd local'; do
        kubeadm init phase $phase --config ${CHECKOUT}/fixtures/kubeadm/1.34.3/config.yaml
      done`,
    );
    const preflight = ['kubeadm-patcher', 'preflight', '--offline'];
    expect(await reportOf(sandbox, [...preflight, '--ignore=volatile-state'])).toMatchObject({ exitCode });
    // A sandbox keeps its /etc in memory, as some hosts do.
    expect((await sandbox.run(preflight)).stdout).toContain("a reboot will erase kubeadm's files");
  }
});

test.each([
  ['a read-only bind mount', 'read_only $R/usr', '/usr is mounted read-only'],
  [
    'a read-only mount stacked on a writable one',
    'mount --bind $R/usr $R/usr; read_only $R/usr',
    '/usr is mounted read-only',
  ],
  [
    'a writable mount hidden by a read-only one above it',
    'mkdir $R/usr/libexec; mount -t tmpfs none $R/usr/libexec; read_only $R/usr',
    '/usr is mounted read-only',
  ],
  ['an immutable directory', 'chattr +i $R/usr', '/usr has the immutable attribute'],
  [
    'a link to a read-only mount with a space in its name',
    'mkdir "$R/a b"; ln -s "/a b" $R/usr/libexec; read_only "$R/a b"',
    '/a b is mounted read-only',
  ],
])('%s is an error for any user, and is fixed', async (_, setUp, evidence) => {
  const node = await nodeWith(setUp);
  const report = await node.run('preflight');
  expect(report.exitCode).toBe(1);
  expect(JSON.stringify(report.findings)).toContain(evidence);
  expect(await node.runAsNobody('preflight')).toEqual(report);
  expect(await node.run('repair')).toMatchObject({ exitCode: 0, findings: [] });
  expect(await node.sh(`cat $R${MANIFEST}`)).toContain(VAR_DIR);
});

test.each([
  ['a writable host', ''],
  [
    "Flatcar's link into /var",
    `mkdir -p $R${DEFAULT_DIR.replace(/\/exec$/, '')} $R/var/kubernetes/kubelet-plugins/volume/exec
     ln -s /var/kubernetes/kubelet-plugins/volume/exec $R${DEFAULT_DIR}; read_only $R/usr`,
  ],
  [
    'a writable mount inside a read-only one',
    'mkdir $R/usr/libexec $R/var/x; read_only $R/usr; mount --bind $R/var/x $R/usr/libexec',
  ],
  [
    'a writable mount stacked on a read-only one',
    'cp -a $R/usr usr; read_only $R/usr; mount --bind usr $R/usr',
  ],
])('%s is healthy for any user, and repair writes nothing', async (_, setUp) => {
  const node = await nodeWith(setUp);
  const times = () => node.sh(`find $R -printf '%p %C@\\n'`);
  const before = await times();
  const report = await node.run('preflight');
  expect(report).toMatchObject({ exitCode: 0, findings: [] });
  expect(await node.runAsNobody('preflight')).toEqual(report);
  expect(await node.run('repair')).toMatchObject({ exitCode: 0, changes: [] });
  expect(await times()).toBe(before);
});

test.each([
  ['noexec', 'mount --bind $R/var $R/var; mount -o remount,bind,noexec $R/var'],
  ['held in memory', 'mv $R/var var; mkdir $R/var; mount -t tmpfs none $R/var; cp -a var/. $R/var'],
])('a /var that is %s is passed over for /opt', async (_, setUp) => {
  const node = await nodeWith(`read_only $R/usr; ${setUp}`);
  expect((await node.run('repair')).exitCode).toBe(0);
  expect(await node.sh(`cat $R${MANIFEST}`)).toContain(`path: ${OPT_DIR}\n`);
});

test('without root, manifests that cannot be read are unknown, and a repair changes nothing', async () => {
  const node = await nodeWith('read_only $R/usr');
  const before = await node.state();
  expect(await node.runAsNobody('repair')).toMatchObject({
    exitCode: 2,
    error: { remedy: expect.stringContaining('as root') },
  });
  expect(await node.state()).toBe(before);
  await node.sh('chmod 600 $R/etc/kubernetes/manifests/*');
  expect(await node.runAsNobody('preflight')).toMatchObject({ exitCode: 4, status: 'unknown' });
});

test.each([
  ['a read-only /etc', 'read_only $R/etc', '/etc is mounted read-only'],
  ['an immutable manifests directory', 'chattr +i $R/etc/kubernetes/manifests', 'immutable attribute'],
  ['an immutable manifest', `chattr +i $R${MANIFEST}`, 'immutable attribute'],
])('%s is refused with the reason', async (_, setUp, reason) => {
  const node = await nodeWith(`read_only $R/usr; ${setUp}`);
  expect(await node.run('repair')).toMatchObject({
    exitCode: 1,
    findings: expect.arrayContaining([
      expect.objectContaining({ severity: 'unknown', message: expect.stringContaining(reason) }),
    ]),
  });
});

test.each([
  ['the journal is read-only', 'read_only $R/var/lib/kubeadm-patcher', 'EROFS'],
  ["the journal's disk is full", 'mount -t tmpfs -o size=4k none $R/var/lib/kubeadm-patcher', 'ENOSPC'],
  [
    "the manifests' disk is full",
    `M=$R/etc/kubernetes/manifests; cp -a $M saved; mount -t tmpfs -o size=64k none $M; cp -a saved/. $M
     cat /dev/zero >$M/.filler || true`,
    'ENOSPC',
  ],
  ['the manifest is a mount point', `mount --bind $R${MANIFEST} $R${MANIFEST}`, 'EBUSY'],
])('when %s, repair exits 2 with nothing changed', async (_, setUp, errno) => {
  const node = await nodeWith(`read_only $R/usr; mkdir $R/var/lib/kubeadm-patcher; ${setUp}`);
  const before = await node.state();
  expect(await node.run('repair')).toMatchObject({
    exitCode: 2,
    error: { code: 'write-failed', message: expect.stringContaining(errno) },
  });
  expect(await node.state()).toBe(before);
});

test('devices among the manifests, and in place of other files, are not read', async () => {
  const node = await nodeWith(`read_only $R/usr; mkdir -p $R/var/lib/kubeadm-patcher/journal
    for path in etc/kubernetes/manifests/zero.yaml etc/default/kubelet etc/containerd/config.toml var/lib/kubeadm-patcher/journal/000001.json
    do rm -f $R/$path; mknod $R/$path c 1 5; done`);
  expect(await node.run('repair')).toMatchObject({ exitCode: 4, transaction: '2' });
  expect(await node.sh(`cat $R${MANIFEST}`)).toContain(VAR_DIR);
});

test('owners and modes survive a repair and its rollback, with strays moved to another filesystem', async () => {
  const node =
    await nodeWith(`read_only $R/usr; mkdir $R/var/lib/kubeadm-patcher; mount -t tmpfs none $R/var/lib/kubeadm-patcher
    chown 12:34 $R${MANIFEST}; chmod 2750 $R${MANIFEST}; cp -a $R${MANIFEST}{,.bak}; ln -s kube-controller-manager.yaml $R${MANIFEST}.link`);
  const before = await node.state();
  expect((await node.run('repair')).exitCode).toBe(0);
  expect(await node.sh(`stat -c '%u:%g %a' $R${MANIFEST}* $R/var/lib/kubeadm-patcher/strays/*.bak`)).toBe(
    '12:34 2750\n12:34 2750\n',
  );
  expect((await node.run('rollback')).exitCode).toBe(0);
  expect(await node.state()).toBe(before);
});

describe("a move of the kubelet's data", () => {
  const DATA = `cd $R/var/lib/kubelet; mkdir pods; head -c 300000 /dev/urandom >pods/a; ln pods/{a,b}; ln -s /nowhere pods/c
    mkfifo pods/d; chown 12:34 pods/a; chmod 4710 pods/a
    python3 -c 'import os; os.setxattr("pods/a", "user.note", b"kept"); os.setxattr("pods", "trusted.note", b"too")'`;
  const describeTree = (
    path: string,
  ) => `cd $R${path}; find . -printf '%p %y %m %U:%G %n %l\\n' | sort; sha256sum pods/a
    python3 -c 'import os; print(os.getxattr("pods/a", "user.note"), os.getxattr("pods", "trusted.note"))'`;
  const MOVE = ['repair', '--kubelet-root-dir', '/data/kubelet'];

  test('keeps owners, modes, links and extended attributes, and is not undone while it is mounted', async () => {
    const node = await nodeWith(DATA);
    expect((await node.run(...MOVE)).exitCode).toBe(0);
    const copy = await node.sh(describeTree('/data/kubelet'));
    expect(copy).toContain("b'kept' b'too'");
    expect(copy).toBe(await node.sh(describeTree('/var/lib/kubelet')));
    await node.sh('mount --bind $R/data/kubelet $R/var/lib/kubelet');
    expect((await node.run('rollback', '--force')).error.message).toContain('is still mounted');
  });

  test('that is cut short in the middle of the copy adds no unit, and resumes', async () => {
    const node = await nodeWith(DATA);
    // The limit ends cp with SIGXFSZ inside the large file.
    await node.sh(`ulimit -c 0 -f 100; ./node bin/kubeadm-patcher.js ${MOVE.join(' ')} --root $R || [ $? = 2 ]
      [ -e $R/data/kubelet/pods ]; [ ! -e $R/etc/systemd ]`);
    expect((await node.run(...MOVE)).exitCode).toBe(0);
    expect(await node.sh(describeTree('/data/kubelet'))).toBe(
      await node.sh(describeTree('/var/lib/kubelet')),
    );
  });
});
