// What `patch` has seen but cannot fix. Any of it may be harmless, so none fails a run.
import { locate } from '../../formats/source';
import type { Source } from '../../formats/source';
import type { InputContext } from '../../model/input/snapshot';
import { DEFAULT_FLEX_VOLUME_DIR } from '../../model/paths';
import type { Snapshot } from '../../model/snapshot';
import { chooseDirectory } from '../../rules/flex-volume-dir/choice';
import type { ReportedFinding } from '../report';
import { reported } from '../reporting';

const REPLACING_LIST = /extraArgs|extraVolumes|\bcommand["']?:/i;

/** `after` is the text as it has been fixed. */
export function minorFindingsOn(
  source: Source,
  after: string,
  { isFragment, relevance }: InputContext,
): ReportedFinding[] {
  const finding = (offset: number, message: string, remedy: string): ReportedFinding[] => [
    reported({ rule: 'input', severity: 'warning', message, remedy, location: locate(source, offset) }),
  ];
  const list = isFragment ? source.text.search(REPLACING_LIST) : -1;
  if (list >= 0) {
    const remedy = 'Check the whole with `kustomize build | kubeadm-patcher patch --check`.';
    return finding(
      list,
      "this kustomize patch may replace its base's flags, and cannot be judged alone",
      remedy,
    );
  }
  const line = relevance.staleLineIn(after);
  if (line === undefined) return [];
  const offset = Math.max(0, source.text.indexOf(line) + line.indexOf(DEFAULT_FLEX_VOLUME_DIR));
  return finding(
    offset,
    'the default FlexVolume directory is still named here',
    "If the host's is meant, change it by hand.",
  );
}

/** The FlexVolume directory that a file settles on, if it configures a node or follows one. */
export function directoryIn(snapshot: Snapshot, isFollowing: boolean): string | undefined {
  return snapshot.configs.length > 0 || (isFollowing && snapshot.workloads.length > 0)
    ? chooseDirectory(snapshot).directory
    : undefined;
}

/** Each file is fixed on its own, though several may describe one cluster. */
export function disagreementAmong(
  files: readonly { name: string; directory?: string | undefined }[],
): ReportedFinding[] {
  const [first, ...others] = files.filter(({ directory }) => directory !== undefined);
  const other = others.find(({ directory }) => directory !== first?.directory);
  if (!first || !other) return [];
  return [
    reported({
      rule: 'flex-volume-dir',
      severity: 'warning',
      message: `${first.name} uses ${first.directory ?? ''}, but ${other.name} uses ${other.directory ?? ''}`,
      remedy: 'If they are for one cluster, name its directory with `--flex-volume-dir`.',
    }),
  ];
}
