// What a kubeadm command line is about to do.
import { posix } from 'node:path';
import { flagValues, usesOf } from '../../formats/command-line';
import { child, itemsOf, rootOf, textOf } from '../../formats/field';
import { parseDocuments } from '../../formats/source';
import type { Source } from '../../formats/source';

const VERBS = ['init', 'join', 'upgrade', 'reset'] as const;
// Those that had finished when init began to wait for the control plane.
const FINISHED_PHASES = ['preflight', 'certs', 'kubeconfig', 'etcd', 'control-plane', 'kubelet-start'];

export interface KubeadmCommand {
  /** Nothing if it leaves the node's files alone, as a dry run, `--help` and `upgrade plan` do. */
  verb: (typeof VERBS)[number] | undefined;
  /** It runs one phase, and someone else the rest. */
  isPhase: boolean;
  phase: string | undefined;
  /** Of an upgrade: `apply` or `node`. */
  step: string | undefined;
  config: string | undefined;
  patches: string | undefined;
}

export function parseKubeadmCommand(command: readonly string[]): KubeadmCommand {
  // There may be a launcher in front, such as sudo or env.
  const args = command.slice(
    Math.max(
      0,
      command.findIndex((word) => posix.basename(word) === 'kubeadm'),
    ) + 1,
  );
  const words = args.filter(
    (word, index) =>
      !word.startsWith('-') &&
      !/^(-v|--v|--rootfs|--config|--kubeconfig|--patches)$/.test(args[index - 1] ?? ''),
  );
  const isHarmless =
    args.some((word) => /^(--dry[-_]run(=(true|t|1))?|--help|-h)$/i.test(word)) ||
    (words[0] === 'upgrade' && words[1] !== 'apply' && words[1] !== 'node');
  return {
    verb: isHarmless ? undefined : VERBS.find((verb) => verb === words[0]),
    isPhase: words.slice(1, 3).includes('phase'),
    phase: words.includes('phase') ? words[words.indexOf('phase') + 1] : undefined,
    step: words[0] === 'upgrade' ? words[1] : undefined,
    config: flagValues(args, 'config').at(-1),
    patches: [...flagValues(args, 'experimental-patches'), ...flagValues(args, 'patches')].at(-1),
  };
}

/** The same command line, with this one value for a flag. */
export function withFlagValue(command: readonly string[], name: string, value: string): string[] {
  const words = command.map((word) => ({ value: word }));
  const old = usesOf(words, name).flatMap(({ first, last }) => [first, last]);
  return [...words.filter((word) => !old.includes(word)).map((word) => word.value), `--${name}=${value}`];
}

/** What a shell or a script will run cannot be told from outside. */
export function namesKubeadm(command: readonly string[]): boolean {
  return command.some((word) => /^kubeadm([-_]v?[\d.]+)?$/.test(posix.basename(word)));
}

export function isDryRunConfig(config: Source): boolean {
  return parseDocuments(config).some((document) =>
    [[], ['apply'], ['node']].some((path) => child(rootOf(document), ...path, 'dryRun').value === true),
  );
}

/** Those that the operator has left out, in either place. */
export function skippedPhases(original: readonly string[], config: Source | undefined): string[] {
  const flagged = flagValues(original, 'skip-phases').flatMap((list) => list.split(','));
  const configured = (config ? parseDocuments(config).map(rootOf) : [])
    .filter((root) => textOf(root, 'kind') === 'InitConfiguration')
    .flatMap((root) => itemsOf(root, 'skipPhases').flatMap((phase) => textOf(phase) ?? []));
  return [...flagged, ...configured].filter(Boolean);
}

/** The original `kubeadm init`, without the phases that it finished or was told to skip. */
export function resumedInit(
  original: readonly string[],
  config: Source | undefined,
  hasUploaded = false,
): string[] {
  const finished = hasUploaded ? [...FINISHED_PHASES, 'upload-config'] : FINISHED_PHASES;
  // --skip-phases replaces the config's list, so that has to be repeated.
  const skipped = new Set([...finished, ...skippedPhases(original, config)]);
  const isSkipFlag = (word = ''): boolean => /^--skip[-_]phases$/.test(word);
  const others = original.filter(
    (word, index) => !isSkipFlag(word.replace(/=.*/s, '')) && !isSkipFlag(original[index - 1]),
  );
  return [...others, `--skip-phases=${[...skipped].join(',')}`];
}
