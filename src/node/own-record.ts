// What only this node can know, and so keeps for itself. docs/record.md describes the format.
import * as v from 'valibot';
import { FilesInUse, Settings } from '../cluster/record';
import { parseJson } from '../data';
import { unlessFailed } from '../errors';
import type { Host } from '../host/host';
import { bytesOf } from '../host/view';
import { STATE_DIR } from '../kubeadm/paths';
import { perObject } from '../memo';

export type { FormerSetting } from '../cluster/record';

export const OWN_RECORD = `${STATE_DIR}/record.json`;

const OwnRecord = v.object({
  version: v.literal(1),
  /** The former settings that this node has left behind. If it has one again, that is a hand edit. */
  left: Settings,
  components: FilesInUse,
});
export type OwnRecord = v.InferOutput<typeof OwnRecord>;

export const ownRecordOf = perObject((host: Host): OwnRecord => {
  const text = unlessFailed(() => bytesOf(host, OWN_RECORD))?.toString() ?? '';
  const parsed = v.safeParse(OwnRecord, parseJson(text));
  return parsed.success ? parsed.output : { version: 1, left: {}, components: {} };
});
