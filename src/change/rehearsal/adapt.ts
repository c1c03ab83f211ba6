// The valid settings that would fail in a container with only loopback, or keep the program's answer from us.
import { flagName, flagValues } from '../../formats/command-line';
import { parseAddress } from '../../host/addresses';
import type { Container } from '../../host/containers/runtime';
import { API_SERVER, ETCD } from '../../kubeadm/components';
import type { ControlPlaneName } from '../../kubeadm/components';

type Invocation = Pick<Container, 'command' | 'env'>;

/** `address` is the one that the node advertises, and `own` are all that it has. */
export function adaptedToContainer(
  name: ControlPlaneName,
  { command, env }: Invocation,
  address: string,
  own: readonly string[],
): Invocation {
  // Each gets an address of its own, since the program may listen on one port at several.
  const onLoopback = (text: string): string => {
    const index = own.indexOf(parseAddress(text.replace(/^\[|\]$/g, ''))?.text ?? '');
    return index < 0 || text.startsWith('127.') ? text : `127.1.${index >> 8}.${index & 255}`;
  };
  const adapted = (flag: string, value: string): string => {
    if (flag === 'bind-address') return onLoopback(value);
    if (name !== ETCD) return value;
    if (/^listen-.*urls$/.test(flag)) return value.replace(/(?<=:\/\/)(\[.*?\]|[\d.]+)(?=:)/g, onLoopback);
    if (flag === 'log-level') return value.replace(/^(warn|error|panic|fatal)$/, 'info');
    return flag === 'log-outputs' && !/\b(default|stderr|stdout)\b/.test(value) ? 'stderr' : value;
  };

  const words = command.map((word, index) => {
    const [, flag, value] = /^(--?[\w-]+)=(.*)$/s.exec(word) ?? [];
    const nameOf = (spelt: string): string => flagName(spelt.replace(/^-+/, ''));
    if (flag !== undefined) return `${flag}=${adapted(nameOf(flag), value ?? '')}`;
    const previous = command[index - 1] ?? '';
    return /^--?[\w-]+$/.test(previous) ? adapted(nameOf(previous), word) : word;
  });
  // Without one, the API server looks for the default route.
  const advertised = flagValues(command, 'advertise-address').at(-1) ?? '';
  const needsAddress = name === API_SERVER && /^(|0\.0\.0\.0|::)$/.test(advertised);
  return {
    command: needsAddress ? [...words, `--advertise-address=${address}`] : words,
    env: env.map(([variable, value]) => [
      variable,
      adapted(flagName(/^ETCD_(.*)/.exec(variable)?.[1] ?? '').toLowerCase(), value),
    ]),
  };
}
