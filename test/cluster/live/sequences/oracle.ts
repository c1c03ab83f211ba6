// What each API server can do, by its own answers.
import { parse } from 'yaml';
import type { ControlPlane } from '../../bed';

const CLIENT = '/run/super-admin.pem';
const SECRETS = '/api/v1/namespaces/kube-system/secrets';
const CURL = [
  'curl',
  '--silent',
  '--no-progress-meter',
  '--max-time',
  '4',
  '--cacert',
  '/etc/kubernetes/pki/ca.crt',
];
const STATUSES = ['--write-out', '%{stderr}%{url} %{http_code}\n'];

export const OLD_SECRET = 'old';
const OLD_TOKEN = 'the old token';

/** The HTTP status for each Secret and for the token. It is 0 if there was no answer. */
export type Answers = Record<string, number>;

export interface Oracle {
  /** Whether the server took it. */
  write(server: ControlPlane, secret: string): Promise<boolean>;
  ask(server: ControlPlane, secrets: string[]): Promise<Answers>;
}

/** Asks from the first node, as the one user who needs nothing that is kept in etcd. */
export async function openOracle(first: ControlPlane): Promise<Oracle> {
  const [{ user }] = parse(await first.read('/etc/kubernetes/super-admin.conf')).users;
  await first.write(CLIENT, atob(user['client-certificate-data']) + atob(user['client-key-data']));
  await first.kubectl('create', 'serviceaccount', 'old');
  const token = (await first.kubectl('create', 'token', 'old', '--duration=48h')).trim();

  async function statusesOf(
    { address }: ControlPlane,
    paths: string[],
    options: string[],
  ): Promise<number[]> {
    const urls = paths.map((path) => `https://${address}:6443${path}`);
    const lines = (await first.run([...CURL, ...STATUSES, '--parallel', ...options, ...urls])).stderr.split(
      '\n',
    );
    return urls.map((url) => Number(lines.find((line) => line.startsWith(`${url} `))?.split(' ')[1] ?? 0));
  }

  return {
    async write(server, name) {
      const body = JSON.stringify({ metadata: { name }, stringData: { word: name } });
      const [status] = await statusesOf(server, [SECRETS], ['--cert', CLIENT, '--json', body]);
      return status === 201;
    },
    async ask(server, secrets) {
      const paths = secrets.map((name) => `${SECRETS}/${name}`);
      const [statuses, [ofToken]] = await Promise.all([
        statusesOf(server, paths, ['--cert', CLIENT]),
        statusesOf(server, ['/api'], ['--oauth2-bearer', token]),
      ]);
      return {
        [OLD_TOKEN]: ofToken,
        ...Object.fromEntries(secrets.map((name, index) => [name, statuses[index]])),
      };
    },
  };
}
