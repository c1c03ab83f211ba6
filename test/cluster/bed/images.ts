import { copyFileSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { cached } from './cache';
import { onMachine } from './job';
import { containerRuntime, ETCD_VERSION, kubernetes, tool } from './tools';

/** Nothing is pulled: each image is assembled here, around one real program. */
export const REPOSITORY = 'bed.test';
export const BUSYBOX_IMAGE = `${REPOSITORY}/busybox:1`;

const LOADER = '/lib64/ld-linux-x86-64.so.2';

interface Contents {
  program: string;
  aliases?: string[];
  command?: string[];
}

async function writeLayer(directory: string, { program, aliases = [] }: Contents): Promise<string> {
  const root = join(directory, 'root');
  for (const name of ['bin', 'etc', 'lib64', 'tmp']) mkdirSync(join(root, name), { recursive: true });
  // conda-forge's Go programs ask for the loader even when they use no library.
  copyFileSync(LOADER, join(root, LOADER));
  copyFileSync(program, join(root, 'bin', basename(program)));
  for (const alias of aliases) symlinkSync(basename(program), join(root, 'bin', alias));
  await onMachine(['tar', '-C', 'root', '-cf', 'layer.tar', '.'], directory);
  rmSync(root, { recursive: true });
  return `sha256:${(await onMachine(['sha256sum', 'layer.tar'], directory)).slice(0, 64)}`;
}

/** Returns the path of an archive in the format of `docker save`. */
async function image(name: string, tag: string, contents: Contents): Promise<string> {
  const directory = await cached(`images/${name}-${tag}`, async (directory) => {
    const digest = await writeLayer(directory, contents);
    const config = {
      architecture: 'amd64',
      os: 'linux',
      config: { Env: ['PATH=/bin'], Cmd: contents.command },
      rootfs: { type: 'layers', diff_ids: [digest] },
    };
    const manifest = {
      Config: 'config.json',
      RepoTags: [`${REPOSITORY}/${name}:${tag}`],
      Layers: ['layer.tar'],
    };
    writeFileSync(join(directory, 'config.json'), JSON.stringify(config));
    writeFileSync(join(directory, 'manifest.json'), JSON.stringify([manifest]));
    const members = ['manifest.json', 'config.json', 'layer.tar'];
    await onMachine(['tar', '--remove-files', '-cf', 'image.tar', ...members], directory);
  });
  return join(directory, 'image.tar');
}

export async function workerImages(): Promise<string[]> {
  const program = join(await containerRuntime(), 'bin/busybox');
  const aliases = (await onMachine([program, '--list']))
    .split('\n')
    .filter((name) => name && name !== 'busybox');
  const idle = { program, aliases, command: ['sleep', '2147483647'] };
  return Promise.all([image('pause', '3.10.1', idle), image('busybox', '1', idle)]);
}

export async function controlPlaneImages(version: string): Promise<string[]> {
  const programs = await kubernetes(version);
  return Promise.all([
    image('etcd', ETCD_VERSION, { program: await tool('etcd') }),
    ...['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'].map((name) =>
      image(name, `v${version}`, { program: join(programs, name) }),
    ),
  ]);
}
