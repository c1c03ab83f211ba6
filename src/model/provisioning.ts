// Wanted values from provisioning variables, such as GCE's kube-env. The files hold secrets: they are parsed,
// never run, and only the variables named here leave this module.
import { posix } from 'node:path';
import { isObject } from '../data';
import { PatcherError } from '../errors';
import { checkStrictly, envFile } from '../formats/env-file';
import { entriesOf, locationOf } from '../formats/field';
import type { Field } from '../formats/field';
import { withinSource } from '../formats/source';
import type { Source } from '../formats/source';
import { yaml } from '../formats/yaml';
import { firstRoot } from './host-view';
import { checkNodeIp, checkPath } from './wanted';
import type { Wanted } from './wanted';

const FIRST_ENTRY = /^\ufeff?[ \t]*(?:export[ \t]+)?(?:(---|\{|["']?\w+["']?[ \t]*:)|\w+[ \t]*=)/m;

/** Later files win. */
export function wantedFromVariables(files: readonly { path: string; text: string }[]): Wanted {
  const variables = new Map(files.flatMap(({ path, text }) => variablesIn(path, text)));
  const valueOf = (name: string): string | undefined => {
    const value = variables.get(name)?.value;
    return value === undefined
      ? value
      : typeof value === 'string'
        ? value.trim()
        : value === null
          ? ''
          : JSON.stringify(value);
  };
  const checked = (name: string, check: typeof checkPath): string | undefined => {
    const [field, value] = [variables.get(name), valueOf(name)];
    return field && value ? check(name, value, locationOf(field)) : undefined;
  };

  const nodeIp = checked('KUBELET_NODE_IP', checkNodeIp);
  const provider = valueOf('NETWORK_POLICY_PROVIDER');
  if (provider === undefined && valueOf('CONTAINERD_HOME') === undefined) return { nodeIp };
  // The provider installs its own plugins and configuration, on every node but the master.
  if (provider && provider !== 'none' && valueOf('KUBERNETES_MASTER') !== 'true') {
    return { nodeIp, cniBinDir: '/home/kubernetes/bin', cniConfTemplate: '' };
  }
  const home = checked('CONTAINERD_HOME', checkPath) ?? '/home/containerd';
  return {
    nodeIp,
    cniBinDir: posix.join(home, 'opt/cni/bin'),
    cniConfTemplate: posix.join(home, 'opt/containerd/cluster/gce/cni.template'),
  };
}

function variablesIn(path: string, text: string): [string, Field][] {
  const isYaml = FIRST_ENTRY.exec(text)?.[1] !== undefined;
  const source: Source = {
    name: path,
    text,
    format: isYaml ? yaml : envFile,
    home: { kind: 'file', path },
    isConfidential: true,
  };
  if (isYaml) return yamlVariables(source);
  withinSource(source, 0, () => {
    checkStrictly(text);
  });
  // These files are also sourced by shells, for which `export` is fine and a comment may follow a value.
  const root = firstRoot(source);
  return (root ? entriesOf(root) : []).map(([name, field]) => [
    name.replace(/^\ufeff?(export\s+)?/, ''),
    { ...field, value: typeof field.value === 'string' ? field.value.replace(/\s*#.*/s, '') : field.value },
  ]);
}

function yamlVariables(source: Source): [string, Field][] {
  const remedy = "Write each line as KEY: 'value' or KEY=value.";
  try {
    const root = firstRoot(source);
    if (!root || isObject(root.value)) return root ? entriesOf(root) : [];
  } catch (error) {
    // The parser's own words might quote a value.
    if (error instanceof PatcherError)
      throw new PatcherError(error.code, 'this is not valid YAML', remedy, error.location);
    throw error;
  }
  throw new PatcherError('syntax', 'this is not a map of variables', remedy, { file: source.name, line: 1 });
}
