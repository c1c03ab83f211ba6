import { posix } from 'node:path';
import { unlessFailed } from '../errors';
import type { RuleFinding } from '../finding';
import { whereIs } from '../formats/located';
import { cleanPath, isWithin } from '../host/files';
import type { Host } from '../host/host';
import { bytesOf, everyNameIn, has, probe } from '../host/view';
import { API_SERVER, CONTROLLER_MANAGER } from '../kubeadm/components';
import { isBroadDirectory } from '../kubeadm/paths';
import { whyUnmountable } from '../kubeadm/volume';
import type { HostMount, Volume } from '../kubeadm/volume';
import { caVolume, isAbsentCaMount, isCaDirectory, kubeadmCaDirectory } from '../node/ca-directories';
import type { Component } from '../node/component';
import { danglingLinks } from '../node/pods/container-links';
import { componentsOf, servesOtherHosts } from '../node/snapshot';
import type { Snapshot } from '../node/snapshot';
import { mount, noMount } from '../settings/desired';
import { write } from '../settings/write';
import { stopping } from './rule';
import type { Rule } from './rule';

const KEYS = /\/private\b|^\/etc\/kubernetes\/pki/;
const CERTIFICATE = /(?<![-._]key)\.(crt|pem|cer|der|r?\d+)$|cacerts$|^README/;
const LONGEST_CHAIN = 8;
const DEEPEST = 3;

export const caCertificates: Rule = {
  name: 'ca-certificates',
  summary: 'Every link in a mounted CA directory resolves inside the container.',
  why: 'On CoreOS, /etc/ssl/certs holds only links into /usr. Unless their targets are mounted too, they dangle in the API server and the controller manager, and TLS to the outside fails.',
  fix: "The targets are mounted read-only at the same path, under kubeadm's own volume names, in the manifests and in extraVolumes. Where a target lies in a broad directory such as /etc, or beside anything but certificates, only that file is mounted. A CA hostPath that is absent and cannot be created is removed with its mount.",
  options: [],
  judgesMount: (mount, _, host) => isAbsentCaMount(host, mount),
  check: (snapshot) =>
    snapshot.host.kind === 'profile'
      ? []
      : componentsOf(snapshot).flatMap((component) => [
          ...absentMounts(snapshot, component),
          ...([API_SERVER, CONTROLLER_MANAGER].includes(component.name)
            ? unmountedTargets(snapshot, component)
            : []),
        ]),
};

function absentMounts(snapshot: Snapshot, component: Component): RuleFinding[] {
  const { host } = snapshot;
  return component.mounts
    .filter((mount) => isAbsentCaMount(host, mount))
    .map((mount) => ({
      ...stopping(component),
      message: `${component.subject} cannot start: its CA directory does not exist and cannot be created`,
      detail: whyUnmountable(host, mount),
      location: whereIs(mount),
      // Another control plane may have the directory, and need it.
      remedy:
        mount.isBuiltIn === true || servesOtherHosts(snapshot, component)
          ? `Provide ${mount.hostPath} on this node, or replace the volume ${mount.name} in extraVolumes.`
          : { does: `removes the volume ${mount.name}`, actions: write(component, [noMount(mount)]) },
    }));
}

function unmountedTargets(snapshot: Snapshot, component: Component): RuleFinding[] {
  const { host } = snapshot;
  // A directory that is mounted elsewhere than it lies is a deliberate workaround.
  const isScanned = ({ hostPath, mountPath }: HostMount): boolean =>
    isCaDirectory(mountPath) && cleanPath(hostPath) === cleanPath(mountPath);
  const directories = component.mounts.filter(isScanned);
  const dangling = danglingLinks(host, component.mounts, directories);
  const [first] = dangling;
  if (!first) return [];

  const volumes = volumesToAdd(host, component.mounts, directories);
  const paths = volumes.map(({ hostPath }) => hostPath).join(', ');
  const links = dangling.length === 1 ? 'a CA link dangles' : `${dangling.length} CA links dangle`;
  const finding = {
    message: `${links} inside ${component.subject}`,
    detail: `${first.link} leads to ${first.missing}, which is not mounted.`,
    location: whereIs(directories.find(({ mountPath }) => isWithin(first.link, cleanPath(mountPath)))),
  };
  if (volumes.length === 0) {
    return [
      {
        ...finding,
        severity: 'warning',
        remedy:
          'Nothing can safely be mounted there. Have the link name its certificate by an absolute path.',
      },
    ];
  }
  if (servesOtherHosts(snapshot, component)) {
    const remedy = `The nodes differ, so the shared config is left alone. Add ${paths} to extraVolumes if every control plane has it.`;
    return [{ ...finding, severity: 'at-risk', remedy }];
  }
  const actions = write(
    component,
    volumes.map((volume) => mount(volume)),
  );
  return [
    {
      ...finding,
      severity: stopping(component).severity,
      remedy: { does: `mounts ${paths} read-only`, actions },
    },
  ];
}

/** Each new mount may bring the next link of a chain into view. */
function volumesToAdd(host: Host, mounts: readonly Volume[], directories: readonly Volume[]): Volume[] {
  let added: Volume[] = [];
  for (let round = 0; round < LONGEST_CHAIN; round++) {
    const all = [...mounts, ...added];
    const missing = danglingLinks(host, all, directories).flatMap(
      ({ missing }) => volumeFor(host, missing) ?? [],
    );
    const fresh = missing.filter(
      ({ mountPath }) => !all.some((each) => cleanPath(each.mountPath) === mountPath),
    );
    if (fresh.length === 0) break;
    const byPath = new Map([...added, ...fresh].map((volume) => [volume.mountPath, volume]));
    const isCovered = (path: string): boolean =>
      [...byPath.keys()].some((other) => other !== path && isWithin(path, other));
    added = [...byPath.values()].filter(({ mountPath }) => !isCovered(mountPath));
  }
  return added.sort((a, b) => (a.name < b.name ? -1 : 1));
}

function volumeFor(host: Host, target: string): Volume | undefined {
  if (!has(host, target)) return undefined;
  const isDirectory = probe(host, target).entry?.kind === 'directory';
  const known = kubeadmCaDirectory(target);
  const directory = known ?? (isDirectory ? target : posix.dirname(target));
  const isHarmless = known
    ? !has(host, `${known}/private`)
    : !isBroadDirectory(directory) && holdsOnlyCertificates(host, directory, DEEPEST);
  if (isHarmless) return caVolume(directory);
  return isDirectory ? undefined : caVolume(target, 'File');
}

/** What the caller may not read is taken for a key. A link brings nothing into a container by itself. */
function holdsOnlyCertificates(host: Host, directory: string, depth: number): boolean {
  const isHarmless = (name: string): boolean => {
    const path = posix.join(directory, name);
    const { entry, resolved } = probe(host, path);
    if (resolved !== posix.join(probe(host, directory).resolved, name)) return true;
    if (entry?.kind === 'directory') return depth > 0 && holdsOnlyCertificates(host, path, depth - 1);
    return CERTIFICATE.test(name) && bytesOf(host, path)?.includes('PRIVATE KEY') === false;
  };
  return (
    !KEYS.test(directory) && (unlessFailed(() => everyNameIn(host, directory).every(isHarmless)) ?? false)
  );
}
