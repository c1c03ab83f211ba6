// Runs a table of cases through preflight, repair and rollback, with the other rules switched on too.
import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { preflight, repair, rollback } from '../../src';
import type { ErrorCode, RepairOptions, ReportedFinding, Severity } from '../../src';
import { readTree, writeTree } from '../support/files';
import type { Tree } from '../support/files';
import { sampleNode, STATE_DIR } from '../support/sample-node';
import type { Mounts } from '../support/sample-node';

/** Stands for the `--config` file in a case's `files`, `output` and findings. */
export const CONFIG = 'kubeadm.yaml';
/** The same for the `--env-file`. */
export const ENV_FILE = 'kube-env';

export interface Expected {
  severity: Severity;
  message: string;
  /** The table's own, by default. */
  rule?: string;
  /** `file` or `file:line`. */
  at?: string;
  detail?: RegExp;
  remedy?: RegExp;
}

export interface ValidCase {
  name: string;
  /** Laid over the table's base. */
  files?: Tree;
  mounts?: Mounts | string;
  options?: RepairOptions;
}

export interface InvalidCase extends ValidCase {
  findings: Expected[];
  /** All that `repair` changes. Without it, nothing is changed and every finding stays. */
  output?: Tree;
  /** `rollback` has to be forced. */
  isUndoDestructive?: boolean;
  /** What `repair` leaves. */
  remaining?: Expected[];
}

export interface RejectedCase extends ValidCase {
  error: { code: ErrorCode; message: RegExp; at?: string };
}

export interface Table {
  /** Laid over the sample node. */
  base?: Tree;
  valid?: ValidCase[];
  invalid?: InvalidCase[];
  /** `repair` fails, and changes nothing. */
  rejected?: RejectedCase[];
}

const expected =
  (severity: Severity) =>
  (message: string, more: Partial<Expected> = {}): Expected => ({ severity, message, ...more });
export const error = expected('error');
export const atRisk = expected('at-risk');
export const unknown = expected('unknown');
export const warning = expected('warning');

// The expected modes of new files must not depend on who runs the tests.
process.umask(0o022);

export function testRule(rule: string, { base = {}, valid = [], invalid = [], rejected = [] }: Table) {
  const each = <Case extends ValidCase>(cases: Case[], run: (node: Node, given: Case) => Promise<void>) => {
    for (const given of cases) test(given.name, () => run(nodeFor(rule, base, given), given));
  };
  describe(`${rule} accepts`, () => each(valid, (node, given) => check(node, { ...given, findings: [] })));
  describe(`${rule} reports`, () => each(invalid, check));
  describe(`${rule} rejects`, () => each(rejected, checkRejected));
}

type Node = ReturnType<typeof nodeFor>;

function nodeFor(rule: string, base: Tree, { files = {}, mounts, options }: ValidCase) {
  const node = sampleNode({}, mounts);
  for (const [path, content] of [...Object.entries(base), ...Object.entries(files)])
    writeTree(path.startsWith('/') ? node.root : node.directory, { [path]: content });
  const own = [CONFIG, ENV_FILE].filter((name) => existsSync(join(node.directory, name)));
  const strays = `${STATE_DIR}/strays`;
  return {
    rule,
    options: {
      ...node.options,
      ...(own.includes(CONFIG) && { config: join(node.directory, CONFIG) }),
      ...(own.includes(ENV_FILE) && { envFile: [join(node.directory, ENV_FILE)] }),
      ...options,
      // Many cases have a --config that differs from the node, or only a part of a runtime's or a kubelet's config.
      ignore: [
        ...['config-drift', 'host-setup'].filter((other) => other !== rule),
        ...(options?.ignore ?? []),
      ],
    },
    tree: (): Record<string, string> => ({
      ...node.tree(),
      ...(existsSync(node.root + strays) && readTree(node.root, [], strays)),
      ...Object.fromEntries(own.map((name) => [name, `644 ${readFileSync(join(node.directory, name))}`])),
    }),
    hasJournal: () => existsSync(node.root + STATE_DIR),
    placeOf: (location: ReportedFinding['location'] | undefined, like: string) =>
      (location?.file.replace(`${node.directory}/`, '') ?? '') +
      (like.includes(':') ? `:${location?.line}` : ''),
  };
}

async function check(node: Node, invalid: InvalidCase) {
  const { findings, output, remaining = output ? [] : findings, isUndoDestructive } = invalid;
  const before = node.tree();
  const hadJournal = node.hasJournal();
  expectFindings(node, (await preflight(node.options)).findings, findings);
  expect(node.tree()).toEqual(before);

  const repaired = await repair(node.options);
  const after = withOutput(before, output ?? {});
  expect(node.tree()).toEqual(after);
  expectFindings(node, repaired.findings, remaining);
  if (!output) {
    expect(node.hasJournal()).toBe(hadJournal);
    return;
  }

  const again = await repair(node.options);
  expectFindings(node, again.findings, remaining);
  expect(again.changes).toEqual([]);
  expect(node.tree()).toEqual(after);

  if (isUndoDestructive) await expect(rollback(node.options)).rejects.toThrow('is destructive');
  await rollback({ ...node.options, ...(isUndoDestructive && { id: repaired.transaction, force: true }) });
  expect(node.tree()).toEqual(before);
}

async function checkRejected(node: Node, { error: { code, message, at } }: RejectedCase) {
  const before = node.tree();
  const failure = await repair(node.options).catch((thrown) => thrown);
  expect(failure).toMatchObject({
    code,
    message: expect.stringMatching(message),
    remedy: expect.stringMatching(/\w/),
  });
  if (at) expect(node.placeOf(failure.location, at)).toBe(at);
  expect(node.tree()).toEqual(before);
}

function expectFindings(node: Node, found: ReportedFinding[], desired: Expected[]) {
  const placed = found.map(({ rule, severity, message, detail, remedy, location }, index) => {
    const like = desired[index];
    return {
      rule,
      severity,
      message,
      remedy,
      ...(like?.detail && { detail }),
      ...(like?.at && { at: node.placeOf(location, like.at) }),
    };
  });
  expect(placed).toEqual(
    desired.map(({ detail, remedy = /\w/, ...exact }) => ({
      rule: node.rule,
      ...exact,
      remedy: expect.stringMatching(remedy),
      ...(detail && { detail: expect.stringMatching(detail) }),
    })),
  );
}

/** In the form of `readTree`. An edited file keeps its mode. */
function withOutput(before: Record<string, string>, output: Tree) {
  const tree = { ...before };
  for (const [path, content] of Object.entries(output)) {
    if (content === null) delete tree[path];
    else if (typeof content === 'string' || Buffer.isBuffer(content))
      tree[path] = `${before[path]?.split(' ')[0] ?? '644'} ${content}`;
    else if ('link' in content) tree[path] = `-> ${content.link}`;
    else tree[path] = 'text' in content ? `${content.mode.toString(8)} ${content.text}` : '755';
    if (path.startsWith(STATE_DIR)) continue;
    for (let parent = posix.dirname(path); parent.length > 1; parent = posix.dirname(parent))
      tree[parent] ??= '755';
  }
  return tree;
}
