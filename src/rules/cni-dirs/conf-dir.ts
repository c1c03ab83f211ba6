import { posix } from 'node:path';
import { refuse } from '../../finding';
import type { RuleFinding, Fix } from '../../finding';
import { networkIn } from '../../settings/cni/loader';
import type { CniLoader } from '../../settings/cni/loader';
import { bytesOf } from '../../host/view';
import { whereIs } from '../../formats/located';
import type { Snapshot } from '../../node/snapshot';
import { confDirFor, fill, whyUnusableConfDir, restartLoader, wouldStopLoading } from './directories';

export function confDirFinding(snapshot: Snapshot, loader: CniLoader): RuleFinding | undefined {
  const { cniConfDir: desired } = snapshot.desired;
  const cause = whyUnusableConfDir(snapshot.host, loader.confDir.value);
  if (cause === undefined && (desired ?? loader.confDir.value) === loader.confDir.value) return undefined;

  const to = desired ?? confDirFor(snapshot);
  const rest = {
    location: whereIs(loader.confDir),
    isRequested: desired !== undefined,
    remedy:
      to === undefined ? 'Name a writable directory with `--cni-conf-dir`.' : move(snapshot, loader, to),
  };
  return cause === undefined
    ? { severity: 'warning', message: `${loader.name} does not read CNI networks from ${to ?? ''}`, ...rest }
    : {
        severity: 'error',
        message: `${loader.name} cannot use its CNI configuration directory`,
        detail: `${cause}.`,
        ...rest,
      };
}

function move(snapshot: Snapshot, loader: CniLoader, to: string): Fix {
  const { host, node } = snapshot;
  const from = loader.confDir.value;
  const does = `sets it to ${to}`;
  const [present, rival] = node ? [networkIn(host, from), networkIn(host, to)] : [];
  // The first file by name is the network, and one that is already there is never overwritten.
  if (present && rival && rival.file <= present.file) {
    const [own, other] = [
      bytesOf(host, posix.join(from, present.file)),
      bytesOf(host, posix.join(to, rival.file)),
    ];
    if (!own || !other?.equals(own)) {
      return {
        does,
        actions: refuse(
          wouldStopLoading(present.file, `${posix.join(to, rival.file)} would take its place`, to),
        ),
      };
    }
  }
  return {
    does,
    actions: [...fill(snapshot, [from], to), ...loader.setConfDir(to), ...restartLoader(loader)],
  };
}
