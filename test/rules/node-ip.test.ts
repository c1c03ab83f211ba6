import { openHost } from '../../src/host/open';
import { readNode } from '../../src/node/read-node';
import { nodeIp } from '../../src/rules/node-ip';
import { OPT_DIR, sampleNode } from '../support/sample-node';
import { DEFAULTS, DROP_INS, extraArgs, HEALTHY, kubeadm, KUBEADM_FLAGS, service } from './nodes';
import { atRisk, CONFIG, error, testRule, warning } from './rule-tester';

const IP = '192.0.2.7';
const KUBELET_ENV = '/etc/kubernetes/kubelet-env';
const options = { nodeIp: IP };
const notGiven = error(`the kubelet is not given the node IP ${IP}`);
const differs = error(`the kubelet has the node IP 192.0.2.1, not ${IP}`);
const passing = (flag: string, file = KUBELET_ENV) => ({
  [`${DROP_INS}/20-start.conf`]: service(
    `EnvironmentFile=-${file}`,
    'ExecStart=',
    `ExecStart=/opt/bin/kubelet --config=/var/lib/kubelet/config.yaml ${flag}`,
  ),
});
const join = (...more: string[]) =>
  kubeadm(
    'v1beta3',
    'JoinConfiguration',
    ...['nodeRegistration:', '  kubeletExtraArgs:', `    volume-plugin-dir: ${OPT_DIR}`, ...more],
  );
const cancelled = {
  [`${DROP_INS}/20-ip.conf`]: service(`Environment="KUBELET_EXTRA_ARGS=--node-ip=${IP}"`),
};

testRule('node-ip', {
  base: HEALTHY,
  valid: [
    ...[IP, '0.0.0.0', '::', `2001:db8::7,${IP}`].map((value) => ({
      name: `the address ${value}`,
      files: extraArgs(`--node-ip=${value}`),
    })),
    {
      name: 'the desired address in another spelling',
      files: extraArgs('--node-ip 2001:DB8:0::7'),
      options: { nodeIp: '2001:db8::7' },
    },
  ],
  invalid: [
    ...[
      ['that also names the node', KUBELET_ENV, 'KUBELET_NODE_IP', ' --hostname-override=${KUBELET_NODE_IP}'],
      ['of the whole host', '/etc/environment', 'COREOS_PRIVATE_IPV4', ''],
      ["from the cloud's metadata", '/run/metadata/coreos', 'COREOS_EC2_IPV4_LOCAL', ''],
    ].map(([what, file = '', variable, more]) => ({
      name: `a variable ${what}, and sets the flag instead`,
      files: { ...passing(`--node-ip=\${${variable}}${more}`, file), [file]: `${variable}=192.0.2.1\n` },
      options,
      findings: [differs],
      output: passing(`--node-ip=${IP}${more}`, file),
    })),
    {
      name: 'an address in a drop-in under /run, and writes where it lasts',
      files: {
        '/run/systemd/system/kubelet.service.d/05-ip.conf': service(
          'Environment=KUBELET_KUBECONFIG_ARGS=--node-ip=192.0.2.1',
        ),
        ...passing('$KUBELET_KUBECONFIG_ARGS $KUBELET_EXTRA_ARGS'),
        [`${DROP_INS}/10-kubeadm.conf`]: '',
      },
      options,
      findings: [differs],
      output: { [KUBELET_ENV]: `KUBELET_EXTRA_ARGS=--node-ip=${IP}\n` },
    },
    {
      name: 'a missing address, and writes it where it wins',
      options,
      findings: [notGiven],
      output: { [DEFAULTS]: `KUBELET_EXTRA_ARGS=--node-ip=${IP}\n` },
    },
    {
      name: 'an address that is not the desired pair',
      files: extraArgs('--node-ip 192.0.2.1 --v=2'),
      options: { nodeIp: `${IP},2001:db8::7` },
      findings: [error(`${differs.message},2001:db8::7`, { at: `${DEFAULTS}:1` })],
      output: extraArgs(`--node-ip ${IP},2001:db8::7 --v=2`),
    },
    {
      name: 'a variable with the wrong value, and sets it in the file that defines it',
      files: {
        ...passing('--node-ip=${KUBELET_NODE_IP}'),
        [KUBELET_ENV]: 'A=1\nKUBELET_NODE_IP=192.0.2.1\n',
      },
      options,
      findings: [{ ...differs, at: `${KUBELET_ENV}:2` }],
      output: { [KUBELET_ENV]: `A=1\nKUBELET_NODE_IP=${IP}\n` },
    },
    ...['--node-ip=${KUBELET_NODE_IP}', '--node-ip ${KUBELET_NODE_IP}'].map((flag) => ({
      name: `${flag} with no such variable, and sets it in 80-nodeip.conf`,
      files: passing(flag),
      options,
      findings: [notGiven],
      output: {
        [`${DROP_INS}/80-nodeip.conf`]: `# Written by kubeadm-patcher.\n${service(`Environment="KUBELET_NODE_IP=${IP}"`)}`,
      },
    })),
    {
      name: 'an empty value',
      files: passing('--node-ip=${KUBELET_NODE_IP}'),
      findings: [warning('--node-ip is empty, so the kubelet guesses its address')],
    },
    ...Object.entries({
      eth0: 'is not an IP address',
      '192.0.2.1,192.0.2.2': 'has two addresses of one family',
      '127.0.0.1': 'is a loopback, link-local or multicast address',
    }).map(([value, cause]) => ({
      name: `the value ${value}, and chooses no other`,
      files: extraArgs(`--node-ip=${value}`),
      findings: [error(`the node IP of the kubelet is invalid: "${value}" ${cause}`)],
    })),
    {
      name: 'a variable inside a variable',
      files: extraArgs('--node-ip=${IP}'),
      findings: [error('the node IP of the kubelet is the text ${IP}, which is never expanded')],
    },
    {
      name: "a drop-in that the package's empty variable cancels",
      files: cancelled,
      findings: [
        warning(
          `the node IP ${IP} never reaches the kubelet: ${DEFAULTS} sets KUBELET_EXTRA_ARGS again, and wins`,
          { at: `${DROP_INS}/20-ip.conf:2` },
        ),
      ],
    },
    {
      name: 'a cancelled address that is desired, and writes it where it wins',
      files: cancelled,
      options,
      findings: [notGiven],
      output: { [DEFAULTS]: `KUBELET_EXTRA_ARGS=--node-ip=${IP}\n` },
    },
    {
      name: 'a flag that a later one overrides',
      files: {
        [KUBEADM_FLAGS]: 'KUBELET_KUBEADM_ARGS=--node-ip=192.0.2.1\n',
        ...extraArgs(`--node-ip=${IP}`),
      },
      findings: [
        warning(
          `the node IP 192.0.2.1 never reaches the kubelet: ${DEFAULTS} gives the flag again, and wins`,
        ),
      ],
    },
    {
      name: 'a kubeadm config that lacks the address',
      files: { ...extraArgs(`--node-ip=${IP}`), [CONFIG]: join() },
      options,
      findings: [atRisk(`the kubelet that \`kubeadm join\` sets up is not given the node IP ${IP}`)],
      output: { [CONFIG]: join(`    node-ip: ${IP}`) },
    },
  ],
  rejected: ['192.0.2.256', '192.0.2.07', '192.0.2.7/24', 'fe80::1%eth0', '::,192.0.2.7', ''].map(
    (value) => ({
      name: `the desired address "${value}"`,
      options: { nodeIp: value },
      error: { code: 'unusable-value', message: /^--node-ip / },
    }),
  ),
});

// Under --root the host's addresses are not known, so these give the rule a snapshot that has them.
describe('on a host whose address is 192.0.2.1, node-ip', () => {
  const check = (flags: string, desired = {}) => {
    const host = openHost(sampleNode(extraArgs(flags)).options);
    const snapshot = readNode({ host, desired, version: undefined });
    const node = { ...snapshot.node, addresses: () => ['::1', '192.0.2.1'] };
    return nodeIp.check({ ...snapshot, node }).map(({ severity, message }) => `${severity}: ${message}`);
  };

  test.each(['--node-ip=192.0.2.1', '--node-ip=::', `--node-ip=${IP} --cloud-provider=external`])(
    'accepts %s',
    (flags) => expect(check(flags)).toEqual([]),
  );

  test('reports another address', () => {
    expect(check(`--node-ip=${IP}`)).toEqual([
      `error: the node IP of the kubelet is not on this host: ${IP} is none of 192.0.2.1`,
    ]);
  });

  test('rejects another address as the desired one', () => {
    expect(() => check('', options)).toThrow('--node-ip is not on this host');
  });
});
