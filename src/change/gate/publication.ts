// Every node can read the stored configuration, so nothing that may be a secret is added to it unasked.
import { mayBeSecret } from '../../settings/persist/private-values';
import { CONTROL_PLANE, KUBELET } from '../../node/component';
import type { ComponentName } from '../../node/component';
import { configIn } from '../../settings/drift';
import { kubeletSettings } from '../../settings/kubelet-settings';
import { compare } from '../../settings/setting';
import type { Settings } from '../../settings/setting';
import { controlPlanesOf } from '../../settings/effects/control-planes';
import type { Snapshot } from '../../node/snapshot';
import type { Refusal } from './refusal';

const CONSEQUENCE = 'It may be a secret, and every node can read the shared configuration.';

export function publicationRefusals(before: Snapshot, after: Snapshot): Refusal[] {
  return ([...CONTROL_PLANE, KUBELET] as const).flatMap((component) => {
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
  const view = controlPlanesOf(snapshot).shared.pods.get(component);
  return typeof view === 'object' ? view.settings : undefined;
}
