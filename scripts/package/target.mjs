// What a release is built for: a Node.js, and a system of its architecture on which that can be run.
import { readFileSync } from 'node:fs';
import { fetchDebian } from './debian.mjs';

/** By ELF's number for the machine. `kernel` is also what rpm and QEMU call it. */
const ARCHITECTURES = new Map([
  [62, { kernel: 'x86_64', debian: 'amd64', oci: 'amd64', systemd: 'x86-64' }],
  [183, { kernel: 'aarch64', debian: 'arm64', oci: 'arm64', systemd: 'arm64' }],
  [21, { kernel: 'ppc64le', debian: 'ppc64el', oci: 'ppc64le', systemd: 'ppc64-le' }],
  [22, { kernel: 's390x', debian: 's390x', oci: 's390x', systemd: 's390x' }],
]);

function architectureOf(program) {
  const bytes = readFileSync(program);
  if (bytes.toString('latin1', 0, 4) !== '\x7fELF') return undefined;
  return ARCHITECTURES.get(bytes[5] === 2 ? bytes.readUInt16BE(18) : bytes.readUInt16LE(18));
}

/** `architecture` is absent if `node` is no program for Linux, and `emulator` if this machine can run it. */
export function targetOf(node) {
  const architecture = architectureOf(node);
  const isForeign = architecture && architecture !== architectureOf(process.execPath);
  return { node, architecture, emulator: isForeign ? `qemu-${architecture.kernel}` : undefined };
}

/** Adds the `root` of that system, and `command`, which gives what `spawnSync` takes to run a program there. */
export function withSystem(target, scratch) {
  const { architecture, emulator } = target;
  const root = emulator ? fetchDebian(architecture.debian, scratch) : '/';
  const command = (program, args, { env = {}, ...options } = {}) => {
    if (!emulator) return [program, args, { env, ...options }];
    // The emulator itself must not obey them.
    const variables = Object.entries(env).flatMap((pair) => ['-E', pair.join('=')]);
    return [
      emulator,
      ['-L', root, ...variables, program, ...args],
      { env: { PATH: process.env.PATH }, ...options },
    ];
  };
  return { ...target, root, command };
}
