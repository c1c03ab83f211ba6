import { isAbsolute, relative } from 'node:path';
import { writeInPlace } from '../change/in-place';
import { attempt, PatcherError } from '../errors';
import { findingFrom } from '../finding';
import { unifiedDiff } from '../formats/diff';
import { openHost } from '../host/host';
import type { Host } from '../host/host';
import { profileHost, writableHost } from '../host/profiles';
import { probe } from '../model/host-view';
import type { InputContext } from '../model/input-snapshot';
import { DEFAULT_FLEX_VOLUME_DIR } from '../model/paths';
import { relevanceFor } from '../model/relevance';
import { versionOption } from '../model/version';
import type { Wanted } from '../model/wanted';
import { DEFAULT_CONFIG, emitPatches, patchesOf } from './emit-patches';
import { inputsAt, STANDARD_INPUT } from './inputs';
import type { Input } from './inputs';
import { leftOver } from './mend';
import { selectedRules, wantedOf } from './options';
import type { RuleOptions } from './options';
import { patchFile, readText } from './patch-file';
import type { Report } from './report';
import { failureReport, reported, reportedChanges, reportOf, versionPart } from './reporting';

export interface PatchOptions extends RuleOptions {
  /** Files and directories. `-` is standard input, which is also the default. */
  paths?: readonly string[] | undefined;
  /** Assume this distribution's layout instead of probing a host. */
  os?: string | undefined;
  inPlace?: boolean | undefined;
  diff?: boolean | undefined;
  /** Only report what would change. */
  check?: boolean | undefined;
  /** Write the fix to this directory as kubeadm patches, and leave the files alone. */
  emitPatches?: string | undefined;
}

export interface PatchReport extends Report {
  /** The whole result, unless `inPlace`, `diff`, `check` or `emitPatches` is set. */
  output?: string;
}

interface Result {
  name: string;
  before: string;
  after: string;
  isYaml: boolean;
}

/** Rewrites the named files, and nothing else. If one of them is broken, nothing is written or printed. */
export function patch(options: PatchOptions = {}): PatchReport {
  const { paths = [], inPlace, diff, check, emitPatches: directory } = options;
  const rules = selectedRules(options);
  const context = contextOf(options);
  const isPrinted = !inPlace && !diff && !check && directory === undefined;
  const usesDefaults = directory !== undefined && paths.length === 0;
  const inputs = usesDefaults
    ? [{ path: "kubeadm's defaults", isFound: false }]
    : inputsAt(paths.length > 0 ? paths : ['-']);
  checkMode(options, inputs);

  const report = reportOf({ notes: notesOn(options, context.host) });
  const results: Result[] = [];
  const failures: PatcherError[] = [];
  const patches: [string, string][] = [];
  for (const input of inputs) {
    const file = attempt(() => {
      const text = usesDefaults ? DEFAULT_CONFIG : readText(input, context);
      return text === undefined ? text : patchFile(input, text, context, rules);
    });
    if (file instanceof PatcherError && file.code === 'unusable-value') throw file;
    if (file instanceof PatcherError) failures.push(file);
    if (file === undefined || file instanceof PatcherError) continue;

    const { source, text, mending } = file;
    if (isPrinted || text !== source.text)
      results.push({
        name: input.path,
        before: source.text,
        after: text,
        isYaml: source.format.name === 'YAML',
      });
    if (!mending) continue;
    for (const finding of mending.mended)
      (check ? report.findings : report.mended).push(
        reported(finding, check ? '`kubeadm-patcher patch`' : 'This run'),
      );
    for (const finding of leftOver(mending, false)) report.findings.push(reported(finding));
    for (const change of reportedChanges(mending.plan.changes.values())) report.changes.push(change);
    if (directory !== undefined) patches.push(...patchesOf(mending));
    if (inputs.length === 1) Object.assign(report, versionPart(mending.after.version));
  }

  const [failure, ...others] = failures;
  if (failure)
    return {
      ...failureReport(failure),
      findings: others.map((each) => reported(findingFrom('input', each))),
    };
  const { status, exitCode } = reportOf(
    check && results.length > 0 ? { status: 'error' } : { findings: report.findings },
  );
  const outcome = { ...report, status, exitCode, diff: diff ? results.map(diffOf).join('') : '' };
  if (directory !== undefined) return emitPatches(directory, patches, outcome);
  if (inPlace) writeInPlace(results);
  return isPrinted ? { ...outcome, output: streamOf(results) } : outcome;
}

function contextOf(options: PatchOptions): InputContext {
  const wanted = wantedOf(options);
  const host = hostFor(options, wanted);
  return {
    host,
    wanted,
    version: versionOption(options.kubernetesVersion),
    relevance: relevanceFor(host, wanted),
  };
}

/** The caller's own machine is probed only if nothing else says what the files are meant for. */
function hostFor(options: PatchOptions, wanted: Wanted): Host {
  const namesHost = options.root !== undefined || options.mountinfo !== undefined;
  if (options.os !== undefined && namesHost) {
    throw new PatcherError(
      'usage',
      '--os contradicts --root and --mountinfo',
      'Either name a distribution or give a host to probe.',
    );
  }
  if (options.os !== undefined) return profileHost(options.os);
  return !namesHost && Object.values(wanted).some((value) => value !== undefined)
    ? writableHost()
    : openHost(options);
}

function checkMode(
  { inPlace, diff, check, emitPatches: directory }: PatchOptions,
  inputs: readonly Input[],
): void {
  const usage = (message: string, remedy: string): PatcherError => new PatcherError('usage', message, remedy);
  if (inPlace && check) throw usage('--in-place contradicts --check', 'Give one of them.');
  if (directory !== undefined && (inPlace || diff || check))
    throw usage('--emit-patches leaves the files alone', 'Give it without --in-place, --diff and --check.');
  if (inPlace && inputs.some(({ path }) => path === STANDARD_INPUT))
    throw usage('--in-place cannot rewrite standard input', 'Name the files.');
}

function notesOn({ os, flexVolumeDir }: PatchOptions, host: Host): string[] {
  if (os === undefined || flexVolumeDir !== undefined) return [];
  const { reason, resolved } = probe(host, DEFAULT_FLEX_VOLUME_DIR);
  const why = resolved === DEFAULT_FLEX_VOLUME_DIR ? 'is writable' : `is a link to ${resolved}`;
  return reason === undefined ? [`${os} needs no FlexVolume change: the default directory ${why}.`] : [];
}

/** As `git apply` takes it, in the current directory. */
function diffOf({ name, before, after }: Result): string {
  const local = relative('.', name);
  const path = local.startsWith('../') && isAbsolute(name) ? name.slice(1) : local;
  return unifiedDiff({ name: `a/${path}`, text: before }, { name: `b/${path}`, text: after }, 'none');
}

function streamOf(results: readonly Result[]): string {
  if (results.length === 1) return results[0]?.after ?? '';
  const misfit = results.find(({ isYaml, before, after }) => !isYaml && before !== after);
  if (misfit)
    throw new PatcherError(
      'usage',
      'TOML cannot be printed in a stream with other files',
      'Use --in-place or --diff.',
      { file: misfit.name },
    );
  return results
    .filter(({ isYaml }) => isYaml)
    .map(({ after }, index) => {
      const text = after.replace(/^\ufeff/, '');
      return `${index === 0 || /^---\s/.test(text) ? '' : '---\n'}${text}${text === '' || text.endsWith('\n') ? '' : '\n'}`;
    })
    .join('');
}
