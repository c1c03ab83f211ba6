// The API versions of kubeadm's config, and of the components' own config files.
import type { RuleFinding } from '../../finding';
import { programOf } from '../../kubeadm/accepted/judge';
import { factsOf } from '../../kubeadm/flags';
import { apiOf } from '../../kubeadm/api';
import type { KubeadmConfig } from '../../node/config';
import { settingInFile } from '../../node/named-paths';
import { whereIs } from '../../formats/located';
import { removalOf } from '../../kubeadm/flags/facts';
import { runningRelease } from '../../node/releases';
import type { Snapshot } from '../../node/snapshot';
import type { Reading } from './releases';

export function componentApiFindings({ host, node }: Snapshot, reading: Reading): RuleFinding[] {
  const { name: component, component: container, args, running, coming } = reading;
  const flag = args.findLast(({ name }) => factsOf(component, name).config?.apis);
  const config = flag && factsOf(component, flag.name).config;
  const path = node && flag?.value;
  const setting =
    !container.isGenerated && path ? settingInFile(host, container, path, 'apiVersion') : undefined;
  const apiVersion = setting?.value ?? '';
  const removed = (config && removalOf(config, apiVersion)) ?? Infinity;
  const release = coming.find((each) => each >= removed);
  // What the present release does not read is for `component-start`.
  if (release === undefined || (running ?? 0) >= removed) return [];
  return [
    {
      severity: 'at-risk',
      message: `${programOf(component, release)} will not read ${apiVersion}, which was removed in 1.${removed}`,
      location: whereIs(setting),
      remedy: `Rewrite the file as ${config?.apis?.successor ?? ''}.`,
      due: { release, setting: apiVersion },
    },
  ];
}

export function kubeadmApiFindings(snapshot: Snapshot, config: KubeadmConfig): RuleFinding[] {
  const { api, field } = apiOf(config.field) ?? {};
  const isStored = config === snapshot.cluster?.config;
  // Each upgrade stores it again in the newest API, so only the next step reads this copy.
  const next = Math.min(
    config.version?.minor ?? 0,
    isStored ? (runningRelease(snapshot) ?? Infinity) + 1 : Infinity,
  );
  if (!api || next <= api.releases.last) return [];
  const upload = isStored
    ? ' Save it to OLD first, and store the result with `kubeadm init phase upload-config kubeadm --config NEW`.'
    : '';
  const { source } = config.field.document;
  const old = source.home.kind === 'file' ? source.name : 'OLD';
  return [
    {
      severity: 'at-risk',
      message: `kubeadm 1.${next} will not read ${api.name}, which was removed in 1.${api.releases.last + 1}`,
      location: whereIs({ field }),
      remedy: `With kubeadm 1.${api.releases.last}, run \`kubeadm config migrate --old-config ${old} --new-config NEW\`.${upload}`,
      due: { release: api.releases.last + 1, setting: `${source.name} ${api.name}` },
    },
  ];
}
