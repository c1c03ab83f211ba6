// Writes a Secret through each API server in turn, and reads it and an older one through all of them, until /run/stop exists.
// A server that is down is passed over. Prints the counts, and every answer that is neither a success nor an outage.
import { existsSync, readFileSync } from 'node:fs';
import { request } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';

const [credentials, ...servers] = process.argv.slice(2);
const pem = readFileSync(credentials);
const tls = {
  cert: pem,
  key: pem,
  ca: readFileSync('/etc/kubernetes/pki/ca.crt'),
  agent: false,
  timeout: 5000,
};
const SECRETS = '/api/v1/namespaces/default/secrets';

const call = (server, method, path, body) =>
  new Promise((resolve) => {
    const headers = { 'Content-Type': 'application/json' };
    const outgoing = request(`https://${server}:6443${path}`, { ...tls, method, headers }, (reply) => {
      let text = '';
      reply.on('data', (chunk) => (text += chunk));
      reply.on('close', () => resolve({ status: reply.complete ? reply.statusCode : 0, text }));
    });
    outgoing.on('timeout', () => outgoing.destroy()).on('error', () => resolve({ status: 0, text: '' }));
    outgoing.end(body && JSON.stringify(body));
  });

const written = [];
const counts = Object.fromEntries(servers.map((server) => [server, { writes: 0, reads: 0 }]));
const failures = [];

for (let round = 0; !existsSync('/run/stop'); round++) {
  const [writer, name] = [servers[round % servers.length], `secret-${round}`];
  const { status } = await call(writer, 'POST', SECRETS, { metadata: { name }, stringData: { word: name } });
  if (status === 201) {
    written.push(name);
    counts[writer].writes++;
  }
  const names = written.length > 0 ? [written.at(-1), written[(round * 7) % written.length]] : [];
  for (const server of servers)
    for (const each of names) {
      const { status, text } = await call(server, 'GET', `${SECRETS}/${each}`);
      if (status === 200 && text.includes(btoa(each))) counts[server].reads++;
      else if (![0, 429, 503].includes(status)) failures.push(`${server} ${each}: ${status} ${text}`);
    }
  await sleep(500);
}
console.log(JSON.stringify({ counts, failures }));
