// The names that each release accepts. `npm run tables` writes the tables.
import { API_SERVER, ETCD, KUBELET } from '../components';
import type { ComponentName } from '../components';
import tables from './tables.json';

const VALUE_TYPES = [
  'bool',
  'int',
  'uint',
  'float',
  'duration',
  'quantity',
  'ip',
  'string',
  'list',
  'map',
  'boolMap',
  'objects',
] as const;

export type ValueType = (typeof VALUE_TYPES)[number];
export type Kind = 'flag' | 'gate' | 'admissionPlugin' | 'apiVersion' | 'kubeletField';
export type Verdict = 'accepted' | 'unknown' | 'too-new' | 'removed' | 'locked';

/** A release is a minor version: etcd's for etcd, and Kubernetes' for the others. */
export interface Entry {
  /** The first release that accepts the name. Absent if the oldest release of the tables does. */
  added?: number;
  /** The first release that rejects it for good. */
  removed?: number;
  /** Releases that reject it, before it came back. */
  gaps?: number[];
  type?: ValueType;
  /** A gate's default in the last release that has it. */
  default?: boolean;
  /** The first release with that default, if an earlier one of the tables had the other. */
  flipped?: number;
  /** The first release in which a gate is locked to that default. */
  locked?: number;
}

interface Row extends Omit<Entry, 'type'> {
  type?: string;
  /** Null for a component that never accepts the gate. */
  except?: Partial<Record<ComponentName, Omit<Entry, 'type'> | null>>;
}

function tableOf(kind: Kind, component: ComponentName): Record<string, Row> {
  switch (kind) {
    case 'flag':
      return tables.flags[component];
    case 'gate':
      return component === ETCD ? tables.etcdGates : tables.gates;
    case 'admissionPlugin':
      return component === API_SERVER ? tables.admissionPlugins : {};
    case 'apiVersion':
      return component === API_SERVER ? tables.apiVersions : {};
    case 'kubeletField':
      return component === KUBELET ? tables.kubeletFields : {};
  }
}

export function entryOf(kind: Kind, component: ComponentName, name: string): Entry | undefined {
  const table = tableOf(kind, component);
  const row = Object.hasOwn(table, name) ? table[name] : undefined;
  if (!row) return undefined;
  const { except, type: written, ...entry } = row;
  const own = except?.[component];
  if (own !== undefined) return own ?? undefined;
  const type = VALUE_TYPES.find((each) => each === written);
  return type ? { type, ...entry } : entry;
}

/** The names that the release accepts. */
export function namesOf(kind: Kind, component: ComponentName, release: number): string[] {
  return Object.keys(tableOf(kind, component)).filter(
    (name) => verdictOf(entryOf(kind, component, name), release) === 'accepted',
  );
}

/** A gate is `locked` only if it is given the value that the release refuses. */
export function verdictOf(entry: Entry | undefined, release: number, gateValue?: boolean): Verdict {
  if (!entry) return 'unknown';
  const { added = -Infinity, removed = Infinity, locked = Infinity, gaps = [] } = entry;
  if (release < added) return 'too-new';
  if (release >= removed || gaps.includes(release)) return 'removed';
  return release >= locked && gateValue !== undefined && gateValue !== entry.default ? 'locked' : 'accepted';
}

/** Whether the release's programs were asked, or it was only read about. */
export function knowledgeOf(component: ComponentName, release: number): 'run' | 'read' | 'none' {
  const { run, read }: Record<'run' | 'read', number[]> =
    component === ETCD ? tables.etcdReleases : tables.releases;
  if (run.includes(release)) return 'run';
  return read.includes(release) ? 'read' : 'none';
}
