// Desired values from provisioning variables, such as GCE's kube-env. The files hold secrets: they are parsed,
// never run, and only the variables named here leave this module.
import { posix } from 'node:path';
import { isObject } from '../data';
import { attempt, PatcherError } from '../errors';
import { withoutMark } from '../formats/byte-order-mark';
import type { Field, Source } from '../formats/document';
import { checkStrictly, envFile } from '../formats/env-file';
import { entriesOf, rootOf } from '../formats/field';
import { locationOf, parseDocuments, withinSource } from '../formats/source';
import { yaml } from '../formats/yaml';
import { checkNodeIp, checkPath } from './desired';
import type { Desired } from './desired';

const FIRST_ENTRY = /^[ \t]*(?:(---|\{|["']?\w+["']?[ \t]*:)|[\w \t-]+=)/m;
// Quoted and escaped text is matched first, so that nothing inside it is taken for syntax.
const SHELL_SYNTAX =
  /('[^']*'|"(?:\\[^]|[^"\\])*"|\\[^])|^[ \t]*(?:;.*|(?:export|readonly|declare[ \t]+-\w+)[ \t]+)|(?<!\S)#.*/gm;

/** Later files win. */
export function desiredFromVariables(files: readonly { path: string; text: string }[]): Desired {
  const variables = new Map(files.flatMap(({ path, text }) => variablesIn(path, text)));
  const valueOf = (name: string): string | undefined => {
    const field = variables.get(name);
    const value = field?.value ?? '';
    return field && (typeof value === 'string' ? value.trim() : JSON.stringify(value));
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

function variablesIn(path: string, written: string): [string, Field][] {
  const text = withoutMark(written);
  const common = { name: path, home: { kind: 'file', path }, isConfidential: true } as const;
  return FIRST_ENTRY.exec(text)?.[1] === undefined
    ? shellVariables({ ...common, format: envFile, text: text.replace(SHELL_SYNTAX, '$1') })
    : yamlVariables({ ...common, format: yaml, text });
}

/** Shells source these files too, so a line may have started with `export` or ended in a comment. */
function shellVariables(source: Source): [string, Field][] {
  withinSource(source, 0, () => {
    checkStrictly(source.text);
  });
  return parseDocuments(source).flatMap((document) => entriesOf(rootOf(document)));
}

function yamlVariables(source: Source): [string, Field][] {
  const remedy = "Write each line as KEY: 'value' or KEY=value.";
  const roots = attempt(() => parseDocuments(source).map(rootOf));
  // The parser's own words might quote a value.
  if (roots instanceof PatcherError)
    throw new PatcherError(roots.code, 'this is not valid YAML', remedy, roots.location);
  const misfit = roots.find(({ value }) => value !== null && !isObject(value));
  if (misfit) throw new PatcherError('syntax', 'this is not a map of variables', remedy, locationOf(misfit));
  return roots.flatMap((root) => entriesOf(root));
}
