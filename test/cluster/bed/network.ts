// A switch for the sandboxes of one cluster. It is a sandbox too, so it ends as they do.
import { Host } from './host';
import { onMachine } from './job';
import { sandboxParts } from './sandbox';

/** Gives a function that plugs in the sandbox with that process 1. */
export async function openNetwork(version: string): Promise<(pid: number) => Promise<void>> {
  const [namespaces, environment] = await sandboxParts({ version });
  const host = new Host(namespaces, environment);
  await host.must('ip link delete eth0; ip link add name switch type bridge; ip link set switch up');
  return async (pid) => {
    const port = `port${pid}`;
    const move = ['ip', 'link', 'set', 'cable', 'netns', String(namespaces.pid), 'name', port];
    await onMachine(['nsenter', '--net', `--target=${pid}`, ...move]);
    await host.must(`ip link set ${port} master switch up`);
  };
}
