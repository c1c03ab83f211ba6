import { posix } from 'node:path';
import { refuse } from '../../finding';
import type { RuleFinding, Fix } from '../../finding';
import { filesIn, holdsPlugin, networkIn } from '../../settings/cni/loader';
import type { CniLoader } from '../../settings/cni/loader';
import { has, probe } from '../../host/view';
import { whereIs } from '../../formats/located';
import type { Snapshot } from '../../node/snapshot';
import {
  BIN_CANDIDATES,
  binDirFor,
  fill,
  whyUnusableBinDir,
  whyUnusableConfDir,
  restartLoader,
  wouldStopLoading,
} from './directories';

const DISTRIBUTION_DIRS = ['/usr/libexec/cni', '/usr/lib/cni'];

export function binDirFinding(snapshot: Snapshot, loader: CniLoader): RuleFinding | undefined {
  const { host, desired } = snapshot;
  const current = loader.binDirs.map(({ value }) => value);
  // CRI-O creates every directory in its list, and exits if it cannot.
  const fatal =
    loader.name === 'CRI-O' ? loader.binDirs.filter(({ value }) => whyUnusableConfDir(host, value)) : [];
  const kept = current.filter((directory) => !fatal.some(({ value }) => value === directory));
  const location = whereIs(fatal[0] ?? loader.binDirs[0]);
  const severity = loader.unit === undefined && snapshot.node ? 'at-risk' : 'error';
  // CRI-O's list is a search path, to which a new directory is added. For the others it replaces the first.
  const leadingWith = (directory: string): string[] => {
    const others = loader.name === 'CRI-O' || current.includes(directory) ? kept : kept.slice(1);
    return [directory, ...others.filter((each) => each !== directory)];
  };

  const isUnusable = kept.every((directory) => whyUnusableBinDir(host, directory));
  const cause =
    fatal[0] || isUnusable
      ? whyUnusableBinDir(host, (fatal[0] ?? loader.binDirs[0])?.value ?? '')
      : undefined;
  const broken = {
    severity,
    message: `${loader.name} cannot use its CNI binary directory`,
    detail: `${cause ?? ''}.`,
    location,
  } as const;
  if (desired.cniBinDir !== undefined) {
    if (current[0] === desired.cniBinDir && fatal.length === 0) return undefined;
    const undesired = {
      severity: 'warning',
      message: `${loader.name} does not run CNI plugins from ${desired.cniBinDir}`,
      location,
    } as const;
    return {
      ...(cause ? broken : undesired),
      isRequested: true,
      remedy: change(snapshot, loader, leadingWith(desired.cniBinDir)),
    };
  }

  const overlooked = overlookedDirectory(snapshot, loader, kept);
  if (overlooked !== undefined) {
    const directories = loader.name === 'CRI-O' || current.length > 1 ? [...kept, overlooked] : [overlooked];
    const message = `${loader.name} does not look for CNI plugins in ${overlooked}, where they are installed`;
    return {
      ...(cause ? broken : { severity, message, location }),
      remedy: change(snapshot, loader, directories),
    };
  }
  if (cause === undefined) return undefined;
  if (!isUnusable) return { ...broken, remedy: change(snapshot, loader, kept) };
  const choice = binDirFor(snapshot);
  const remedy = `None of ${BIN_CANDIDATES.join(', ')} is writable, persistent and executable. Name a directory with \`--cni-bin-dir\`.`;
  return { ...broken, remedy: choice === undefined ? remedy : change(snapshot, loader, leadingWith(choice)) };
}

/** A usual directory that holds the plugins which the network needs and the loader does not find. */
function overlookedDirectory(
  { host, node }: Snapshot,
  loader: CniLoader,
  searched: readonly string[],
): string | undefined {
  if (!node) return undefined;
  const usable = searched.filter((directory) => !whyUnusableBinDir(host, directory));
  const others = BIN_CANDIDATES.filter(
    (each) => !searched.includes(each) && !whyUnusableBinDir(host, each) && probe(host, each).isWritable,
  );
  const network = networkIn(host, loader.confDir.value);
  if (!network) {
    const findsNone =
      loader.name === 'CRI-O' && usable.every((directory) => filesIn(host, directory).length === 0);
    return findsNone ? others.find((directory) => filesIn(host, directory).length > 0) : undefined;
  }
  const missing = network.plugins.filter(
    (plugin) => !usable.some((directory) => holdsPlugin(host, directory, plugin)),
  );
  // CRI-O searches a list, so a distribution's read-only directory can join it for a single plugin.
  if (loader.name === 'CRI-O')
    return [...others, ...DISTRIBUTION_DIRS].find((directory) =>
      missing.some((plugin) => holdsPlugin(host, directory, plugin)),
    );
  return missing.length > 0
    ? others.find((directory) => missing.every((plugin) => holdsPlugin(host, directory, plugin)))
    : undefined;
}

function change(snapshot: Snapshot, loader: CniLoader, directories: string[]): Fix {
  const { host, node } = snapshot;
  const current = loader.binDirs.map(({ value }) => value);
  const [first = ''] = directories;
  const isMove = first !== current[0] && !current.includes(first);
  const does = `sets it to ${directories.join(', ')}`;

  const network = node && isMove ? networkIn(host, loader.confDir.value) : undefined;
  // A file of the same name is never overwritten, and would hide the plugin.
  const hidden = network?.plugins.find(
    (plugin) =>
      current.some((each) => holdsPlugin(host, each, plugin)) &&
      has(host, posix.join(first, plugin)) &&
      !holdsPlugin(host, first, plugin),
  );
  if (network && hidden !== undefined) {
    return {
      does,
      actions: refuse(
        wouldStopLoading(network.file, `${posix.join(first, hidden)} is not an executable file`, first),
      ),
    };
  }
  return {
    does,
    actions: [
      ...(isMove ? fill(snapshot, current, first) : []),
      ...loader.setBinDirs(directories),
      ...restartLoader(loader),
    ],
  };
}
