import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { SYSTEM_PATH } from './paths';

type Requirement = [met: boolean, description: string];

function installed(program: string, path = SYSTEM_PATH): boolean {
  if (isAbsolute(program)) return existsSync(program);
  return path.split(':').some((directory) => existsSync(join(directory, program)));
}

const debian = (program: string, name: string): Requirement => [
  installed(program),
  `${program} (apt-get install ${name})`,
];

function demand(requirements: Requirement[]): void {
  const unmet = requirements.filter(([met]) => !met).map(([, description]) => `\n  - ${description}`);
  if (unmet.length > 0) throw new Error(`The test bed needs (see docs/testing.md):${unmet.join('')}`);
}

const forNamespaces = (): Requirement[] => [
  [process.platform === 'linux' && process.arch === 'x64', 'Linux on x86-64'],
  [process.getuid?.() === 0, 'root, to create namespaces'],
  debian('unshare', 'util-linux'),
  debian('ip', 'iproute2'),
  debian('pgrep', 'procps'),
  debian('mkfs.ext4', 'e2fsprogs'),
];

export function requireNamespaces(): void {
  demand(forNamespaces());
}

export function requireGuests(): void {
  demand([
    ...forNamespaces(),
    debian('qemu-system-x86_64', 'qemu-system-x86'),
    debian('qemu-img', 'qemu-utils'),
    debian('mmdebstrap', 'mmdebstrap'),
    debian('ssh', 'openssh-client'),
  ]);
}

export function requireMicromamba(): void {
  demand([
    [installed('micromamba', process.env.PATH), 'micromamba on the PATH, to install from conda-forge'],
  ]);
}

export function requireMmdebstrap(): void {
  demand([debian('mmdebstrap', 'mmdebstrap')]);
}
