// What one release accepts: the servers' flags, each component's gates, admission plugins, API versions and kubelet fields.
import { askApiVersions } from './api-versions.mjs';
import { bed } from './bed.mjs';
import { askFlags, flagsInHelp, flagsInLog } from './flags.mjs';
import { askGates, askLocks, gatesInHelp, gatesInMetrics } from './gates.mjs';
import { kubeletFieldsIn } from './kubelet-fields.mjs';
import { API_SERVER, COMPONENTS, KUBELET, programAt, SERVERS } from './program.mjs';

const keysOf = (...objects) => [...new Set(objects.flatMap((each) => Object.keys(each ?? {})))];
const withTypes = (types) =>
  Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type }]));
const typesOf = (flags = {}) =>
  Object.fromEntries(Object.entries(flags).map(([name, { type }]) => [name, type]));

function gatesWith(names, defaults, locks) {
  const stateOf = (name) => ({ default: locks[name] ?? defaults[name], isLocked: name in locks });
  return Object.fromEntries(names.map((name) => [name, stateOf(name)]));
}

async function admissionPluginsOf(apiServer) {
  const [, list] = /list of admission plugins: ([\w, ]+)\./.exec(await apiServer.output('--help'));
  return Object.fromEntries(list.split(', ').map((name) => [name, {}]));
}

/** Every name that a release shows, added to the candidates. */
export async function collect(candidates, programs, version, isOld) {
  for (const program of SERVERS.map((name) => programs[name])) {
    Object.assign(candidates.flags[program.name], withTypes(await flagsInHelp(program)));
    Object.assign(candidates.gates, await gatesInHelp(program));
  }
  if (!isOld) Object.assign(candidates.gates, await gatesInMetrics(version));
}

async function flagsOf(programs, candidates) {
  const flags = {};
  for (const name of SERVERS) {
    const listed = await flagsInHelp(programs[name]);
    const names = new Set([...keysOf(listed), ...(await flagsInLog(programs[name]))]);
    const types = { ...typesOf(candidates.flags[name]), ...listed };
    flags[name] = withTypes(await askFlags(programs[name], [...names], types));
  }
  return flags;
}

async function gatesOf(programs, version, candidates) {
  const listed = {};
  for (const name of SERVERS) Object.assign(listed, await gatesInHelp(programs[name]));
  const defaults = { ...(await gatesInMetrics(version)), ...listed };
  const known = {};
  const locks = {};
  for (const name of SERVERS) {
    // The servers share one definition of a gate, so the first that knows it is asked for its lock.
    const asked = Object.values(known).flat();
    known[name] = await askGates(programs[name], keysOf(candidates.gates), defaults);
    Object.assign(
      locks,
      await askLocks(
        programs[name],
        known[name].filter((gate) => !asked.includes(gate)),
      ),
    );
  }
  // Inferred: the kubelet registers the same gates, as far as its binary holds their names.
  known[KUBELET] = programs[KUBELET].mentioned([...new Set(Object.values(known).flat())]);
  return Object.fromEntries(COMPONENTS.map((name) => [name, gatesWith(known[name], defaults, locks)]));
}

export async function askRelease(programs, version, candidates) {
  return {
    flags: await flagsOf(programs, candidates),
    gates: await gatesOf(programs, version, candidates),
    admissionPlugins: await admissionPluginsOf(programs[API_SERVER]),
    apiVersions: await askApiVersions(programs[API_SERVER]),
    kubeletFields: withTypes(kubeletFieldsIn(programs[KUBELET].path)),
  };
}

/** An old release only dates removals, so its API server answers for every component's gates. */
export async function askOldRelease(programs, previous, candidates) {
  const apiServer = programs[API_SERVER];
  const before = previous?.gates[API_SERVER];
  const listed = await gatesInHelp(apiServer);
  const defaults = {
    ...Object.fromEntries(keysOf(before).map((name) => [name, before[name].default])),
    ...listed,
  };
  const known = await askGates(apiServer, keysOf(listed, before ?? candidates.gates), defaults);
  const gates = gatesWith(known, defaults, await askLocks(apiServer, known));
  return {
    flags: await flagsOf(programs, candidates),
    gates: Object.fromEntries(COMPONENTS.map((name) => [name, gates])),
    admissionPlugins: await admissionPluginsOf(apiServer),
    apiVersions: await askApiVersions(apiServer),
    kubeletFields: {},
  };
}

/** Its help gives no types, so they are the candidates'. */
export async function askEtcd(version, candidates) {
  const etcd = programAt(await bed.openSandbox(), await bed.tool('etcd', version), version);
  const listed = [...(await etcd.output('--help')).matchAll(/^ +--([\w-]+)/gm)].map(([, name]) => name);
  const names = [...new Set([...listed, ...keysOf(candidates.flags.etcd)])];
  return {
    flags: { etcd: withTypes(await askFlags(etcd, names, typesOf(candidates.flags.etcd))) },
    gates: { etcd: {} },
  };
}
