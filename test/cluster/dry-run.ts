// Real kubeadm, asked what it would write.
import { stringify } from 'yaml';
import type { Written } from '../support/written-node';
import type { Host } from './bed';
import { PATCHES } from './bed/kubeadm-config';

// Manifests and configs are built up freely here, and kubeadm is the judge of their shape.
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Data = any;

export interface Setup {
  init: Data;
  cluster: Data;
  kubelet?: Data;
  /** By their paths in the patches directory. */
  patches: Record<string, string>;
  /** kubeadm's own environment. */
  env: Record<string, string>;
  /** The files that are there before kubeadm runs. */
  existing?: Written;
}

export interface Outcome {
  files: Written;
  /** What kubeadm said, if it failed. */
  failure?: string;
}

export const configOf = ({ init, cluster, kubelet }: Setup) =>
  [init, cluster, kubelet]
    .filter(Boolean)
    .map((document) => stringify(document, { aliasDuplicateObjects: false, version: '1.1' }))
    .join('---\n');

export const patchesOf = ({ patches }: Setup) => ({
  [PATCHES]: { directory: true } as const,
  ...Object.fromEntries(Object.entries(patches).map(([name, text]) => [`${PATCHES}/${name}`, text])),
});

// This leaves etcd, control-plane and kubelet-start, in one process.
const SKIPPED = [
  ...['preflight', 'certs', 'kubeconfig', 'wait-control-plane', 'upload-config', 'upload-certs'],
  ...['mark-control-plane', 'bootstrap-token', 'kubelet-finalize', 'addon', 'show-join-command'],
];
const OUTPUT = '/run/dry-run/output';
const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

function scriptFor(setup: Setup) {
  const write = (directory: string, files: Record<string, string>) =>
    Object.entries(files).map(([name, text]) => `put ${quoted(`${directory}/${name}`)} ${quoted(text)}`);
  const env = Object.entries({ ...setup.env, KUBEADM_INIT_DRYRUN_DIR: OUTPUT });
  return [
    `rm -rf ${OUTPUT} ${PATCHES}; mkdir -p ${OUTPUT} ${PATCHES}`,
    ...write('/run/dry-run', { 'kubeadm.yaml': configOf(setup) }),
    ...write(PATCHES, setup.patches),
    ...write(OUTPUT, setup.existing ?? {}),
    `if ${env.map(([name, value]) => `${name}=${quoted(value)}`).join(' ')} \\`,
    `  kubeadm init --dry-run --config /run/dry-run/kubeadm.yaml --skip-phases ${SKIPPED.join(',')} \\`,
    '  </dev/null >/dev/null 2>/run/dry-run/failure',
    `then show ${OUTPUT}/*; else show /run/dry-run/failure; fi`,
  ].join('\n');
}

/** One script for all, since entering the sandbox costs as much as a run. */
export async function dryRuns(sandbox: Host, setups: Setup[]): Promise<Outcome[]> {
  const input = [
    'put() { [ -d "${1%/*}" ] || mkdir -p "${1%/*}"; printf %s "$2" >"$1"; }',
    'show() { for file; do printf "%s\\1%s\\n\\2" "${file##*/}" "$(<"$file")"; done; printf "\\3"; }',
    ...setups.map(scriptFor),
  ].join('\n');
  const output = await sandbox.must(['bash', '--norc', '-eu', '-s'], { input });
  const ended = (text: string, mark: string) => text.split(mark).slice(0, -1);
  return ended(output, '\x03').map((run) => {
    const { failure, ...files } = Object.fromEntries(ended(run, '\x02').map((file) => file.split('\x01')));
    return { files, failure };
  });
}

/** For setups that kubeadm has to accept. */
export async function writtenFor(sandbox: Host, setups: Setup[]): Promise<Written[]> {
  return (await dryRuns(sandbox, setups)).map(({ files, failure }, index) => {
    if (failure !== undefined) throw new Error(`${failure}\n${configOf(setups[index])}`);
    return files;
  });
}

const FACTORS: Record<string, number> = {
  '': 1,
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
};
const SECONDS: Record<string, number> = { ms: 1e-3, s: 1, m: 60, h: 3600 };

/** Undoes only what Go's round trip does: it respells quantities and durations, and drops or adds empty values. */
export function normalised(data: Data, path = ''): Data {
  if (Array.isArray(data)) return data.length > 0 ? data.map((item) => normalised(item, path)) : undefined;
  if (data === null || data === undefined) return undefined;
  if (typeof data === 'object') {
    const entries = Object.entries(data)
      .map(([key, value]) => [key, normalised(value, `${path}.${key}`)])
      .filter(([, value]) => value !== undefined);
    return entries.length > 0 || path.endsWith('.emptyDir') ? Object.fromEntries(entries) : undefined;
  }
  if (path.endsWith('.divisor') && data === '0') return undefined;
  if (path.endsWith('.fieldRef.apiVersion') && data === 'v1') return undefined;
  if (/\.resources\.(requests|limits)\./.test(path)) {
    const [, number, unit] = /^([\d.]+)(\D*)$/.exec(String(data)) ?? [];
    return Math.round(Number(number) * FACTORS[unit] * 1000);
  }
  if (/^\.[\w.]+(Period|Frequency|Timeout|TTL|Age)$/.test(path) && typeof data === 'string')
    return [...data.matchAll(/([\d.]+)(ms|s|m|h)/g)].reduce(
      (sum, [, n, unit]) => sum + Number(n) * SECONDS[unit],
      0,
    );
  const isOmitted =
    /\.(readOnly|hostNetwork|env\.value|hostPath\.(path|type)|initialDelaySeconds|readOnlyPort|protectKernelDefaults)$/;
  return !data && isOmitted.test(path) ? undefined : data;
}
