// What a kubeadm command line is about to do.
import { posix } from 'node:path';
import { unlessFailed } from '../errors';
import { flagValues, usesOf } from '../formats/command-line';
import type { Field, Source } from '../formats/document';
import { child, itemsOf, rootOf, textOf } from '../formats/field';
import { parseDocuments } from '../formats/source';
import { booleanIn } from './accepted/judge';
import { parseArguments } from './command-line';
import { CONTROL_PLANE, ETCD } from './components';
import type { ControlPlaneName } from './components';

const KINDS = {
  init: 'InitConfiguration',
  join: 'JoinConfiguration',
  upgrade: 'UpgradeConfiguration',
  reset: 'ResetConfiguration',
};
const VERBS = ['init', 'join', 'upgrade', 'reset'] as const;
const STEPS = ['apply', 'node'] as const;
// These write none of the files that we look after.
const HARMLESS =
  /^(|(alpha|certs|completion|config|help|kubeconfig|token|version)( .*)?|upgrade( (diff|plan)( .*)?)?)$/s;
// Those that had finished when init began to wait for the control plane.
const FINISHED_PHASES = ['preflight', 'certs', 'kubeconfig', 'etcd', 'control-plane', 'kubelet-start'];
const CREATING_PHASES: Record<ControlPlaneName, string[]> = {
  'kube-apiserver': ['control-plane/apiserver', 'control-plane-prepare/control-plane'],
  'kube-controller-manager': ['control-plane/controller-manager', 'control-plane-prepare/control-plane'],
  'kube-scheduler': ['control-plane/scheduler', 'control-plane-prepare/control-plane'],
  etcd: ['etcd/local', 'control-plane-join/etcd', 'etcd-join'],
};
const CLUSTER_FLAG = /^(cert-dir|service-(cidr|dns-domain)|.*-extra-args)$/;

/** With a version or a platform in its name, as downloads have. */
export const KUBEADM_NAME = /^kubeadm([-_.]?v?\d.*|[-_.](linux|amd64|arm64).*)?$/;

export interface KubeadmCommand {
  /** The word that names kubeadm, behind any launcher such as sudo. Nothing if no word does. */
  program: string | undefined;
  /** Nothing if it leaves the node's files alone, as a dry run, `--help` and `upgrade plan` do; or if it is not known. */
  verb: (typeof VERBS)[number] | undefined;
  isDryRun: boolean;
  /** It is none of the commands that we know. */
  isUnknown: boolean;
  /** The one phase that it runs, such as `addon coredns`. Someone else runs the rest. */
  phase: string | undefined;
  /** Of an upgrade. */
  step: (typeof STEPS)[number] | undefined;
  /** The version that `upgrade apply` is told to install. */
  targetVersion: string | undefined;
  /** An upgrade fetches the images that the node lacks in its preflight phase, if its pull policy lets it. */
  pullsImages: boolean;
  /** The pods whose manifests it may write. */
  pods: ControlPlaneName[];
  /** It has a flag that takes the place of a ClusterConfiguration's field. */
  hasClusterFlags: boolean;
  /** Its `--config`, and that file if it could be read. */
  configPath: string | undefined;
  config: Source | undefined;
  /** The directories that `--patches` and its own part of the config name. */
  patches: string | undefined;
  configuredPatches: string | undefined;
  kubeconfig: string | undefined;
  rootfs: string | undefined;
}

/** `open` reads the file that `--config` names. */
export function parseKubeadmCommand(
  command: readonly string[],
  open: (path: string) => Source | undefined,
): KubeadmCommand {
  const position = positionOfKubeadm(command);
  const { words, flags } = parseArguments(command.slice(Math.max(0, position) + 1));
  const step = STEPS.find((each) => words[0] === 'upgrade' && words[1] === each);
  const verb = VERBS.find((each) => each === words[0] && (each !== 'upgrade' || step));
  const [first, ...phase] = words.slice(step ? 2 : 1);
  const configPath = flags.get('config') || undefined;
  const config = verb && configPath !== undefined ? open(configPath) : undefined;
  const document = verb && documentIn(config, KINDS[verb]);
  // Each step of an upgrade reads only its own part, and a flag outranks that.
  const own = document && child(document, ...(step ? [step] : []));
  const option = (flag: string, field: string): unknown =>
    booleanIn(flags.get(flag) ?? '') ?? (own && child(own, field).value);
  const isHelp = booleanIn(flags.get('help') ?? '') === true;
  const isDryRun = option('dry-run', 'dryRun') === true;
  const skipped = skippedPhases(command, flags.has('skip-phases') ? undefined : config);
  const skipsPreflight = (
    flags.has('skip-phases') || !own ? skipped : itemsOf(own, 'skipPhases').map((each) => textOf(each))
  ).includes('preflight');
  const upgraded = CONTROL_PLANE.filter(
    (name) => name !== ETCD || option('etcd-upgrade', 'etcdUpgrade') !== false,
  );
  return {
    program: command[position],
    verb: isHelp || isDryRun ? undefined : verb,
    isDryRun,
    isUnknown: !verb && !isHelp && !HARMLESS.test(words.join(' ')),
    phase: first === 'phase' ? phase.slice(0, phase[0] === 'addon' ? 2 : 1).join(' ') : undefined,
    step,
    targetVersion: (first === 'phase' ? undefined : first) ?? (own && textOf(own, 'kubernetesVersion')),
    pullsImages: first !== 'phase' && !skipsPreflight && (!own || textOf(own, 'imagePullPolicy') !== 'Never'),
    pods: step ? upgraded : podsCreatedBy(first === 'phase' ? phase : undefined, skipped),
    hasClusterFlags: [...flags.keys()].some((name) => CLUSTER_FLAG.test(name)),
    configPath,
    config,
    patches: flags.get('patches') || flags.get('experimental-patches') || undefined,
    configuredPatches: (own && textOf(own, 'patches', 'directory')) || undefined,
    kubeconfig: flags.get('kubeconfig') || undefined,
    rootfs: flags.get('rootfs') || undefined,
  };
}

function positionOfKubeadm(command: readonly string[]): number {
  return command.findIndex((word) => !word.includes('=') && KUBEADM_NAME.test(posix.basename(word)));
}

/** By an init or a join, or by one of their phases. */
function podsCreatedBy(phase: readonly string[] | undefined, skipped: readonly string[]): ControlPlaneName[] {
  const covers = (given: string, path: string): boolean => `${path}/`.startsWith(`${given}/`);
  const asked = phase
    ?.slice(0, 2)
    .filter((word) => word !== 'all')
    .join('/');
  return CONTROL_PLANE.filter((name) => {
    const paths = CREATING_PHASES[name];
    return asked === undefined
      ? !paths.some((path) => skipped.some((each) => covers(each, path)))
      : paths.some((path) => covers(asked, path));
  });
}

export function documentIn(config: Source | undefined, kind: string): Field | undefined {
  const documents = config && unlessFailed(() => parseDocuments(config));
  return documents?.map(rootOf).findLast((root) => textOf(root, 'kind') === kind);
}

/** The same command line, with this one value for a flag. It goes first: at the end, it could pass for a missing value. */
export function withFlagValue(command: readonly string[], name: string, value: string): string[] {
  const words = command.map((word) => ({ value: word }));
  const old = usesOf(words, name).flatMap(({ first, last }) => [first, last]);
  const rest = words.filter((word) => !old.includes(word)).map((word) => word.value);
  const position = positionOfKubeadm(rest);
  const first = rest.findIndex((word, index) => index > position && word.startsWith('-'));
  return rest.toSpliced(first < 0 ? rest.length : first, 0, `--${name}=${value}`);
}

/** Those that the operator has left out, in either place. */
export function skippedPhases(original: readonly string[], config: Source | undefined): string[] {
  const flagged = flagValues(original, 'skip-phases').flatMap((list) => list.split(','));
  const configured = (unlessFailed(() => config && parseDocuments(config).map(rootOf)) ?? [])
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
  return withFlagValue(original, 'skip-phases', [...skipped].join(','));
}
