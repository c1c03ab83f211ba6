import type { ComponentName } from '../../kubeadm/components';

export interface Refusal {
  /** `loss`: data or a service is lost, or that cannot be ruled out. `publication`: every node could read a secret. */
  kind: 'loss' | 'publication';
  component: ComponentName;
  /** The settings whose change is refused. */
  settings: string[];
  /** What it would cost, as a sentence. */
  consequence: string;
  /** With the setting and the consequence. */
  message: string;
  /** The way that works, if there is one. */
  steps?: string | undefined;
}

/** A service is lost, although every probe passes. */
export interface Outage {
  component: ComponentName;
  setting: string;
  consequence: string;
  /** The way that works. */
  steps: string;
}

export function refusalFor({ component, setting, consequence, steps }: Outage): Refusal {
  const message = `with this change to ${setting}, the cluster would break although ${component} looks healthy. ${consequence}`;
  return { kind: 'loss', component, settings: [setting], consequence, message, steps };
}
