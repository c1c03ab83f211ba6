// A release for arm64, built on this machine and run under qemu-user.
import { version } from '../../package.json';
import { CHECKOUT, destroyAll, openSandbox, type Host } from './bed';
import { onMachine } from './bed/job';
import { arm64Node } from './bed/tools';
import { MAIN_JOB_DONE, mainJob } from './packages';

const RELEASE = `${CHECKOUT}/release-arm64`;
// The image's own files are the only system that it is given.
const EMULATED = 'qemu-aarch64 -L /run/image /run/image/usr/bin';

let sandbox: Host;

beforeAll(async () => {
  await onMachine(['npm', 'run', 'package', '--', '--node', await arm64Node()], CHECKOUT);
  sandbox = await openSandbox();
  await sandbox.must(`mkdir /run/{oci,image}; tar -xf ${RELEASE}/kubeadm-patcher.oci.tar -C /run/oci
    tar -xzf "$(ls -S /run/oci/blobs/sha256/* | head -1)" -C /run/image`);
});
afterAll(destroyAll);

test("the executable does the main job with the image's libraries, and nsenter starts", async () => {
  expect(await sandbox.must(mainJob(`${EMULATED}/kubeadm-patcher`))).toBe(MAIN_JOB_DONE);
  expect(await sandbox.must(`${EMULATED}/nsenter --version`)).toContain('util-linux');
});

test('every form says that it is for arm64, and holds that executable', async () => {
  const [deb, rpm] = [`kubeadm-patcher_${version}_arm64.deb`, `kubeadm-patcher-${version}-1.aarch64.rpm`];

  const output = await sandbox.must(
    `set -o pipefail; sha256sum --quiet --check SHA256SUMS
     dpkg-deb --field ${deb} Architecture
     rpm --query --package --queryformat '%{ARCH}\\n' ${rpm}
     unsquashfs -cat kubeadm-patcher.raw usr/lib/extension-release.d/extension-release.kubeadm-patcher | grep ARCH
     grep -o '"architecture":"[^"]*"' /run/oci/index.json
     grep ^Architecture /run/image/var/lib/dpkg/status.d/libc6
     dpkg-deb --fsys-tarfile ${deb} | tar -xO ./usr/bin/kubeadm-patcher | cmp - kubeadm-patcher
     rpm2cpio ${rpm} | cpio --quiet -i --to-stdout ./usr/bin/kubeadm-patcher | cmp - kubeadm-patcher
     unsquashfs -cat kubeadm-patcher.raw usr/bin/kubeadm-patcher | cmp - kubeadm-patcher
     cmp /run/image/usr/bin/kubeadm-patcher kubeadm-patcher`,
    { cwd: RELEASE },
  );

  expect(output).toBe('arm64\naarch64\nARCHITECTURE=arm64\n"architecture":"arm64"\nArchitecture: arm64\n');
});

test('a program that is no Node.js is refused, and nothing is built', async () => {
  await expect(onMachine(['node', 'scripts/package.mjs', '--node', 'README.md'], CHECKOUT)).rejects.toThrow(
    'README.md is not a self-contained Node for Linux',
  );
});
