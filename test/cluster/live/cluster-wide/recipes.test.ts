// The recipes of docs/recipes.md, on three control planes. One cluster goes through these in order.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { temporaryDirectory, writeTree } from '../../../support/files';
import { eventually, startControlPlanes, tool, type ControlPlane } from '../../bed';
import { expectStatus, reportOf, storedTexts } from '../../operator';
import { AUDIT_LOG, recipe, storedWith } from '../../recipes';
import { differencesFromKubeadm } from '../../regenerated';
import { encryptionConfig, KEYS, secretOf } from './keys';

const FILE = '/root/cluster.yaml';

let nodes: ControlPlane[];

beforeAll(async () => {
  nodes = await startControlPlanes({ count: 3 });
});

test('the Ansible play hardens each node in turn, and reports a change only where there is one', async () => {
  const directory = temporaryDirectory();
  const hosts = nodes.map(({ name }) => `${name} ansible_ssh_executable=${directory}/enter-${name}`);
  writeTree(directory, {
    '/play.yaml': recipe('play.yaml'),
    '/audit-policy.yaml': recipe('audit-policy.yaml'),
    // Without systemd, the kubelet cannot be restarted here. A guest has that half.
    '/cluster.yaml': (await storedWith(nodes[0], 'cis.yaml')).split('---\n')[0],
    '/inventory': `[control_plane]\n${hosts.join('\n')}\n`,
  });
  // In place of ssh, whose last argument is the command.
  for (const { name, entrance } of nodes)
    writeFileSync(
      join(directory, `enter-${name}`),
      `#!/bin/bash\nexec ${entrance.join(' ')} sh -c "\${!#}"\n`,
      { mode: 0o755 },
    );
  const env = {
    PATH: process.env.PATH,
    HOME: directory,
    LC_ALL: 'C.UTF-8',
    ANSIBLE_PIPELINING: '1',
    ANSIBLE_SSH_TRANSFER_METHOD: 'piped',
  };
  const variables = JSON.stringify({ ansible_become: false, ansible_python_interpreter: '/usr/bin/python3' });
  const program = await tool('ansible-playbook');
  const changedBy = async (...args: string[]) => {
    const { stdout } = await promisify(execFile)(
      program,
      ['-i', 'inventory', '-e', variables, 'play.yaml', ...args],
      { cwd: directory, env },
    ).catch((error) => Promise.reject(new Error(error.stdout + error.stderr)));
    return [...stdout.matchAll(/TASK \[Apply cluster.yaml].*\nchanged: \[(\w+)]/g)].map(([, name]) => name);
  };

  expect(await changedBy()).toEqual(['node1', 'node2', 'node3']);

  for (const node of nodes) {
    expect(await differencesFromKubeadm(node)).toEqual([]);
    await eventually(() => node.must(`test -s ${AUDIT_LOG}`));
    expect(await node.must('cat /proc/$(pgrep -x kube-scheduler)/cmdline')).toContain('--profiling=false');
  }
  expect(await changedBy()).toEqual([]);

  await nodes[1].must("sed -i '/--profiling/d' /etc/kubernetes/manifests/kube-scheduler.yaml");
  await nodes[1].settled();
  expect(await changedBy('--check')).toEqual(['node2']);
  expect(await changedBy()).toEqual(['node2']);
});

test('with the metrics recipe, another node can scrape all three components', async () => {
  const [first, ...others] = nodes;
  await first.write(FILE, await storedWith(first, 'metrics.yaml'));

  await expectStatus(first, 0, 'apply', '-f', FILE);
  for (const node of others) await expectStatus(node, 0, 'apply');

  await first.must(`kubectl create serviceaccount prometheus
    kubectl create clusterrolebinding prometheus --clusterrole system:monitoring --serviceaccount default:prometheus`);
  const token = (await first.kubectl('create', 'token', 'prometheus')).trim();
  for (const [index, { address }] of nodes.entries()) {
    const scrape = (url: string) =>
      eventually(() => nodes[(index + 1) % 3].must(['curl', '-fsSk', '--oauth2-bearer', token, url]));
    expect(await scrape(`https://${address}:10257/metrics`)).toContain('leader_election_master_status');
    expect(await scrape(`https://${address}:10259/metrics`)).toContain('leader_election_master_status');
    expect(await scrape(`http://${address}:2381/metrics`)).toContain('etcd_server_has_leader 1');
  }
});

test('encryption is turned on and its key rotated under a busy client, and each early step is refused', async () => {
  const [first, second, third] = nodes;
  await Promise.all(nodes.map((node) => node.settled()));
  const [{ user }] = parse(await first.read('/etc/kubernetes/super-admin.conf')).users;
  await first.write('/run/client.pem', atob(user['client-certificate-data']) + atob(user['client-key-data']));
  await first.write('/run/client.mjs', readFileSync(join(__dirname, 'secrets-client.mjs'), 'utf8'));
  const client = first.start([
    'node',
    '/run/client.mjs',
    '/run/client.pem',
    ...nodes.map(({ address }) => address),
  ]);

  const copy = (to: ControlPlane[], ...providers: string[]) =>
    Promise.all(to.map((node) => node.write(KEYS, encryptionConfig(...providers), 0o600)));
  const restart = async (...some: ControlPlane[]) => {
    for (const node of some) {
      expect((await reportOf(node, 'apply', '--restart')).changes).not.toEqual([]);
      await node.settled();
    }
  };
  /** Takes a later step on one node, and puts its file back. */
  const expectRefused = async (node: ControlPlane, providers: string[], cause: string | RegExp) => {
    const [file, pid] = [await node.read(KEYS), await node.must('pgrep -x kube-apiserver')];
    await copy([node], ...providers);
    expect(await expectStatus(node, 2, 'apply', '--restart')).toMatch(cause);
    expect(await node.must('pgrep -x kube-apiserver')).toBe(pid);
    await node.write(KEYS, file, 0o600);
  };
  const writeAgain = () => first.must('kubectl get secrets -A -o json | kubectl replace -f -');
  const turnOn = ['set', 'kube-apiserver', `encryption-provider-config=${KEYS}`];

  await copy(nodes, 'one', 'identity');
  expect(await expectStatus(first, 2, ...turnOn)).toContain('which does not have it yet');
  await copy(nodes, 'identity', 'one');
  await expectStatus(first, 0, ...turnOn);
  await first.settled();
  await restart(second);

  for (const [old, fresh] of [
    ['identity', 'one'],
    ['one', 'two'],
  ]) {
    if (old === 'one') {
      await expectRefused(first, [fresh, old], 'That would happen on node2');
      await copy(nodes, old, fresh);
      await restart(first, second);
    }
    await expectRefused(first, [fresh, old], 'That would happen on node3');
    await restart(third);

    await expectRefused(first, [fresh], 'It is what this node writes secrets with');
    await copy(nodes, fresh, old);
    await restart(first, second);
    await expectRefused(first, [fresh], 'It is what node3 writes secrets with');
    await restart(third);

    await expectRefused(first, [fresh], /etcd still has \d+ of the secrets/);
    await writeAgain();
    await copy(nodes, fresh);
    await restart(...nodes);
  }

  await first.must('touch /run/stop');
  const { counts, failures } = JSON.parse((await client.result).stdout);
  expect(failures).toEqual([]);
  for (const { address } of nodes)
    expect(Math.min(counts[address].writes, counts[address].reads)).toBeGreaterThan(20);
  for (const node of nodes) {
    await node.kubectl('--server', `https://${node.address}:6443`, 'get', 'secrets', '-A');
    expect((await reportOf(node, 'preflight')).findings).toEqual([]);
  }
  const record = await first.kubectl('-n', 'kube-system', 'get', 'cm/kubeadm-patcher-record', '-o', 'json');
  expect(record).toContain('secretbox:v1:two:');
  expect(record + (await storedTexts(first)).kubeadm).not.toContain(secretOf('two'));
  if (process.env.KUBEADM_BED_VERBOSE) process.stderr.write(`${JSON.stringify(counts)}\n`);
}, 1_200_000);
