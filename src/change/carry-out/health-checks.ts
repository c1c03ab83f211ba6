// The proof that a changed static pod or a restarted service works.
import { readFileSync } from 'node:fs';
import { parseJson, textAt } from '../../data';
import type { Expectation } from '../../finding';
import { flagValues } from '../../formats/command-line';
import { creationFailureIn, fatalLineIn, isLasting } from '../../host/fatal-line';
import { cleanPath } from '../../host/files';
import { askProbe, getLocally, linesOf, whyUnhealthy } from '../../host/health';
import type { ContainerRun, ProbeResult } from '../../host/health';
import { argumentsOf, processesNamed } from '../../host/processes';
import { run, versionPrintedBy } from '../../host/programs';
import { invocationOf, mainProcessOf, recentLog } from '../../host/services';
import { KUBELET_UNIT } from '../../kubeadm/paths';
import { healthzUrlOf, programOf } from '../../node/kubelet';
import type { Kubelet } from '../../node/kubelet';
import { healthOf } from '../../node/pods/health';
import type { Pod } from '../../node/pods/pod';
import { runsOf } from '../../node/pods/runs';
import type { HealthCheck } from '../health-check';

// A service that dies on its new configuration does so within this time.
const SETTLING = 2_000;
// For a pod that has no HTTP probe.
const UNPROBED_SETTLING = 15_000;
// Reading the journal takes processor time from the pod that is starting.
const BETWEEN_LOG_READS = 5_000;
// As the kubelet's default failureThreshold.
export const PROBE_FAILURES = 3;
const SERVING = /Serving securely on/;
const KUBELET_CLIENT = '/etc/kubernetes/pki/apiserver-kubelet-client';

export function isKubeletRunning(): boolean {
  return invocationOf(KUBELET_UNIT) !== undefined || processesNamed('kubelet').length > 0;
}

export async function whyPodUnhealthy(pod: Pod, kubelet: Kubelet | undefined): Promise<string | undefined> {
  const { url } = healthOf(pod);
  if (url !== undefined) return whyUnhealthy(url);
  return runsOf(pod, kubelet).length > 0 ? undefined : 'its container has never started';
}

/** What is taken for broken never has its change undone, so one late answer must not decide that. */
async function isHealthy(whyNot: () => Promise<string | undefined>): Promise<boolean> {
  for (let failures = 0; failures < PROBE_FAILURES; failures++) {
    if ((await whyNot()) === undefined) return true;
  }
  return false;
}

/** The old process answers for a while after the write, so a container of the new manifest must have started. */
export function podCheck(pod: Pod, kubelet: Kubelet | undefined, old: Pod): HealthCheck {
  return {
    subject: pod.name,
    observe: async () => {
      const known = runsOf(pod, kubelet);
      const lastUid = known.at(-1)?.uid;
      const wasHealthy = await isHealthy(() => whyPodUnhealthy(old, kubelet));
      const kubeletLog = logFromNow(KUBELET_UNIT);
      const complaints = (): string[] =>
        kubeletLog().filter((line) => line.startsWith('E') && line.includes(pod.name));
      // A broken pod may come back under its own UID, once what it lacked is there.
      const newRuns = (): ContainerRun[] =>
        runsOf(pod, kubelet).filter(
          ({ id, uid }) => (!wasHealthy || uid !== lastUid) && !known.some((each) => each.id === id),
        );
      let latest: ProbeResult | undefined;
      let hasAnswered = false;
      return {
        wasHealthy,
        whyNotReplaced: async () => {
          latest = await probeRun(newRuns().at(-1), pod);
          hasAnswered ||= latest.status !== undefined;
          return latest.cause;
        },
        // It may have served and exited between two probes.
        hasServed: () =>
          hasAnswered || newRuns().some((each) => linesOf(each).some((line) => SERVING.test(line))),
        whyNotRestored: () => whyPodUnhealthy(old, kubelet),
        whyHopeless: () => {
          if (latest?.status === 401) return `it refuses the kubelet's probes: ${latest.cause ?? ''}`;
          const own = newRuns().filter(({ uid }) => uid !== lastUid);
          const logs = own.map(linesOf);
          const fatal = logs.map(fatalLineIn).findLast((line) => line !== undefined && isLasting(line));
          if (fatal !== undefined || logs.flat().some(Boolean)) return fatal;
          // Of a pod that was broken before, the kubelet's complaints may be about the old one.
          return creationFailureIn(
            complaints().filter((line) => wasHealthy || own.some(({ uid }) => line.includes(uid))),
          );
        },
        evidence: () => {
          const lines = newRuns().flatMap(linesOf);
          const kubeletSays = creationFailureIn(complaints()) ?? complaints().at(-1);
          return [fatalLineIn(lines), lines.at(-1), kubeletSays].find(Boolean);
        },
      };
    },
  };
}

async function probeRun(run: ContainerRun | undefined, pod: Pod): Promise<ProbeResult> {
  if (!run) return { cause: 'the kubelet has not started the new pod' };
  const { url } = healthOf(pod);
  const isUnproved = url === undefined && Date.now() - run.started < UNPROBED_SETTLING;
  if (isUnproved || fatalLineIn(linesOf(run))) return { cause: 'its container has not stayed up yet' };
  return url === undefined ? { cause: undefined } : askProbe(url);
}

function logFromNow(unit: string): () => string[] {
  const since = Date.now();
  let latest = { at: performance.now(), lines: new Array<string>() };
  return () => {
    if (performance.now() - latest.at > BETWEEN_LOG_READS)
      latest = { lines: recentLog(unit, since), at: performance.now() };
    return latest.lines;
  };
}

export function serviceCheck(
  unit: string,
  kubelet: Kubelet | undefined,
  expectations: readonly Expectation[],
): HealthCheck {
  const healthz = unit === KUBELET_UNIT && kubelet ? healthzUrlOf(kubelet) : undefined;
  const whyDown = async (): Promise<string | undefined> => {
    if (!run('systemctl', ['is-active', '--quiet', unit]).isOk) return `${unit} is not running`;
    return healthz === undefined ? undefined : whyUnhealthy(healthz);
  };
  let seen = { invocation: '', since: 0 };
  const whyUnsettled = async (): Promise<string | undefined> => {
    const invocation = invocationOf(unit) ?? '';
    if (invocation !== seen.invocation) seen = { invocation, since: performance.now() };
    return (
      (await whyDown()) ??
      (performance.now() - seen.since < SETTLING ? `${unit} keeps restarting` : undefined)
    );
  };
  return {
    subject: unit,
    observe: async () => {
      const log = logFromNow(unit);
      const wasHealthy = await isHealthy(whyDown);
      return {
        wasHealthy,
        whyNotReplaced: async () => (await whyUnsettled()) ?? whyNotInEffect(expectations),
        whyNotRestored: whyUnsettled,
        hasServed: () => false,
        // A unit that was failing goes on to log its old complaint until it is restarted.
        whyHopeless: () => [fatalLineIn(log())].find((line) => wasHealthy && line && isLasting(line)),
        evidence: () => log().findLast((line) => /^[EF]\d|level=(error|fatal)|error/i.test(line)),
      };
    },
  };
}

/** By the kubelet's own account where a control plane's certificate can ask for it; else by its command line. */
async function whyNotInEffect(expectations: readonly Expectation[]): Promise<string | undefined> {
  const config = expectations.some(({ field }) => field) ? await kubeletConfigz() : undefined;
  const args = argumentsOf(mainProcessOf(KUBELET_UNIT) ?? 0);
  for (const { flag, field, value } of expectations) {
    const actual =
      (field && textAt(parseJson(config ?? ''), 'kubeletconfig', field)) ?? flagValues(args, flag).at(-1);
    const isUnknowable = actual === undefined && field !== undefined;
    if (!isUnknowable && cleanPath(actual ?? '') !== value)
      return `the kubelet runs with --${flag}=${actual ?? ''}, not ${value}`;
  }
  return undefined;
}

async function kubeletConfigz(): Promise<string | undefined> {
  try {
    const client = {
      cert: readFileSync(`${KUBELET_CLIENT}.crt`),
      key: readFileSync(`${KUBELET_CLIENT}.key`),
    };
    return (await getLocally('https://127.0.0.1:10250/configz', client)).body;
  } catch {
    return undefined;
  }
}

/** Mid-upgrade, a restart would start a kubelet that is newer than its API server. */
export function whyNotRestart(unit: string, kubelet: Kubelet | undefined): string | undefined {
  const [running] = unit === KUBELET_UNIT ? processesNamed('kubelet') : [];
  const program = kubelet && programOf(kubelet);
  if (!running || program === undefined) return undefined;
  const [old, onDisk] = [`/proc/${running.pid}/exe`, program].map((each) =>
    versionPrintedBy(each, '--version'),
  );
  return old && onDisk && old !== onDisk
    ? `The kubelet was not restarted: ${old} is running, but ${onDisk} is on disk.`
    : undefined;
}
