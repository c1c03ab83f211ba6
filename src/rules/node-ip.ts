import { PatcherError } from '../errors';
import type { RuleFinding } from '../finding';
import { whereIs } from '../formats/located';
import type { Located } from '../formats/located';
import { flagOf } from '../node/component';
import type { Component } from '../node/component';
import { addressesIn, whyInvalidNodeIp, isUnspecified } from '../node/desired';
import { isNodeKubelet } from '../node/kubelet';
import { kubeletsOf } from '../node/snapshot';
import type { Snapshot } from '../node/snapshot';
import { cancelledUses } from '../node/systemd/flags';
import { pin } from '../settings/write/kubelet-options';
import { stopping } from './rule';
import type { Rule } from './rule';

const FLAG = 'node-ip';
const ASK = 'Choose the address with `kubeadm-patcher repair --node-ip ADDRESS --restart`.';

export const nodeIp: Rule = {
  name: 'node-ip',
  summary: "The kubelet's effective --node-ip is valid, belongs to this host and is the desired one.",
  why: 'On a host with several addresses the kubelet guesses, and a wrong guess breaks logs, exec and most pod networks. A flag that is invalid, never expanded or cancelled by a later file fails almost silently.',
  fix: 'An address is changed only to a desired one, from --node-ip or KUBELET_NODE_IP in an --env-file. It is written where it wins. Where the unit passes ${KUBELET_NODE_IP}, that variable is set: in the file that defines it, else in the drop-in 80-nodeip.conf.',
  options: ['nodeIp'],
  check: (snapshot) => {
    const { node, desired } = snapshot;
    const kubelets = kubeletsOf(snapshot);
    if (node && kubelets.length === 0 && desired.nodeIp !== undefined) {
      throw new PatcherError(
        'unusable-value',
        '--node-ip has no kubelet to go to',
        'Install its unit first, or name a --config.',
      );
    }
    return kubelets.flatMap(
      (kubelet) =>
        findingIn(snapshot, kubelet) ??
        (desired.nodeIp === undefined ? ineffectiveUse(kubelet) : undefined) ??
        [],
    );
  },
};

function ineffectiveUse(kubelet: Component): RuleFinding | undefined {
  if (!isNodeKubelet(kubelet)) return undefined;
  const uses = kubelet.uses(FLAG);
  const winner = uses.at(-1);
  const overridden = uses.map((use) => ({
    ...use,
    reason: `${winner?.field.document.source.name ?? ''} gives the flag again, and wins`,
  }));
  const loser = [...cancelledUses(kubelet.service, FLAG), ...overridden].find(
    ({ value }) => value !== '' && value !== winner?.value,
  );
  if (loser) {
    return {
      severity: 'warning',
      message: `the node IP ${loser.value} never reaches the kubelet: ${loser.reason}`,
      location: whereIs(loser),
      remedy: `Delete this setting. If it is the right one, run \`kubeadm-patcher repair --node-ip ${loser.value} --restart\`.`,
    };
  }
  if (winner?.value !== '') return undefined;
  return {
    severity: 'warning',
    message: `--${FLAG} is empty, so the kubelet guesses its address`,
    location: whereIs(winner),
    remedy: ASK,
  };
}

function findingIn(snapshot: Snapshot, kubelet: Component): RuleFinding | undefined {
  const { subject } = kubelet;
  const { severity } = stopping(kubelet);
  const { nodeIp: desired } = snapshot.desired;
  const setting = flagOf(kubelet, FLAG);
  if (desired === undefined) {
    const cause = setting && whyUnusable(snapshot, kubelet, setting);
    return cause
      ? {
          severity,
          message: `the node IP of ${subject} ${cause}`,
          location: whereIs(setting),
          remedy: ASK,
        }
      : undefined;
  }
  const foreign = foreignAddress(snapshot, kubelet, desired);
  if (foreign)
    throw new PatcherError('unusable-value', `--node-ip ${foreign}`, 'Name an address of this host.');
  if (setting && addressesIn(setting.value).join(',') === desired) return undefined;
  return {
    severity,
    message: setting?.value
      ? `${subject} has the node IP ${setting.value}, not ${desired}`
      : `${subject} is not given the node IP ${desired}`,
    location: whereIs(setting),
    isRequested: true,
    remedy: { does: `sets --${FLAG}=${desired}`, actions: pin(kubelet, { flag: FLAG }, desired) },
  };
}

function whyUnusable(snapshot: Snapshot, kubelet: Component, { value }: Located): string | undefined {
  if (value === '') return undefined;
  // systemd expands `$NAME` only as a whole word, and never inside another variable.
  if (value.includes('$')) return `is the text ${value}, which is never expanded`;
  const cause = whyInvalidNodeIp(value);
  return cause === undefined
    ? foreignAddress(snapshot, kubelet, value)
    : `is invalid: ${JSON.stringify(value)} ${cause}`;
}

function foreignAddress({ node }: Snapshot, kubelet: Component, value: string): string | undefined {
  // A cloud provider may know the node by an address that no interface has.
  const own = flagOf(kubelet, 'cloud-provider')?.value === 'external' ? undefined : node?.addresses();
  const foreign =
    own && addressesIn(value).find((address) => !isUnspecified(address) && !own.includes(address));
  return (
    foreign &&
    `is not on this host: ${foreign} is none of ${own.filter((each) => !whyInvalidNodeIp(each)).join(', ') || 'its addresses'}`
  );
}
