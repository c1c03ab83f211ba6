// etcd finds its data and its log, has room to write, and keeps its members.
import { posix } from 'node:path';
import { textAt, valueAt } from '../../data';
import type { Json } from '../../data';
import { unlessFailed } from '../../errors';
import { probe } from '../../host/view';
import { booleanIn } from '../../kubeadm/accepted/judge';
import { ETCD } from '../../kubeadm/components';
import { settingsOf } from '../read';
import { flagSetBy } from '../setting';
import type { Effect, Footprint } from './effect';
import { fieldsIn } from './inquiry';
import type { Inquiry } from './inquiry';

const DEFAULT_QUOTA = 2 * 1024 ** 3;

const scalar = (value: Json | undefined): string | undefined =>
  typeof value === 'boolean' ? String(value) : textAt(value);

/** A flag, or else its variable. */
function optionOf(etcd: Inquiry, flag: string): string | undefined {
  const variable = [...settingsOf(etcd.component).values()].find(
    (setting) => setting.kind === 'env' && flagSetBy(ETCD, setting) === flag,
  );
  if (variable) etcd.consulted.add(variable.name);
  const fromPod = valueAt(variable?.value, ['valueFrom']);
  return (
    etcd.values(flag)[0] ??
    (fromPod ? JSON.stringify(fromPod) : textAt(variable?.value, 'value') || undefined)
  );
}

/** Given a config file, etcd ignores every flag and variable. */
function withOptions(
  footprint: (option: (flag: string) => string | undefined, etcd: Inquiry) => Footprint,
): Effect['footprint'] {
  return (etcd) => {
    const path = optionOf(etcd, 'config-file');
    if (path === undefined) return footprint((flag) => optionOf(etcd, flag), etcd);
    const file = etcd.file(path);
    const config = fieldsIn(etcd, file);
    return typeof config === 'string'
      ? { reads: [file.hostPath], doubt: config }
      : footprint((flag) => scalar(config[flag]) || undefined, etcd);
  };
}

function memberDirectory(option: (flag: string) => string | undefined): string {
  return posix.join(option('data-dir') ?? `${option('name') ?? 'default'}.etcd`, 'member');
}

function databaseFile(option: (flag: string) => string | undefined): string {
  return `${memberDirectory(option)}/snap/db`;
}

/** What is not on the host goes with its pod, and only a snapshot brings it along. */
function found(etcd: Inquiry, path: string): Footprint {
  const place = etcd.place(path) ?? `container:${path}`;
  return { reads: [place], isLostAtStart: !posix.isAbsolute(place) };
}

export const ETCD_EFFECTS: readonly Effect[] = [
  {
    component: ETCD,
    consequence: "etcd will start on another directory, and leave the cluster's data behind.",
    symptom: 'does not run on its data',
    footprint: withOptions((option, etcd) => found(etcd, databaseFile(option))),
  },
  {
    component: ETCD,
    consequence: 'etcd will start without its write-ahead log.',
    symptom: 'does not run on its write-ahead log',
    footprint: withOptions((option, etcd) =>
      found(etcd, option('wal-dir') ?? `${memberDirectory(option)}/wal`),
    ),
  },
  {
    component: ETCD,
    consequence:
      "etcd's database would exceed its quota. The cluster then takes no writes until `etcdctl alarm disarm`.",
    symptom: 'has a database that exceeds its quota',
    footprint: withOptions((option, etcd) => {
      // Zero stands for the default, and less than that for no quota.
      const quota = Number(option('quota-backend-bytes')) || DEFAULT_QUOTA;
      const { hostPath } = etcd.file(databaseFile(option));
      const size = unlessFailed(() => probe(etcd.controlPlane.host, hostPath).entry?.size) ?? 0;
      return { hazards: quota > 0 && size >= quota ? ['full'] : [] };
    }),
  },
  {
    component: ETCD,
    consequence: 'At every start, etcd will drop all its other members.',
    symptom: 'drops its other members at every start',
    footprint: withOptions((option) =>
      booleanIn(option('force-new-cluster') ?? 'false') === false
        ? {}
        : { hazards: ['force-new-cluster'], isLostAtStart: true },
    ),
  },
];
