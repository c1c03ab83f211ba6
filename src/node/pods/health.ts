import { valueAt } from '../../data';
import type { Field } from '../../formats/document';
import { child, itemsOf, textOf } from '../../formats/field';
import { withPort } from '../../host/addresses';
import type { Pod } from './pod';

/** How to tell that a static pod works. */
export interface PodHealth {
  container: string;
  /** Where the kubelet probes it, if that can be reached from the host. */
  url: string | undefined;
}

export function healthOf({ field, containers }: Pod): PodHealth {
  const container = containers[0]?.field ?? field;
  const probes = ['readinessProbe', 'livenessProbe', 'startupProbe'].map((name) =>
    child(container, name, 'httpGet'),
  );
  const probe =
    valueAt(field.value, ['spec', 'hostNetwork']) === true ? probes.find(({ value }) => value) : undefined;
  return { container: textOf(container, 'name') ?? '', url: probe && urlOf(container, probe) };
}

function urlOf(container: Field, probe: Field): string | undefined {
  const given = child(probe, 'port').value;
  const named = itemsOf(container, 'ports').find((each) => textOf(each, 'name') === given);
  const port = named ? child(named, 'containerPort').value : given;
  const host = textOf(probe, 'host') ?? '127.0.0.1';
  const scheme = textOf(probe, 'scheme')?.toLowerCase() ?? 'http';
  const url = `${scheme}://${withPort(host, Number(port))}${textOf(probe, 'path') ?? '/'}`;
  return URL.canParse(url) ? url : undefined;
}
