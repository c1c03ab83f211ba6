// What `set` and `unset` are asked, from the words of a command line.
import { PatcherError } from '../../errors';
import type { Warning } from '../../finding';
import { flagName } from '../../formats/command-line';
import { cleanPath } from '../../host/files';
import type { Host } from '../../host/host';
import { probe } from '../../host/view';
import { KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import { volumeAt } from '../../kubeadm/volume';
import type { Volume } from '../../kubeadm/volume';
import type { Component } from '../../node/component';
import type { DesiredSetting } from '../../settings/setting';

export interface Assignment {
  /** A flag without its dashes, or a dotted field of the kubelet's config. */
  name: string;
  operator: '=' | '+=' | '-=' | 'unset';
  value: string;
}

export interface Request {
  assignments: Assignment[];
  /** A variable without a value is removed. */
  variables: Map<string, string | undefined>;
  volumes: Volume[];
  /** The mountPaths to remove. */
  unmounted: string[];
}

/** As they were typed. */
export interface Words {
  settings?: readonly string[] | undefined;
  env?: readonly string[] | undefined;
  volume?: readonly string[] | undefined;
}

export function usage(message: string, remedy: string): PatcherError {
  return new PatcherError('usage', message, remedy);
}

export function requestToSet(component: ComponentName, words: Words, host: Host): Request {
  const { settings = [], env = [], volume = [] } = checked(component, words);
  return {
    assignments: settings.map((word) => {
      const [, name, sign, value] = /^([^=]*?[^=+-])([+-]?)=(.*)$/s.exec(word) ?? [];
      if (name === undefined || value === undefined)
        throw usage(`"${word}" gives no value`, 'Write it as NAME=VALUE, NAME+=ITEM or NAME-=ITEM.');
      const operator = sign === '+' ? '+=' : sign === '-' ? '-=' : '=';
      return { name: nameIn(component, name), operator, value };
    }),
    variables: new Map(
      env.map((word) => {
        const [, name, value] = /^([A-Za-z_][\w.-]*)=(.*)$/s.exec(word) ?? [];
        if (name !== undefined) return [name, value];
        // The word may be all secret.
        throw usage('--env is not given a name and a value', 'Write it as --env NAME=VALUE.');
      }),
    ),
    volumes: volume.map((word) => parseVolume(word, host)),
    unmounted: [],
  };
}

export function requestToUnset(component: ComponentName, words: Words): Request {
  const { settings = [], env = [], volume = [] } = checked(component, words);
  const valued = [...settings, ...env].find((word) => word.includes('='));
  if (valued !== undefined)
    throw usage(
      `"${valued.replace(/=.*/s, '')}" is given a value`,
      '`unset` takes names alone. `set` with NAME-=ITEM removes one item of a list.',
    );
  return {
    assignments: settings.map((name) => ({ name: nameIn(component, name), operator: 'unset', value: '' })),
    variables: new Map(env.map((name) => [name, undefined])),
    volumes: [],
    unmounted: volume.map((word) => cleanPath(word.replace(/:r[ow]$/, '').replace(/.*:/, ''))),
  };
}

function checked(component: ComponentName, words: Words): Words {
  const { settings = [], env = [], volume = [] } = words;
  if (settings.length + env.length + volume.length === 0)
    throw usage('no setting is named', 'Name a flag, or give --env or --volume.');
  if (component === KUBELET && env.length + volume.length > 0)
    throw usage('the kubelet is no pod, so it has no --env or --volume', 'Leave them out.');
  // Node reads a byte that is not UTF-8 as U+FFFD.
  if ([...settings, ...env, ...volume].some((word) => /[\p{Cc}\u2028\u2029\ufeff\ufffd]/u.test(word)))
    throw usage(
      'a value holds a line break, a control character or a byte that is not UTF-8',
      'Type it again without them.',
    );
  return words;
}

/** The programs take underscores for dashes, and kubeadm does not. */
function nameIn(component: ComponentName, word: string): string {
  const name = word.replace(/^--?/, '');
  if (component === KUBELET ? /^\w[\w./-]*$/.test(name) : /^[a-z\d][\w-]*$/i.test(name))
    return component === KUBELET ? name : flagName(name);
  throw usage(`"${word}" is not a name`, 'Write it as audit-log-maxage, or for the kubelet as maxPods.');
}

function parseVolume(word: string, host: Host): Volume {
  const [, source, target = source, mode] = /^(\/[^:]*)(?::(\/[^:]*))?(?::(ro|rw))?$/.exec(word) ?? [];
  if (source === undefined || target === undefined || /(^|\/)\.\.(\/|:|$)/.test(word))
    throw usage(
      `--volume "${word}" is not a volume`,
      'Write it as HOST[:CONTAINER][:ro], with absolute paths.',
    );
  const [hostPath, mountPath] = [cleanPath(source), cleanPath(target)];
  if (mountPath === '/')
    throw usage('a volume cannot be mounted at /', 'Give it another path in the container.');
  const kind = probe(host, hostPath).entry?.kind;
  if (kind === undefined && mode === 'ro')
    throw usage(`the host has no ${hostPath}`, 'Provide it, or correct --volume.');
  // Without a type, the kubelet takes a socket or a device for what it is.
  const type = kind === 'file' ? 'File' : kind === 'other' ? '' : 'DirectoryOrCreate';
  return { ...volumeAt(mountPath, type, mode === 'ro'), hostPath };
}

/** What a request comes to. */
export interface Reconfigured {
  /** The node's component, with the request carried out. */
  desired: Component;
  /** The settings that the request decides. */
  names: Set<string>;
  /** What goes out of the shared configuration. */
  removals: DesiredSetting[];
  warnings: Warning[];
}
