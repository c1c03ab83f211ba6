// The config files that no release could use. What is wrong inside one is for the program to say.
import { posix } from 'node:path';
import { uniqBy } from 'es-toolkit';
import { attempt, PatcherError, unlessFailed } from '../../errors';
import type { Location } from '../../errors';
import type { RuleFinding } from '../../finding';
import { flagName } from '../../formats/command-line';
import type { Field } from '../../formats/document';
import { child, rootOf, textOf } from '../../formats/field';
import { whereIs } from '../../formats/located';
import { documentRanges, parseDocument } from '../../formats/source';
import { yaml } from '../../formats/yaml';
import { mayBeTolerated } from '../../formats/yaml/read-any';
import type { Host } from '../../host/host';
import { hostSource, probe } from '../../host/view';
import { programOf } from '../../kubeadm/accepted/judge';
import { isControlPlaneName } from '../../kubeadm/components';
import type { ControlPlaneName, Flag } from '../../kubeadm/components';
import { factsOf } from '../../kubeadm/flags';
import { removalOf } from '../../kubeadm/flags/facts';
import type { ConfigFile } from '../../kubeadm/flags/facts';
import { versionOfImage } from '../../kubeadm/version';
import { hostPathIn } from '../../kubeadm/volume';
import type { Component } from '../../node/component';
import { pathsInFlags } from '../../node/named-paths';
import { componentsOf } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { inWords } from '../../words';
import { stopping } from '../rule';

interface NamedFile {
  component: Component;
  name: ControlPlaneName;
  flag: Flag;
  /** On the host. */
  file: string;
  config: ConfigFile;
}

/** Each once, with the pod that reads it now if there is one. A missing file is for `flag-paths`. */
function namedFiles(snapshot: Snapshot): NamedFile[] {
  const { host, node } = snapshot;
  const all = (node ? componentsOf(snapshot) : []).flatMap((component) => {
    const { name, patched = component } = component;
    if (!isControlPlaneName(name)) return [];
    return pathsInFlags(patched, name).flatMap(({ flag, path }): NamedFile[] => {
      const { config } = factsOf(name, flagName(flag.name));
      const file = config && hostPathIn(patched.mounts, path);
      const isThere = file && unlessFailed(() => probe(host, file))?.entry?.kind === 'file';
      return config && isThere ? [{ component, name, flag, file, config }] : [];
    });
  });
  return uniqBy(all, ({ flag, file }) => `${flag.name} ${file}`);
}

export function configFileFindings(snapshot: Snapshot): RuleFinding[] {
  return namedFiles(snapshot).flatMap((named) => findingsOn(named, snapshot.host));
}

function findingsOn({ component, name, flag, file, config }: NamedFile, host: Host): RuleFinding[] {
  const { subject, isGenerated, field } = component;
  const stops = (cause: string, remedy: string, location: Location | undefined): RuleFinding[] => [
    {
      ...stopping(component),
      component: name,
      message: `${subject} ${isGenerated ? 'will' : 'does'} not start with the file of --${flag.name}: ${cause}`,
      location,
      remedy,
    },
  ];
  const rewrite = `Point --${flag.name} at the right file, or write the ${config.kind} into this one.`;
  const root = attempt(() => firstDocument(host, file));
  if (root instanceof PatcherError) {
    if (root.code !== 'syntax' || mayBeTolerated(hostSource(host, file, yaml).text)) return [];
    // The program's parser is not ours.
    return stops(root.message, root.remedy, root.location ?? { file }).map((each) => ({
      ...each,
      claim: { flag },
    }));
  }
  if (!root) return config.mayBeEmpty ? [] : stops('it is empty', rewrite, { file });
  if (typeof root.value !== 'object' || Array.isArray(root.value))
    return stops('it is not a YAML map', rewrite, { file });

  const kind = textOf(root, 'kind');
  if (kind && kind !== config.kind && !config.alsoTakes?.test(kind))
    return stops(
      `its kind is not ${config.kind}`,
      `Correct its kind, or point --${flag.name} at the right file.`,
      whereIs({ field: child(root, 'kind') }),
    );

  const apiVersion = textOf(root, 'apiVersion') ?? '';
  const removed = removalOf(config, apiVersion);
  const release = versionOfImage(textOf(field, 'image'))?.minor;
  // A release that is yet to come is for `removed-settings`.
  if (isGenerated || removed === undefined || release === undefined || release < removed) return [];
  return [
    {
      ...stopping(component),
      component: name,
      message: `${programOf(name, release)} does not read ${apiVersion}, which was removed in 1.${removed}`,
      location: whereIs({ field: child(root, 'apiVersion') }),
      remedy: `Rewrite the file as ${config.apis?.successor ?? ''}.`,
    },
  ];
}

/** The programs read no further. Such a file may hold keys, so none of its lines is ever shown. */
function firstDocument(host: Host, file: string): Field | undefined {
  const source = { ...hostSource(host, file, yaml), isConfidential: true };
  for (const [index, range] of documentRanges(source).entries()) {
    const root = rootOf(parseDocument(source, range, index));
    if (root.value !== null) return root;
  }
  return undefined;
}

/** Where no program can be asked. */
export function unreadConfigFiles(snapshot: Snapshot): string[] {
  const files =
    snapshot.host.kind === 'live' ? [] : namedFiles(snapshot).map(({ file }) => posix.basename(file));
  return files.length > 0
    ? [`the settings in ${inWords(files)} (only a rehearsal on the node reads them)`]
    : [];
}
