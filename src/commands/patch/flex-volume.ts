// Where a repository's text depends on the default FlexVolume directory, beyond the documents that can be fixed.
import type { Severity } from '../../finding';
import type { Host } from '../../host/host';
import { probe } from '../../host/view';
import { DEFAULT_FLEX_VOLUME_DIR } from '../../kubeadm/flex-volume';
import type { Desired } from '../../node/desired';
import type { Snapshot } from '../../node/snapshot';
import { chooseDirectory } from '../../rules/flex-volume-dir/choice';

// Not as the end of a longer path, such as a container's /host/usr.
const WHOLE_DEFAULT = new RegExp(String.raw`(?<![\w/])${DEFAULT_FLEX_VOLUME_DIR}(?![\w.-])`);

/** The first line that names the abandoned directory, unless a container is meant to see it there. */
export function staleDefault(text: string, host: Host, { flexVolumeDir }: Desired): TextFinding[] {
  const isAbandoned =
    (flexVolumeDir ?? DEFAULT_FLEX_VOLUME_DIR) !== DEFAULT_FLEX_VOLUME_DIR ||
    probe(host, DEFAULT_FLEX_VOLUME_DIR).state === 'blocked';
  if (!isAbandoned || !text.includes(DEFAULT_FLEX_VOLUME_DIR)) return [];
  const lines = text
    .split('\n')
    .filter((line) => WHOLE_DEFAULT.test(line) && !line.trimStart().startsWith('#'));
  const line =
    lines.find((each) => /\bpath["']?:/.test(each)) ??
    (lines.some((each) => each.includes('mountPath')) ? undefined : lines[0]);
  if (line === undefined) return [];
  return [
    {
      message: 'the default FlexVolume directory is still named here',
      remedy: "If the host's is meant, change it by hand.",
      line,
      column: line.indexOf(DEFAULT_FLEX_VOLUME_DIR),
    },
  ];
}

// As a command, and not in a comment, a message or a task's name.
const INIT =
  /^(?![ \t-]*(?:#|\/\/|(?:name|msg|description|echo|printf)\b))(.*?(?:^|[\s/=;&|("']))kubeadm[ \t]+init\b(?![ \t]+phase)((?:.*\\\r?\n)*.*)/gim;

/** Without a config or patches, kubeadm uses the default directory. */
export function bareInits(text: string, host: Host): TextFinding[] {
  if (!text.includes('kubeadm init') || probe(host, DEFAULT_FLEX_VOLUME_DIR).state !== 'blocked') return [];
  return [...text.matchAll(INIT)].flatMap(([command, before = '', args = '']): TextFinding[] => {
    if (
      /--(config|(experimental-)?patches|dry-run|help)\b/.test(args) ||
      !/^\s*(-|\\|\$|\{|$|["');&|>])/.test(args) ||
      /\b(echo|printf)\b|`/.test(before)
    )
      return [];
    // A variable that stands for whole arguments may well name a config.
    const isOpen = /\s["']?(\$|\{\{)/.test(args.replace(/--[\w-]+[= ]+["']?(\$\S+|\{\{.*?\}\})/g, ''));
    return [
      {
        severity: isOpen ? 'warning' : 'at-risk',
        message: `this \`kubeadm init\` will time out${isOpen ? ', unless a variable gives it a config' : ''}: it cannot create ${DEFAULT_FLEX_VOLUME_DIR}`,
        remedy:
          'Install the hook with `kubeadm-patcher hook install`, or run it as `kubeadm-patcher post-init -- kubeadm init`.',
        line: command.replace(/\r?\n[^]*/, ''),
        column: before.length,
      },
    ];
  });
}

/** About a line, which is given by its text since a fix may have moved it. */
export interface TextFinding {
  /** A warning by default. */
  severity?: Severity;
  message: string;
  remedy: string;
  line: string;
  column: number;
}

/** The directory that a file settles on. The files of one cluster should share it. */
export function directoryIn(snapshot: Snapshot, hasFixed: boolean): string | undefined {
  const isDecided = snapshot.configs.length > 0 || (hasFixed && snapshot.workloads.length > 0);
  return isDecided ? chooseDirectory(snapshot).directory : undefined;
}

export function noteOnProfile(os: string, host: Host): string[] {
  const { reason, resolved } = probe(host, DEFAULT_FLEX_VOLUME_DIR);
  const why = resolved === DEFAULT_FLEX_VOLUME_DIR ? 'is writable' : `is a link to ${resolved}`;
  return reason === undefined ? [`${os} needs no FlexVolume change: the default directory ${why}.`] : [];
}
