import type { Json } from '../../data';
import type { Action } from '../../finding';

/** What a request comes to. */
export interface DesiredFile {
  /** The node's file, with the request carried out. */
  data: Json;
  /** The settings that the request decides. */
  names: Set<string>;
  /** The edits that take what is unset out of the shared configuration. */
  removals: Action[];
  warnings: Advice[];
}

export interface Advice {
  message: string;
  remedy: string;
}
