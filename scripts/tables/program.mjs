// One program of one release, run in a sandbox.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { bed, remembered } from './bed.mjs';

export const API_SERVER = 'kube-apiserver';
export const KUBELET = 'kubelet';
export const SERVERS = [API_SERVER, 'kube-controller-manager', 'kube-scheduler'];
export const COMPONENTS = [...SERVERS, KUBELET];

export function programAt(sandbox, path, version) {
  const name = basename(path);
  const topic = `${name}-${version}`;
  const run = async (...args) => {
    if (name === KUBELET) throw new Error('A kubelet runs only in a QEMU guest.');
    const { status, stdout, stderr } = await sandbox.run([path, ...args]);
    // Log lines escape their quotes.
    return { status, output: (stdout + stderr).replaceAll('\\"', '"') };
  };
  return {
    name,
    path,
    topic,
    run,
    /** What it prints for the arguments, whatever its exit status. */
    async output(...args) {
      const key = args.join(' ');
      return (await remembered(topic, [key], async () => ({ [key]: (await run(...args)).output })))[key];
    },
    /** A name that is nowhere in the binary cannot be accepted, which saves a run for each. */
    mentioned(names) {
      const bytes = readFileSync(path);
      return names.filter((each) => bytes.includes(each));
    },
  };
}

export async function programsOf(version) {
  const sandbox = await bed.openSandbox({ version });
  const bin = await bed.kubernetes(version);
  return Object.fromEntries(COMPONENTS.map((name) => [name, programAt(sandbox, join(bin, name), version)]));
}

/**
 * Passes all the names with --version, drops those that the program complains of, and repeats.
 * `complaints` maps a kind of complaint to a pattern that captures the name. Returns each dropped name's kind.
 */
export async function complaintsAbout(program, names, argumentsFor, complaints) {
  const found = {};
  for (let left = names; left.length > 0; left = left.filter((name) => !Object.hasOwn(found, name))) {
    const { status, output } = await program.run('--version', ...argumentsFor(left));
    if (status === 0) break;
    const named = Object.entries(complaints)
      .flatMap(([kind, pattern]) => [...output.matchAll(pattern)].map(([, name]) => [name, kind]))
      .filter(([name]) => left.includes(name));
    if (named.length === 0) throw new Error(`${program.topic} exited ${status}:\n${output.slice(-2000)}`);
    Object.assign(found, Object.fromEntries(named));
  }
  return found;
}
