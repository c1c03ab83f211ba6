// What `npm run package` makes, each used as its owner would use it.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { version } from '../../package.json';
import { temporaryDirectory } from '../support/files';
import { MANIFEST, sampleNode, VAR_DIR } from '../support/sample-node';
import { CHECKOUT, inMountNamespace, tool } from './bed';
import { onMachine } from './bed/job';
import { MAIN_JOB_DONE, mainJob } from './packages';

const RELEASE = join(CHECKOUT, 'release');
const EXECUTABLE = join(RELEASE, 'kubeadm-patcher');
const TARBALL = join(RELEASE, `kubeadm-patcher-${version}.tgz`);
const FLAG = `--flex-volume-plugin-dir=${VAR_DIR}`;

beforeAll(() => onMachine(['npm', 'run', 'package'], CHECKOUT));

const install = (cwd: string, ...args: string[]) =>
  onMachine(['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...args], cwd);

function expectMainJob([program = '', ...args]: string[]) {
  const node = sampleNode();
  const results = ['preflight', 'repair', 'preflight'].map((command) =>
    spawnSync(program, [...args, command, ...node.flags], { cwd: node.directory, encoding: 'utf8' }),
  );
  expect(results.map(({ status }) => status)).toEqual([1, 0, 0]);
  expect(results.map(({ stderr }) => stderr).join('')).not.toMatch(/Warning/);
  expect(node.read(MANIFEST)).toContain(FLAG);
}

/** Node has an --env-file of its own, and would load the script that this one names. */
function expectEnvFileToBeOnlyData(program: string, env = process.env) {
  const cwd = temporaryDirectory({
    vars: 'NODE_OPTIONS=--require=./loaded.js\n',
    'loaded.js': 'process.exit(42)',
  });
  const statusWith = (...flags: string[]) =>
    spawnSync(program, ['preflight', ...sampleNode().flags, ...flags], { cwd, env }).status;
  expect([statusWith('--env-file', 'vars'), statusWith('--env-file=vars')]).toEqual([1, 1]);
  expect(statusWith('--env-file', 'missing')).toBe(2);
}

test('the executable runs no code that NODE_OPTIONS or an env file names', () => {
  expectEnvFileToBeOnlyData(EXECUTABLE, {});
  expectEnvFileToBeOnlyData(EXECUTABLE, { NODE_OPTIONS: '--require=./loaded.js' });
});

test('every file of the release has a checksum that holds', async () => {
  const checked = await onMachine(['sha256sum', '--check', '--strict', 'SHA256SUMS'], RELEASE);
  const files = readdirSync(RELEASE).filter((name) => name !== 'SHA256SUMS');
  expect(files).toHaveLength(7);
  expect(checked.trim().split('\n').sort()).toEqual(files.map((name) => `${name}: OK`).sort());
});

test.each(['Node.js', '@kubernetes/client-node', 'commander', 'js-yaml', 'yaml'])(
  'the notices hold the licence of %s',
  (name) => {
    const sections = readFileSync(join(RELEASE, 'THIRD-PARTY-NOTICES.txt'), 'utf8').split(/^={80}\n/m);
    expect(sections.find((section) => section.startsWith(`${name} `))).toMatch(/copyright/i);
  },
);

test('the executable finds and fixes the problem in a root that holds only the C and C++ libraries', async () => {
  const node = sampleNode();
  const { stdout, stderr } = await inMountNamespace(`
    cd ${node.directory}
    cp ${EXECUTABLE} .
    cp --parents $(ldd ${EXECUTABLE} | grep -oE '/\\S+/(ld-linux|lib(c|m|dl|pthread|gcc_s|stdc..)\\.so)\\S*') .
    mkdir proc; mount -t proc proc proc
    for command in preflight repair preflight; do
      chroot . /kubeadm-patcher $command --root /root --mountinfo /mountinfo >/dev/null && echo 0 || echo $?
    done
    cat root${MANIFEST}`);
  expect({ stdout, stderr }).toEqual({ stdout: expect.stringMatching(/^1\n0\n0\n\D/), stderr: '' });
  expect(stdout).toContain(FLAG);
});

describe.each([
  ['deb', `dpkg --install ${RELEASE}/*.deb`, 'dpkg --remove kubeadm-patcher', 'vendor-completions'],
  // Debian's rpm knows nothing of the libraries that dpkg has installed.
  ['rpm', `rpm --install --nodeps ${RELEASE}/*.rpm`, 'rpm --erase kubeadm-patcher', 'site-functions'],
])('the .%s', (_, installing, removing, zshFunctions) => {
  const installed = (script: string) =>
    inMountNamespace(`rm /usr/bin/kubeadm-patcher; ${installing} >&2\n${script}`);
  const leftovers = `${removing} >&2; find /usr/bin /usr/share/{doc,bash-completion,zsh,fish} /etc/systemd -name '*kubeadm-patcher*' || true`;

  test('installs, does the main job, and leaves nothing when it is removed, not even the hook', async () => {
    const script = `${mainJob('kubeadm-patcher')}; kubeadm-patcher hook install >&2; ${leftovers}`;
    expect(await installed(script)).toMatchObject({ status: 0, stdout: MAIN_JOB_DONE });
  });

  test('leaves a hook that runs another copy', async () => {
    const script = `kubeadm-patcher hook install --executable /opt/bin/kubeadm-patcher >&2; ${leftovers}`;
    expect((await installed(script)).stdout).toContain('/etc/systemd/system/kubeadm-patcher.service');
  });

  test('has the completions and the recipes', async () => {
    const { status, stdout } = await installed(`cd /usr/share
      source bash-completion/completions/kubeadm-patcher
      COMP_WORDS=(kubeadm-patcher upgrade n) COMP_CWORD=2; _kubeadm_patcher; echo "\${COMPREPLY[@]}"
      test -s zsh/${zshFunctions}/_kubeadm-patcher -a -s fish/vendor_completions.d/kubeadm-patcher.fish
      cmp doc/kubeadm-patcher/recipes/alerts.yaml ${CHECKOUT}/recipes/alerts.yaml`);
    expect({ status, stdout }).toEqual({ status: 0, stdout: 'node\n' });
  });
});

test("the .rpm's files do the main job once they are unpacked", async () => {
  const unpacking = `mkdir /run/rpm; rpm2cpio ${RELEASE}/*.rpm | cpio --quiet -idD /run/rpm`;
  const { stdout } = await inMountNamespace(unpacking + mainJob('/run/rpm/usr/bin/kubeadm-patcher'));
  expect(stdout).toBe(MAIN_JOB_DONE);
});

describe('outside the checkout', () => {
  test('the command works when installed globally from the tarball, on this Node and a current one', async () => {
    const prefix = temporaryDirectory();
    await install(prefix, '--global', '--prefix', prefix, TARBALL);
    const command = join(prefix, 'bin/kubeadm-patcher');
    expectMainJob([command]);
    expectEnvFileToBeOnlyData(command);
    expect(readdirSync(join(prefix, 'lib/node_modules/kubeadm-patcher/recipes'))).toContain('cis.yaml');
    expectMainJob([await tool('node'), command]);
  });

  test('the command and the types arrive when installed from git', async () => {
    const project = temporaryDirectory({ 'package.json': '{}' });
    await install(project, `git+file://${CHECKOUT}`);
    expectMainJob([join(project, 'node_modules/.bin/kubeadm-patcher')]);
    expect(readdirSync(join(project, 'node_modules/kubeadm-patcher/dist/types'))).toEqual(['index.d.ts']);
  });

  test.each([
    ['node16', 'node16', 'commonjs'],
    ['node16', 'node16', 'module'],
    ['bundler', 'es2022', 'module'],
  ])(
    'a strict TypeScript program uses the library (%s resolution, %s, %s)',
    async (resolution, module, type) => {
      const node = sampleNode();
      const compilerOptions = {
        strict: true,
        target: 'es2022',
        module,
        moduleResolution: resolution,
        types: [],
      };
      const project = temporaryDirectory({
        'package.json': JSON.stringify({ type }),
        'tsconfig.json': JSON.stringify({ compilerOptions, files: ['main.ts'] }),
        'main.ts': `
        import { PatcherError, preflight, repair, type Report } from 'kubeadm-patcher';
        const options = ${JSON.stringify(node.options)};
        // @ts-expect-error The types are real, and not any.
        const mistaken = () => preflight({ root: 1 });
        async function main() {
          const reports: Report[] = [await preflight(options), await repair(options)];
          console.log(reports.map(({ status }) => status).join(), PatcherError.prototype instanceof Error);
        }
        main();`,
      });
      await install(project, TARBALL);
      await onMachine([join(CHECKOUT, 'node_modules/.bin/tsc')], project);
      expect(await onMachine([process.execPath, 'main.js'], project)).toBe('error,healthy true\n');
      expect(node.read(MANIFEST)).toContain(FLAG);
    },
  );
});
