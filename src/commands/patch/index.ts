import { writeInPlace } from '../../change/in-place';
import { desiredOf, selectedRules } from '../../change/options';
import type { RuleOptions } from '../../change/options';
import { attempt, PatcherError } from '../../errors';
import { findingFrom } from '../../finding';
import type { Host } from '../../host/host';
import { openHost } from '../../host/open';
import { profileHost, writableHost } from '../../host/profiles';
import { versionOption } from '../../kubeadm/version';
import type { Desired } from '../../node/desired';
import { flexVolumeDir } from '../../rules/flex-volume-dir';
import { counted } from '../../words';
import type { Report } from '../report';
import { gapsAmong, failureReport, reported, reportOf, versionPart } from '../reporting';
import { defaultConfigFor, emitPatches } from './emit-patches';
import { patchFile, patchInput } from './file';
import { noteOnProfile } from './flex-volume';
import { inputsAt } from './inputs';
import type { PatchedFile, PatchJob } from './job';
import { patchFinder } from './kustomize';
import { disagreementAmong, unnamedSiblings } from './minor-findings';
import { diffOf, streamOf } from './output';
import { relevanceFor } from './read/relevance';
import { siblingFinder } from './siblings';

export interface PatchOptions extends RuleOptions {
  /** Files and directories. `-` is standard input, which is also the default. */
  paths?: readonly string[] | undefined;
  /** Files and directories to leave out. */
  exclude?: readonly string[] | undefined;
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

/** Rewrites the named files, and nothing else. If one of them is broken, nothing is written or printed. */
export function patch(options: PatchOptions = {}): PatchReport {
  const { inPlace, diff, check, emitPatches: directory } = options;
  checkMode(options);
  const job = jobOf(options);
  const isPrinted = !inPlace && !diff && !check && directory === undefined;

  const { files, failures } = patchAll(options, job, isPrinted);
  const [failure, ...others] = failures;
  if (failure) {
    return {
      ...failureReport(failure),
      findings: others.map((each) => reported(findingFrom('input', each))),
    };
  }

  const changed = files.filter(({ before, after }) => before !== after);
  const fixed = files.flatMap((file) => file.fixed);
  const report = reportOf({
    ...(check && changed.length > 0 && { status: 'error' }),
    findings: [
      ...files.flatMap((file) => (check ? file.fixed.concat(file.findings) : file.findings)),
      ...(files.some(({ namesThisProgram }) => namesThisProgram)
        ? []
        : files.flatMap(({ commandFindings = [] }) => commandFindings)),
      ...unnamedSiblings(files),
      ...(changed.length > 0 ? disagreementAmong(files) : []),
    ],
    ...gapsAmong(files.flatMap(({ coverage = [] }) => coverage)),
    mended: check ? [] : fixed,
    changes: files.flatMap(({ changes }) => changes),
    diff: diff ? changed.map(diffOf).join('') : '',
    notes: [...notesOnProfile(options, job), ...noteOnDefaults(options), summaryOf(files, options, job)],
    ...(files.length === 1 && versionPart(files[0]?.version)),
  });
  if (directory !== undefined)
    return emitPatches(
      directory,
      files.flatMap(({ patches }) => patches),
      report,
    );
  if (inPlace) writeInPlace(changed);
  return isPrinted ? { ...report, output: streamOf(files) } : report;
}

/** Goes on past a broken file, so that one run names them all. */
function patchAll(
  { paths = [], exclude = [] }: PatchOptions,
  job: PatchJob,
  keepsUnchanged: boolean,
): { files: PatchedFile[]; failures: PatcherError[] } {
  if (paths.length === 0 && job.emitsPatches) {
    const defaults = patchFile(
      { path: "kubeadm's defaults", isFound: false },
      defaultConfigFor(job.version),
      job,
    );
    return { files: [defaults], failures: [] };
  }
  const files: PatchedFile[] = [];
  const failures: PatcherError[] = [];
  for (const input of inputsAt(paths.length > 0 ? paths : ['-'], exclude)) {
    const file = attempt(() => patchInput(input, job));
    if (file instanceof PatcherError) {
      // It is the options that are wrong, and every file would say the same.
      if (file.code === 'unusable-value') throw file;
      failures.push(file);
    } else {
      files.push(keepsUnchanged || file.before !== file.after ? file : { ...file, before: '', after: '' });
    }
  }
  return { files, failures };
}

function jobOf(options: PatchOptions): PatchJob {
  const rules = selectedRules(options);
  const desired = desiredOf(options);
  const host = hostFor(options, desired);
  return {
    host,
    desired,
    version: versionOption(options.kubernetesVersion),
    relevance: relevanceFor(rules, host, desired),
    rules,
    fixer: options.check
      ? '`kubeadm-patcher patch`'
      : options.diff && !options.inPlace
        ? 'The diff'
        : 'This run',
    emitsPatches: options.emitPatches !== undefined,
    isKustomizePatch: patchFinder(),
    siblingsOf: siblingFinder(),
  };
}

/** The caller's own machine is probed only if nothing else says what the files are meant for. */
function hostFor(options: PatchOptions, desired: Desired): Host {
  const namesHost = options.root !== undefined || options.mountinfo !== undefined;
  if (options.os !== undefined && !namesHost) return profileHost(options.os);
  return !namesHost && Object.values(desired).some((value) => value !== undefined)
    ? writableHost()
    : openHost(options);
}

function checkMode({ paths = [], inPlace, diff, check, emitPatches: directory }: PatchOptions): void {
  const usage = (message: string, remedy: string): PatcherError => new PatcherError('usage', message, remedy);
  if (inPlace && check) throw usage('--in-place contradicts --check', 'Give one of them.');
  if (directory !== undefined && (inPlace || diff || check))
    throw usage('--emit-patches leaves the files alone', 'Give it without --in-place, --diff and --check.');
  if (inPlace && (paths.length === 0 || paths.includes('-')))
    throw usage('--in-place cannot rewrite standard input', 'Name the files.');
}

function noteOnDefaults({ paths = [], emitPatches: directory }: PatchOptions): string[] {
  const note = "No file was named, so this is for kubeadm's defaults. Name `-` to read standard input.";
  return directory !== undefined && paths.length === 0 ? [note] : [];
}

function notesOnProfile({ os }: PatchOptions, { rules, host, desired }: PatchJob): string[] {
  const isAsked = rules.includes(flexVolumeDir) && desired.flexVolumeDir === undefined;
  return os !== undefined && isAsked ? noteOnProfile(os, host) : [];
}

/** The report's last line. It names what the files were judged against, so that a forgotten --os shows. */
function summaryOf(files: readonly PatchedFile[], options: PatchOptions, { host }: PatchJob): string {
  const { os, root, mountinfo, inPlace, diff, check, emitPatches } = options;
  const examined = files.filter(({ isSkipped }) => !isSkipped).length;
  const changed = files.filter(({ before, after }) => before !== after).length;
  const named = [os, root && `the host at ${root}`, mountinfo && `the mounts in ${mountinfo}`]
    .filter(Boolean)
    .join(' and ');
  const against =
    named || (host.kind === 'live' ? 'this machine, since no --os was given' : 'the desired values alone');
  const isDone = inPlace === true || (!diff && !check && emitPatches === undefined);
  return `Examined ${counted(examined, 'file')} against ${against}. ${isDone ? `Changed ${changed}` : `${changed} would change`}.`;
}
