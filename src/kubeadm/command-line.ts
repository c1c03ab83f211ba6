// kubeadm's arguments, taken apart as its own parser does.
import { flagName } from '../formats/command-line';

/** Every other flag takes the next word as its value. */
const SWITCHES = new Set([
  ...['add-dir-header', 'alsologtostderr', 'logtostderr', 'one-output', 'skip-headers', 'skip-log-headers'],
  ...[
    'allow-experimental-upgrades',
    'allow-release-candidate-upgrades',
    'certificate-renewal',
    'etcd-upgrade',
  ],
  ...['control-plane', 'experimental-control-plane', 'discovery-token-unsafe-skip-ca-verification'],
  ...['upload-certs', 'experimental-upload-certs', 'skip-certificate-key-print', 'skip-token-print'],
  ...['cleanup-tmp-dir', 'dry-run', 'force', 'help', 'print-config', 'print-manifest', 'yes'],
]);
const SHORT_SWITCHES = new Map(Object.entries({ f: 'force', h: 'help', y: 'yes' }));

export interface KubeadmArguments {
  /** The subcommands, and then their operands. */
  words: string[];
  /** The last use of each. */
  flags: Map<string, string>;
}

export function parseArguments(args: readonly string[]): KubeadmArguments {
  const [words, flags] = [new Array<string>(), new Map<string, string>()];
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined && arg !== '--'; arg = rest.shift()) {
    const [, dashes, spelt = '', value] = /^(--?)([^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (dashes === undefined) words.push(arg);
    else if (dashes === '--') {
      const name = flagName(spelt);
      flags.set(name, value ?? (SWITCHES.has(name) ? 'true' : (rest.shift() ?? '')));
    } else {
      // Switches may be run together, up to a flag that takes a value, as in -yv5.
      const [, switches = '', valued = ''] = /^([fhy]*)(.*)$/s.exec(spelt) ?? [];
      for (const letter of switches)
        flags.set(SHORT_SWITCHES.get(letter) ?? letter, (valued ? undefined : value) ?? 'true');
      if (valued.length === 1 && value === undefined) rest.shift();
    }
  }
  return { words, flags };
}
