// Which feature gates a program accepts, their defaults, and which are locked.
import { bed, remembered } from './bed.mjs';
import { complaintsAbout } from './program.mjs';

const COMPLAINTS = {
  unknown: /unrecognized feature gate: (\w+)/g,
  lockedOn: /cannot set feature gate (\w+) to false, feature is locked/g,
  lockedOff: /cannot set feature gate (\w+) to true, feature is locked/g,
};

/** The defaults of the alpha and beta gates. */
export async function gatesInHelp(program) {
  const lines = (await program.output('--help')).matchAll(/(\w+)=true\|false \(\w+ - default=(\w+)\)/g);
  return Object.fromEntries([...lines].map(([, name, value]) => [name, value === 'true']));
}

/** The defaults of GA and deprecated gates show only in metrics, which a scheduler serves without a cluster. */
export async function gatesInMetrics(version) {
  const { defaults } = await remembered(`metrics-${version}`, ['defaults'], async () => {
    const sandbox = await bed.openSandbox({ version });
    sandbox.start([
      'kube-scheduler',
      '--master=http://127.0.0.1:1',
      '--authorization-always-allow-paths=/metrics',
    ]);
    const scrape = () => sandbox.must('curl --fail --silent --insecure https://127.0.0.1:10259/metrics');
    const metrics = await bed.eventually(scrape).finally(() => sandbox.destroy());
    const lines = [...metrics.matchAll(/^kubernetes_feature_enabled\{name="(\w+)".*\} (\d)$/gm)];
    if (lines.length === 0) throw new Error(`the metrics of ${version} name no gates`);
    return { defaults: Object.fromEntries(lines.map(([, name, value]) => [name, value === '1'])) };
  });
  return defaults;
}

function complaintsAboutGates(server, names, valueOf) {
  const pass = (left) => [`--feature-gates=${left.map((name) => `${name}=${valueOf(name)}`).join(',')}`];
  return complaintsAbout(server, names, pass, COMPLAINTS);
}

/** The names that a server knows. Defaults are passed, since a locked gate would cost another run. */
export async function askGates(server, names, defaults) {
  const known = await remembered(`${server.topic}-gates`, names, async (missing) => {
    const mentioned = server.mentioned(missing);
    const complaints = await complaintsAboutGates(server, mentioned, (name) => defaults[name] ?? true);
    return Object.fromEntries(
      mentioned.filter((name) => complaints[name] !== 'unknown').map((name) => [name, true]),
    );
  });
  return Object.keys(known);
}

/** The value of each gate that is locked, of some that the server knows. */
export function askLocks(server, names) {
  return remembered(`${server.topic}-locks`, names, async (missing) => {
    const on = await complaintsAboutGates(server, missing, () => false);
    const others = missing.filter((name) => !on[name]);
    const off = await complaintsAboutGates(server, others, () => true);
    return Object.fromEntries(
      Object.entries({ ...on, ...off }).map(([name, kind]) => [name, kind === 'lockedOn']),
    );
  });
}
