import { preflight } from '../../src';
import { sampleNode } from '../support/sample-node';
import { TOLERATED } from '../support/tolerated-yaml';
import { API_SERVER, HEALTHY, healthyConfig, stock } from './nodes';
import { withFlags } from './pod-edits';
import { atRisk, CONFIG, error, testRule } from './rule-tester';

const FILE = '/etc/kubernetes/pki/own.yaml';
const POLICY = 'apiVersion: audit.k8s.io/v1\nkind: Policy\nrules:\n- level: None\n';

const flags = (...words: string[]) => ({ [API_SERVER]: withFlags(stock(API_SERVER), ...words) });
const naming = (flag: string, text: string) => ({ ...flags(`--${flag}=${FILE}`), [FILE]: text });
const stops = (flag: string, cause: string, at = FILE) => [
  error(`kube-apiserver does not start with the file of --${flag}: ${cause}`, { at }),
];

// test/cluster/live/rehearsal gives files like these to the real programs.
testRule('component-start', {
  base: HEALTHY,
  valid: [
    { name: 'an audit policy', files: naming('audit-policy-file', POLICY) },
    {
      name: 'one with a byte-order mark and CRLF',
      files: naming('audit-policy-file', `\ufeff${POLICY.replaceAll('\n', '\r\n')}`),
    },
    {
      name: 'one before a broken second document',
      files: naming('audit-policy-file', `# Ours.\n---\n${POLICY}---\nrules: [\n`),
    },
    {
      name: 'a mistake inside it, which is for the program to find',
      files: naming('audit-policy-file', POLICY.replace('None', 'Everything')),
    },
    {
      name: 'an admission config in the form without a kind',
      files: naming('admission-control-config-file', 'podNodeSelectorPluginConfig: {}\n'),
    },
    ...Object.entries(TOLERATED).map(([name, text]) => ({ name, files: naming('audit-policy-file', text) })),
    { name: 'an empty tracing config', files: naming('tracing-config-file', '') },
    {
      name: 'EventRateLimit with a config',
      files: {
        ...flags('--enable-admission-plugins=EventRateLimit', `--admission-control-config-file=${FILE}`),
        [FILE]: 'kind: AdmissionConfiguration\n',
      },
    },
  ],
  invalid: [
    {
      name: 'an empty encryption config',
      files: naming('encryption-provider-config', ''),
      findings: stops('encryption-provider-config', 'it is empty'),
    },
    {
      name: 'an audit policy that is all comment',
      files: naming('audit-policy-file', '# Later.\n'),
      findings: stops('audit-policy-file', 'it is empty'),
    },
    {
      name: 'an audit policy that is prose',
      files: naming('audit-policy-file', 'log everything\n'),
      findings: stops('audit-policy-file', 'it is not a YAML map'),
    },
    {
      name: 'an encryption config that is not YAML, once',
      files: naming('encryption-provider-config', 'kind: EncryptionConfiguration\nresources:\n\t- a\n'),
      findings: stops(
        'encryption-provider-config',
        'invalid YAML: tabs are not allowed as indentation',
        `${FILE}:3`,
      ),
    },
    {
      name: 'a bracket that is never closed',
      files: naming('audit-policy-file', 'rules: [None\nkind: Policy\n'),
      findings: stops(
        'audit-policy-file',
        'invalid YAML: flow sequence in block collection must be sufficiently indented and end with a ]',
        `${FILE}:2`,
      ),
    },
    {
      name: 'a file of another kind',
      files: naming('encryption-provider-config', POLICY),
      findings: stops('encryption-provider-config', 'its kind is not EncryptionConfiguration', `${FILE}:2`),
    },
    {
      name: 'an API that the release has dropped',
      files: naming('audit-policy-file', POLICY.replace('v1', 'v1beta1')),
      findings: [
        error('kube-apiserver 1.34 does not read audit.k8s.io/v1beta1, which was removed in 1.24', {
          at: `${FILE}:1`,
        }),
      ],
    },
    {
      name: 'EventRateLimit without a config',
      files: flags('--enable-admission-plugins=EventRateLimit'),
      findings: [
        error('kube-apiserver does not start with EventRateLimit and no --admission-control-config-file', {
          at: API_SERVER,
        }),
      ],
    },
    {
      name: 'an empty file that only the configuration names',
      files: {
        [FILE]: '',
        [CONFIG]: healthyConfig([`apiServer: {extraArgs: [{name: audit-policy-file, value: ${FILE}}]}`]),
      },
      findings: [
        atRisk(
          'the kube-apiserver that kubeadm will write will not start with the file of --audit-policy-file: it is empty',
          { at: FILE },
        ),
      ],
    },
  ],
});

test('under --root, the report says that no program has read the config files', async () => {
  const { options } = sampleNode({ ...HEALTHY, ...naming('audit-policy-file', POLICY) });

  expect((await preflight(options)).notChecked).toContain(
    'the settings in own.yaml (only a rehearsal on the node reads them)',
  );
});
