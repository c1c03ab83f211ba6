// The files that have to be the same on every control plane, compared by their fingerprints in the record.
import { uniqBy } from 'es-toolkit';
import type { RuleFinding } from '../../finding';
import { fingerprintOf } from '../../fingerprint';
import { runningComponents } from '../../node/files/in-use';
import type { FileInUse } from '../../node/files/in-use';
import { peersOf, recordedFilesOf } from '../../node/peers';
import type { Peer } from '../../node/peers';
import { containerAmong } from '../../node/pods/pod';
import type { Snapshot } from '../../node/snapshot';
import { inWords } from '../../words';
import type { Coverage } from '../rule';

/** How the names begin under which the fleet's agents publish the fingerprints. */
export const KEYS_IN = 'the keys in ';
export const CONTENTS_OF = 'the contents of ';

interface Comparison {
  file: FileInUse;
  /** Of the control planes whose flag names the same path. */
  same: string[];
  different: string[];
  unrecorded: string[];
}

function sharedFiles(snapshot: Snapshot): (FileInUse & { component: string })[] {
  const files = runningComponents(snapshot).flatMap(({ name, files: opened }) =>
    opened.flatMap((file) => (file.use?.shared ? [{ ...file, component: name }] : [])),
  );
  return uniqBy(files, ({ source }) => source);
}

function compare(snapshot: Snapshot): Comparison[] {
  const all = peersOf(snapshot);
  const peers = Array.isArray(all) ? all.filter(({ isControlPlane }) => isControlPlane) : [];
  return (peers.length > 0 ? sharedFiles(snapshot) : []).map((file) => {
    const { component, flag, path } = file;
    const digest = file.contents()?.digest;
    const own = digest && fingerprintOf(digest, snapshot.cluster?.record?.salt ?? '');
    const verdictOn = (peer: Peer): keyof Comparison | undefined => {
      const uses = containerAmong(peer.pods, component)?.uses(flag.name) ?? [];
      if (!uses.some(({ value }) => value === flag.value)) return undefined;
      const { files, isCurrent } = recordedFilesOf(snapshot, peer, component);
      if (!own || !isCurrent || !files[path]) return 'unrecorded';
      return files[path].digest === own ? 'same' : 'different';
    };
    const verdicts = peers.map(verdictOn);
    const namesOf = (verdict: keyof Comparison): string[] =>
      peers.flatMap(({ name }, index) => (verdicts[index] === verdict ? [name] : []));
    return {
      file,
      same: namesOf('same'),
      different: namesOf('different'),
      unrecorded: namesOf('unrecorded'),
    };
  });
}

/** `told` are the flags whose effects have a finding already. */
export function sharedFileFindings(snapshot: Snapshot, told: readonly string[]): RuleFinding[] {
  return compare(snapshot)
    .filter(({ file, different }) => different.length > 0 && !told.includes(file.label))
    .map(({ file: { source, label, use }, different }) => ({
      severity: 'warning',
      message: `the file of ${label} ${use?.shared === 'keys' ? 'holds other keys, or another order of them,' : 'is not the same'} on ${inWords(different)}`,
      location: { file: source },
      remedy:
        'Once every control plane has the right file, run `kubeadm-patcher apply --restart` on each, one at a time.',
    }));
}

/** kubeadm copies its own certificates and keys when a node joins, so those are worth no caveat. */
function isOperators({ source }: FileInUse): boolean {
  return !/\/(ca\.crt|front-proxy-ca\.crt|sa\.key|sa\.pub)$/.test(source);
}

export function sharedFileCoverage(snapshot: Snapshot): Omit<Coverage, 'notRelevant'> {
  const comparisons = compare(snapshot);
  const open = comparisons.filter(({ file, unrecorded }) => isOperators(file) && unrecorded.length > 0);
  const compared = new Set(comparisons.flatMap(({ same, different }) => [...same, ...different]));
  const [files, nodes] = [open.map(({ file }) => file.source), open.flatMap(({ unrecorded }) => unrecorded)];
  return {
    checked: compared.size > 0 ? [`the files shared with ${inWords([...compared])}`] : [],
    notChecked:
      open.length > 0
        ? [
            `that ${inWords(files)} ${files.length > 1 ? 'are' : 'is'} the same on ${inWords([...new Set(nodes)])} (\`kubeadm-patcher apply\` records that on each node)`,
          ]
        : [],
  };
}

/** For `fleet status`, which needs no record. The salt is one that all of a cluster's nodes can read. */
export function sharedFileSettings(snapshot: Snapshot): [string, string][] {
  const home = snapshot.cluster?.config?.field.document.source.home;
  const salt = home?.kind === 'configmap' ? home.uid : undefined;
  return (salt ? sharedFiles(snapshot) : []).flatMap((file): [string, string][] => {
    const digest = file.contents()?.digest;
    const name = `${file.use?.shared === 'keys' ? KEYS_IN : CONTENTS_OF}${file.path}`;
    return digest ? [[name, fingerprintOf(digest, salt ?? '')]] : [];
  });
}
