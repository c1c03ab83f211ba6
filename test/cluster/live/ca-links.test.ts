import { startControlPlanes, VERSION, type ControlPlane } from '../bed';
import { expectStatus, storedTexts } from '../operator';

// As on CoreOS, but in a directory that kubeadm does not know, and so does not mount by itself.
const CA_LINKS = `
  mkdir -p /usr/lib/trust/anchors
  echo 'a certificate' >/usr/lib/trust/anchors/Example_Root.pem
  ln -s ../../../usr/lib/trust/anchors/Example_Root.pem /etc/ssl/certs/Example_Root.pem
  ln -s Example_Root.pem /etc/ssl/certs/0a1b2c3d.0`;

let node: ControlPlane;

beforeAll(async () => {
  [node] = await startControlPlanes({ version: VERSION, usr: 'read-only' });
  await node.changeUsr(CA_LINKS);
});

// The images have no shell. With the process's own root, an absolute link cannot reach the host.
const readInside = (program: string, path: string) =>
  node.run(['node', '-e', READ_INSIDE, program, path]).then(({ stdout }) => stdout);
const READ_INSIDE = `
    const [program, path] = process.argv.slice(1);
    const pid = require('child_process').execFileSync('pidof', ['-s', program]).toString().trim();
    process.stdout.write(require('fs').readFileSync('/proc/' + pid + '/root' + path));`;

test('CA links resolve inside the API server and the controller manager after repair', async () => {
  const programs = ['kube-apiserver', 'kube-controller-manager'];
  const certificates = () =>
    Promise.all(programs.map((each) => readInside(each, '/etc/ssl/certs/0a1b2c3d.0')));
  expect(await certificates()).toEqual(['', '']);
  expect(await expectStatus(node, 1, 'preflight')).toContain('2 CA links dangle inside kube-apiserver');

  await expectStatus(node, 0, 'repair');

  expect(await certificates()).toEqual(['a certificate\n', 'a certificate\n']);
  expect((await storedTexts(node)).kubeadm.match(/hostPath: \/usr\/lib\/trust\/anchors/g)).toHaveLength(2);
  expect(await expectStatus(node, 0, 'preflight')).not.toContain('[WARNING');
});
