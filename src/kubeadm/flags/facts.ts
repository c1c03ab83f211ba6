// What there is to know of a flag, apart from whether a release accepts it.

export interface PathFlag {
  access: 'read' | 'write';
  kind: 'file' | 'directory' | 'socket' | 'any';
  /** What the file is, if it names further files. */
  holds?: 'kubeconfig' | 'encryption' | 'admission' | 'authorization' | 'scheduler' | 'egress';
  /**
   * `log`: the component starts without the mount, and only the output is lost. `data`: etcd's data.
   * `optional`: the component starts although the path is missing or unmounted.
   */
  role?: 'log' | 'data' | 'optional';
  /** How one value holds several paths. */
  list?: 'comma' | 'sni';
  /** The program reads the file again by itself: always, from this release on, or if this flag is true. */
  reloads?: true | number | string;
  /** Every control plane has to have the same. Never for a file with passwords, which a fingerprint would let one guess. */
  shared?: 'keys' | 'contents';
}

/** When leaving a flag out changes nothing. All that is given must hold. */
export interface NoOp {
  value?: boolean | readonly string[];
  /** The first release in which it holds. */
  since?: number;
  withoutBuiltInCloud?: true;
}

export interface FlagFacts {
  /** What its value names. `false` if that only looks like a path, or has a rule of its own. */
  path?: PathFlag | false;
  /**
   * Its repeated uses add up; of any other flag, the last use wins. `lists`: each use is a list with commas.
   * `items`: each use is one item, and may hold a comma.
   */
  repeats?: 'lists' | 'items';
  /** What the items of its list name. */
  items?: 'gate' | 'admissionPlugin' | 'apiVersion';
  /** Of the kubelet: the same setting in its config, with dots. */
  field?: string;
  /** The only items that it takes. */
  choices?: readonly string[];
  /** The program's own value, which the first use replaces. `unknown` if it depends on the build. */
  default?: readonly string[] | 'unknown';
  /** The flag whose values it has if it is not given. */
  follows?: string;
  /** The flags without which the program rejects it. */
  needs?: readonly string[];
  /** The same for an item of its list. */
  itemsNeed?: Record<string, string>;
  /** The flags beside which the program exits. `NAME=GATE` is a list that names this gate. */
  excludes?: readonly string[];
  /** It does the work of the flags that it excludes, so kubeadm's default for one of them can go. */
  replacesDefault?: true;
  /**
   * `node`: its value is wrong on any other node. `bootstrap`: that too, and etcd reads it only while it has no
   * data. `one-start`: it is for a single start, and does harm at the next.
   */
  scope?: 'node' | 'bootstrap' | 'one-start';
  /** kubeadm derives the probes from it. */
  aimsProbes?: true;
  noOp?: NoOp;
  /** What the file that it names is, if that is a Kubernetes object. */
  config?: ConfigFile;
}

export interface ConfigFile {
  kind: string;
  /** The other kinds that the program may read. */
  alsoTakes?: RegExp;
  mayBeEmpty?: boolean;
  /** What the program says when something in it is wrong. It often leaves the path out. */
  complaints: RegExp;
  /** The release that drops each of its APIs, and what to use instead. */
  apis?: { removed: Record<string, number | undefined>; successor: string };
}

export function removalOf({ apis }: ConfigFile, apiVersion: string): number | undefined {
  const version = apiVersion.replace(/.*\//, '');
  return apis && Object.hasOwn(apis.removed, version) ? apis.removed[version] : undefined;
}

export const FILE: PathFlag = { access: 'read', kind: 'file' };
export const RELOADED: PathFlag = { ...FILE, reloads: true };
export const KUBECONFIG: PathFlag = { ...FILE, holds: 'kubeconfig' };
export const SOCKET: PathFlag = { access: 'read', kind: 'socket' };
