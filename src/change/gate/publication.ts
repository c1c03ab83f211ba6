// Every node can read the stored configuration, so nothing that may be a secret is added to it unasked.
import { COMPONENTS, KUBELET } from '../../kubeadm/components';
import type { ComponentName } from '../../kubeadm/components';
import { configIn } from '../../node/snapshot';
import type { Snapshot } from '../../node/snapshot';
import { controlPlanesOf } from '../../settings/effects/control-planes';
import { kubeletSettings } from '../../settings/kubelet-settings';
import { mayBeSecret } from '../../settings/persist/private-values';
import { settingsOf } from '../../settings/read';
import { compare } from '../../settings/setting';
import type { Settings } from '../../settings/setting';
import type { Refusal } from './refusal';

const CONSEQUENCE = 'It may be a secret, and every node can read the shared configuration.';

export function publicationRefusals(before: Snapshot, after: Snapshot): Refusal[] {
  return COMPONENTS.flatMap((component) => {
    const [old, fresh] = [sharedSettings(before, component), sharedSettings(after, component)];
    return (old && fresh ? compare(old, fresh) : [])
      .filter(({ actual }) => actual && mayBeSecret(component, actual))
      .map(({ name }): Refusal => {
        const message = `${name} of ${component} is not shared. ${CONSEQUENCE}`;
        return { kind: 'publication', component, settings: [name], consequence: CONSEQUENCE, message };
      });
  });
}

function sharedSettings(snapshot: Snapshot, component: ComponentName): Settings | undefined {
  if (component === KUBELET) {
    const config = configIn(snapshot)?.kubelet;
    return config && kubeletSettings(config);
  }
  const container = controlPlanesOf(snapshot).shared.pods.get(component);
  return typeof container === 'object' ? settingsOf(container) : undefined;
}
