// Asks a component's own program about a configuration that it has yet to run with.
import { attempt, PatcherError } from '../../errors';
import type { Finding } from '../../finding';
import { whereIs } from '../../formats/located';
import { tagOf } from '../../host/containers/image';
import { runtimeAt } from '../../host/containers/runtime';
import type { Runtime } from '../../host/containers/runtime';
import {
  hasLeftovers,
  removeLeftovers,
  runThrowaway,
  SECONDS_TO_ANSWER,
} from '../../host/containers/throwaway';
import { runAsync } from '../../host/programs';
import type { ControlPlaneName, Flag } from '../../kubeadm/components';
import { versionOfImage } from '../../kubeadm/version';
import { imageOf } from '../../node/component';
import type { Component } from '../../node/component';
import { runtimeEndpointOf } from '../../node/kubelet';
import { releaseOf } from '../../node/pods/release';
import type { Snapshot } from '../../node/snapshot';
import { componentStart } from '../../rules/component-start';
import type { Coverage } from '../../rules/rule';
import type { WaitPolicy } from '../health-check';
import { counting } from '../progress';
import { answerFrom, hasStarted, IMAGE_IS_MISSING, notRehearsed } from './answer';
import type { Answer } from './answer';
import { filesReadBy, keysReadBy, timesOf } from '../../node/files/opened';
import { blameFor } from './blame';
import type { Blame } from './blame';
import { containerFor } from './container';
import { coverageFrom } from './coverage';
import type { Rehearsed } from './coverage';
import { presentIn, standingOf } from './standing';

export interface Candidate {
  name: ControlPlaneName;
  component: Component;
  /** `present`: as its manifest is. `planned`: as a plan would leave it. `next`: as an upgrade will write it. */
  role: 'present' | 'planned' | 'next';
  /** Flags that we only expect kubeadm to write. A complaint about one says nothing of the node. */
  guessed?: readonly Flag[];
  isImageMissing?: boolean;
}

export interface RehearsalPolicy extends Pick<WaitPolicy, 'onProgress'> {
  /** Nothing runs here, or nobody wants to know, so no rehearsal is missed either. */
  isOff: boolean;
  /** Why none can be held. */
  obstacle: string | undefined;
}

/** Those of one command, which asks each question once however often it plans. */
export class Rehearsals {
  private readonly answers = new Map<string, Answer>();
  private readonly held = new Map<string, Rehearsed>();
  private readonly started: Component[] = [];
  private isSwept = false;

  constructor(private readonly policy: RehearsalPolicy) {}

  get isOff(): boolean {
    return this.policy.isOff;
  }

  /** One at a time, so that the node has to spare the memory of one. `now` is the node as it is. */
  async refusals(candidates: readonly Candidate[], now: Snapshot): Promise<Finding[]> {
    if (this.isOff) return [];
    const runtime = this.runtimeOf(now);
    const isSweepDue =
      typeof runtime === 'object' && !this.isSwept && (candidates.length > 0 || hasLeftovers());
    const sweep = isSweepDue ? removeLeftovers(runtime) : undefined;
    this.isSwept ||= isSweepDue;

    const findings: Finding[] = [];
    for (const candidate of candidates) {
      const { name, component, role } = candidate;
      const { answer, blame } =
        typeof runtime === 'string'
          ? { answer: notRehearsed(runtime) }
          : await this.judge(candidate, now, runtime);
      this.held.set(`${name} ${role}`, { name, image: imageOf(component), answer });
      if (answer.kind === 'accepted') this.noteStarted(component);
      if (answer.kind === 'refused') findings.push(findingOn(candidate, answer.complaint, blame));
    }
    await sweep;
    return findings;
  }

  /** The program has started with these flags, in a rehearsal or in its pod. */
  noteStarted(component: Component): void {
    this.started.push(component);
  }

  /** Where a table and the program disagree, the program is right. */
  disproves({ claim, component: subject }: Finding): boolean {
    return this.started.some(
      (component) =>
        claim !== undefined &&
        component.name === subject &&
        [undefined, releaseOf(component, versionOfImage(imageOf(component))?.text)].includes(claim.release) &&
        component.args.some(({ name, value }) => name === claim.flag.name && value === claim.flag.value),
    );
  }

  /** Nothing if the runtime does not tell. */
  async images(now: Snapshot): Promise<string[] | undefined> {
    const runtime = this.runtimeOf(now);
    const listing =
      typeof runtime === 'string' ? undefined : await runAsync(runtime.tool, runtime.listImages, {}, 30_000);
    return listing?.isOk ? listing.output.split('\n') : undefined;
  }

  coverage(): Omit<Coverage, 'notRelevant'> {
    return coverageFrom([...this.held.values()]);
  }

  /** Or why there is none to use. */
  private runtimeOf({ node }: Snapshot): Runtime | string {
    return this.policy.obstacle ?? runtimeAt(node?.kubelet && runtimeEndpointOf(node.kubelet));
  }

  /** Only an exit that is the configuration's fault stays a refusal. */
  private async judge(
    { name, component, role, guessed = [], isImageMissing }: Candidate,
    now: Snapshot,
    runtime: Runtime,
  ): Promise<{ answer: Answer; blame?: Blame | undefined }> {
    const answer = isImageMissing ? IMAGE_IS_MISSING : await this.ask(component, name, now, runtime);
    if (answer.kind !== 'refused') return { answer };
    const present = presentIn(now, name);
    const blame = blameFor(answer.complaint, component, name, present, now.host);
    if (blame && guessed.some((flag) => flag.name === blame.flag.name))
      return { answer: notRehearsed(`it is not known whether kubeadm writes --${blame.flag.name}`) };
    if (!present || role === 'present' || blame?.isNew) return { answer, blame };

    // The present pod is the control. Where its files have changed, it proves nothing.
    const standing = await standingOf(present, name, now);
    const isExcusable = standing === 'proved' || (standing === 'down' && role === 'planned');
    const control = isExcusable ? await this.ask(present, name, now, runtime) : undefined;
    if (control?.kind !== 'refused') return { answer, blame };
    // A change that mends one of two faults is a good change.
    if (standing === 'down') return { answer: notRehearsed('it does not start without the change either') };
    return isSameComplaint(control.complaint, answer.complaint)
      ? { answer: notRehearsed(`the pod that runs fails it too: ${answer.complaint.replace(/\s+/g, ' ')}`) }
      : { answer, blame };
  }

  private async ask(
    component: Component,
    name: ControlPlaneName,
    now: Snapshot,
    runtime: Runtime,
  ): Promise<Answer> {
    const container = attempt(() => containerFor(component, name, now));
    if (container instanceof PatcherError) return notRehearsed(container.message);
    if (typeof container === 'string') return notRehearsed(container);
    // The pod's mounts: a directory that the kubelet has made since is as empty as its stand-in was.
    const mounts = component.mounts.map(({ hostPath, mountPath }) => [hostPath, mountPath]);
    const times = filesReadBy(component, name, now.host).map((file) => timesOf(file, component, now.host));
    const question = JSON.stringify([{ ...container, mounts }, times]);
    const known = this.answers.get(question);
    if (known) return known;
    const message = `rehearsing ${name} ${tagOf(container.image)}`;
    this.policy.onProgress({ message });
    const run = runThrowaway(runtime, container, hasStarted(name));
    const ending = await counting({ message, limit: SECONDS_TO_ANSWER }, this.policy, run);
    // Only a program that has exited is quoted.
    const keys = ending.kind === 'exit' ? keysReadBy(component, name, now.host) : [];
    const answer = answerFrom(ending, container, keys);
    this.answers.set(question, answer);
    return answer;
  }
}

/** Go prints the addresses of some values, which differ from run to run. */
function isSameComplaint(a: string, b: string): boolean {
  return a.replace(/0x[\da-f]+/g, '') === b.replace(/0x[\da-f]+/g, '');
}

function findingOn(
  { name, component, role }: Candidate,
  complaint: string,
  blame: Blame | undefined,
): Finding {
  const isNext = role === 'next';
  const subject = isNext ? `${name} ${tagOf(imageOf(component))} will` : `${name} does`;
  const culprit = blame && `${blame.isInFile ? 'the file of ' : ''}--${blame.flag.name}`;
  return {
    rule: componentStart.name,
    component: name,
    severity: isNext ? 'at-risk' : 'error',
    message: `${subject} not start${culprit ? ` with ${culprit}` : ''}`,
    detail: `In a rehearsal, it said: ${complaint}`,
    location: blame?.location ?? (isNext ? undefined : whereIs(component)),
    remedy: 'Correct what it names, with `kubeadm-patcher set` or `unset` if it is a flag.',
  };
}
