// What the bed and the stand-in agree on, inside a node.

export const STAND_IN = '/opt/stand-in';

/** Holds a link to each image's one program, named `NAME:TAG`. */
export const IMAGES = `${STAND_IN}/images`;

export const HEALTHZ_PORT = 10248;

/** What the stand-in answers at /pods, for each manifest. */
export interface PodState {
  /** As in the manifest, without the node's name. */
  name: string;
  isReady: boolean;
  /** Whether the API has its mirror pod, in this state. */
  isMirrored: boolean;
  /** How often this version of the pod has exited or could not be started. */
  failures: number;
}
