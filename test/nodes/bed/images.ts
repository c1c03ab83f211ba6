// Container images. Nothing is pulled: each is assembled here, around one real program.
import { copyFileSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { onMachine } from '../../cluster/bed/job';
import { ETCD_TAG, REPOSITORY } from '../../cluster/bed/kubeadm-config';
import { kubernetes } from '../../cluster/bed/tools';

export const BUSYBOX_IMAGE = `${REPOSITORY}/busybox:1`;

const LIBRARIES = {
  'lib64/ld-linux-x86-64.so.2': 'usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2',
  'lib/x86_64-linux-gnu/libc.so.6': 'usr/lib/x86_64-linux-gnu/libc.so.6',
};

interface Image {
  names: string[];
  program: string;
  aliases?: string[];
  command?: string[];
}

/** Writes an archive in the format of `docker save`. */
async function writeImage(archive: string, debian: string, { names, program, aliases = [], command }: Image) {
  const work = `${archive}.parts`;
  const root = join(work, 'root');
  for (const name of ['bin', 'etc', 'tmp']) mkdirSync(join(root, name), { recursive: true });
  for (const [to, from] of Object.entries(LIBRARIES)) {
    mkdirSync(dirname(join(root, to)), { recursive: true });
    copyFileSync(join(debian, from), join(root, to));
  }
  copyFileSync(program, join(root, 'bin', basename(program)));
  for (const alias of aliases) symlinkSync(basename(program), join(root, 'bin', alias));
  await onMachine(['tar', '-C', 'root', '-cf', 'layer.tar', '.'], work);
  const digest = (await onMachine(['sha256sum', 'layer.tar'], work)).slice(0, 64);

  const config = {
    architecture: 'amd64',
    os: 'linux',
    // An emulated processor is dearer than memory.
    config: { Env: ['PATH=/bin', 'GOGC=400'], Cmd: command },
    rootfs: { type: 'layers', diff_ids: [`sha256:${digest}`] },
  };
  const RepoTags = names.map((name) => `${REPOSITORY}/${name}`);
  writeFileSync(join(work, 'config.json'), JSON.stringify(config));
  writeFileSync(
    join(work, 'manifest.json'),
    JSON.stringify([{ Config: 'config.json', RepoTags, Layers: ['layer.tar'] }]),
  );
  await onMachine(['tar', '-cf', archive, 'manifest.json', 'config.json', 'layer.tar'], work);
  rmSync(work, { recursive: true });
}

/** Writes every image that the control planes of these releases need. `debian` supplies etcd and busybox. */
export async function writeImages(directory: string, debian: string, versions: string[]): Promise<void> {
  const images: Image[] = [
    {
      names: ['pause:3.10', 'pause:3.10.1', 'busybox:1'],
      program: join(debian, 'usr/bin/busybox'),
      aliases: ['cat', 'sh', 'sleep'],
      command: ['sleep', '2147483647'],
    },
    { names: [`etcd:${ETCD_TAG}`], program: join(debian, 'usr/bin/etcd') },
  ];
  for (const version of versions) {
    for (const name of ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'])
      images.push({ names: [`${name}:v${version}`], program: join(await kubernetes(version), name) });
  }
  for (const [index, image] of images.entries())
    await writeImage(join(directory, `${index}.tar`), debian, image);
}
