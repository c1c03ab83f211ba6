// What a running component has yet to read. `certificates` reports credentials, and `component-start` all other files.
import { uniq } from 'es-toolkit';
import type { RuleFinding } from '../finding';
import { runningComponents } from '../node/files/in-use';
import type { FileInUse } from '../node/files/in-use';
import type { Snapshot } from '../node/snapshot';
import { inWords } from '../words';

export function unreadFindings(snapshot: Snapshot, kind: 'credentials' | 'others'): RuleFinding[] {
  return runningComponents(snapshot).flatMap(({ name, files }): RuleFinding[] => {
    const unread = files.filter(
      (file) => file.unreadSince !== undefined && isCredential(file) === (kind === 'credentials'),
    );
    const paths = uniq(unread.map(({ source }) => source));
    const [first] = paths;
    if (first === undefined) return [];
    const isSure = unread.every((file) => file.isRewritten || file.contents());
    return [
      {
        severity: 'warning',
        message: `${name} has yet to read ${inWords(paths)}, which changed after it started`,
        detail: isSure ? undefined : 'It may be only the mode or the owner that changed.',
        location: { file: first },
        remedy: `\`kubeadm-patcher apply ${name} --restart\` restarts it.`,
      },
    ];
  });
}

function isCredential({ use, source }: FileInUse): boolean {
  return use?.holds === 'kubeconfig' || /\.(crt|pem|key)$/.test(source);
}
