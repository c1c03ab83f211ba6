// The node's container runtime, by its own command-line tool.
import { existsSync } from 'node:fs';

const CONTAINERD = '/run/containerd/containerd.sock';
const CRIO = '/run/crio/crio.sock';
const LABEL = 'kubeadm-patcher/rehearsal';

/** A container with no network, which can write to nothing of the host's. */
export interface Container {
  image: string;
  command: string[];
  env: [name: string, value: string][];
  workingDir: string | undefined;
  /** Parents first. */
  mounts: Mount[];
}

/** A path of the host, read-only; or something empty that ends with the container. */
export type Mount = { target: string } & ({ source: string } | { empty: 'directory' | 'file' });

/** One run of a container, with what has been made for it. */
export interface Launch extends Omit<Container, 'env' | 'mounts'> {
  id: string;
  /** One without a source is a tmpfs. */
  mounts: { target: string; source?: string; isWritable?: boolean }[];
  envFile: string;
  pidNamespace: string;
  memory: number;
  /** Private to this run. */
  directory: string;
}

/** Each command is the tool's arguments. */
export interface Runtime {
  tool: string;
  run(launch: Launch): string[];
  /** Prints the name of each image. */
  listImages: string[];
  /** Prints the id of each container that `run` has made. */
  listContainers: string[];
  remove(id: string): string[][];
  /** The tool's own complaint, if it has failed and not the program. */
  failureIn(lines: readonly string[], status: number | null): string | undefined;
}

/** The one at the kubelet's `endpoint`; or why there is none to use. */
export function runtimeAt(endpoint: string | undefined): Runtime | string {
  const socket = endpoint?.replace(/^unix:\/\//, '') ?? [CONTAINERD, CRIO].find(existsSync) ?? CONTAINERD;
  if (/cri-?docker|dockershim/.test(socket)) return 'the runtime is neither containerd nor CRI-O';
  if (!existsSync(socket)) return `no runtime is at ${socket}`;
  return socket.includes('crio') ? crio() : containerd(socket);
}

/** Both tools read a mount as one line of CSV. */
function mountOption(fields: readonly string[]): string {
  const quoted = fields.map((field) => (/[,"\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field));
  return `--mount=${quoted.join(',')}`;
}

function containerd(socket: string): Runtime {
  // The kubelet's images are in this namespace. It lists only the containers that it has made itself.
  const ctr = (...args: string[]): string[] => [`--address=${socket}`, '--namespace=k8s.io', ...args];
  return {
    tool: 'ctr',
    run: ({ id, image, command, workingDir, mounts, envFile, pidNamespace, memory, directory }) =>
      ctr(
        ...['run', '--rm', `--label=${LABEL}=true`, `--memory-limit=${memory}`],
        ...[`--with-ns=pid:${pidNamespace}`, `--env-file=${envFile}`, `--fifo-dir=${directory}`],
        ...(workingDir ? [`--cwd=${workingDir}`] : []),
        ...mounts.map(({ target, source, isWritable }) =>
          mountOption(
            source === undefined
              ? ['type=tmpfs', 'src=tmpfs', `dst=${target}`]
              : ['type=bind', `src=${source}`, `dst=${target}`, `options=rbind:${isWritable ? 'rw' : 'ro'}`],
          ),
        ),
        ...[image, id, ...command],
      ),
    listImages: ctr('images', 'list', '--quiet'),
    listContainers: ctr('containers', 'list', '--quiet', `labels."${LABEL}"==true`),
    remove: (id) => [ctr('tasks', 'delete', '--force', id), ctr('containers', 'delete', id)],
    failureIn: (lines) => lines.find((line) => line.startsWith('ctr: ')),
  };
}

/** CRI-O has no tool that starts a container outside a pod, but podman shares its images. */
function crio(): Runtime {
  return {
    tool: 'podman',
    run: ({ id, image, command, workingDir, mounts, envFile, pidNamespace, memory }) => [
      ...['run', '--rm', '--pull=never', `--name=${id}`, `--label=${LABEL}=true`, `--memory=${memory}`],
      ...['--network=none', '--http-proxy=false', `--pid=ns:${pidNamespace}`, `--env-file=${envFile}`],
      // The host's files would otherwise have to be relabelled.
      ...['--security-opt=label=disable', '--log-driver=none', `--entrypoint=${JSON.stringify(command)}`],
      ...(workingDir ? [`--workdir=${workingDir}`] : []),
      ...mounts.map(({ target, source, isWritable }) =>
        mountOption(
          source === undefined
            ? ['type=tmpfs', `dst=${target}`]
            : ['type=bind', `src=${source}`, `dst=${target}`, `ro=${String(!isWritable)}`],
        ),
      ),
      image,
    ],
    listImages: ['images', '--format={{.Repository}}:{{.Tag}}'],
    listContainers: ['ps', '--all', `--filter=label=${LABEL}=true`, '--format={{.Names}}'],
    remove: (id) => [['rm', '--force', id]],
    failureIn: (lines, status) =>
      status !== null && status >= 125 && status <= 127 ? `podman: ${lines.at(-1) ?? ''}` : undefined,
  };
}
