// The API server decodes and validates a pod with the same code as the kubelet.
import { POD_CASES, parsePod, verdictOf, type Verdict } from '../kubeadm/pod-cases';
import { startApiServer, type ApiServer } from './bed';
import { ADDRESS } from './bed/sandbox';

const PODS = `https://${ADDRESS}:6443/api/v1/namespaces/kube-system/pods?dryRun=All&fieldValidation=Warn`;
let api: ApiServer;

beforeAll(async () => {
  api = await startApiServer();
  // Admission needs it, and no controller runs here to create it.
  await api.kubectl('-n', 'kube-system', 'create', 'serviceaccount', 'default');
  await api.must(
    `awk '/client-(certificate|key)-data/ { print $2 | "base64 -d" }' /etc/kubernetes/admin.conf >/run/admin.pem`,
  );
});

async function submit(text: string): Promise<string> {
  const pod = parsePod(text).value;
  return api.must(
    [
      ...['curl', '--silent', '--show-error', '--include', '--noproxy', '*', PODS],
      ...['--cacert', '/etc/kubernetes/pki/ca.crt', '--cert', '/run/admin.pem'],
      ...['--header', 'Content-Type: application/json', '--data-binary', '@-'],
    ],
    { input: JSON.stringify(pod) },
  );
}

/** Any other response is returned whole, to be shown by the failure. */
function verdictIn(response: string): Verdict | string {
  const status = /^HTTP\/\S+ ([2-5]\d\d)/m.exec(response)?.[1];
  if (status === '400') return 'undecodable';
  if (status === '422') return 'invalid';
  if (status !== '201') return response;
  return /^warning: .*unknown field/im.test(response) ? 'unknown-field' : 'valid';
}

test.each(POD_CASES)('the server and validatePod agree that $name is $verdict', async ({ text, verdict }) => {
  const server = verdictIn(await submit(text));

  expect({ server, validatePod: verdictOf(text) }).toEqual({ server: verdict, validatePod: verdict });
});
