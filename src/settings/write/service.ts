// Writes a service's flag where it wins.
import { PatcherError } from '../../errors';
import { refuse } from '../../finding';
import type { Action } from '../../finding';
import { usesOf, withFlag, withoutFlag } from '../../formats/command-line';
import type { Field } from '../../formats/document';
import { child, set, updateText } from '../../formats/field';
import { locationOf } from '../../formats/source';
import type { Host } from '../../host/host';
import { has, isEditable, probe } from '../../host/view';
import { splitVariableIn, variableOf } from '../../node/systemd/service';
import type { Carrier, Service } from '../../node/systemd/service';
import { dropInPath } from '../../node/systemd/unit';
import { SIGNATURE } from '../../signature';

const OVERRIDE = '90-kubeadm-patcher.conf';
// The name that OpenShift made customary.
const VARIABLE_DROP_INS: Record<string, string | undefined> = { 'node-ip': '80-nodeip.conf' };

export function canEdit(host: Host, { document: { source } }: Field): boolean {
  return source.home.kind === 'host-file' && isEditable(host, source.home.path);
}

export function setServiceFlag(host: Host, service: Service, name: string, value: string): Action[] {
  const write = (carrier: Carrier): Action[] => [
    carrier.update((line) => withFlag(line, carrier.dialect, name, value)),
  ];
  const winner = usesOf(service.args, name).at(-1);
  if (winner?.last.variable !== undefined && isForOneFlag(service, winner.last.variable))
    return setVariable(host, service, winner.last.variable, name, value);
  const current = winner?.first.carrier === winner?.last.carrier ? winner?.last.carrier : undefined;
  if (current && canEdit(host, current.field)) return write(current);

  // The last use wins, so look for a place that is expanded later, and that outlives a reboot.
  const isLasting = (field: Field): boolean =>
    canEdit(host, field) && probe(host, field.document.source.name).isPersistent;
  const later = service.words
    .slice((winner?.last.position ?? 0) + 1)
    .flatMap((word) => splitVariableIn(word) ?? []);
  for (const variable of later.reverse()) {
    const assignment = variableOf(service, variable);
    // kubeadm's own variables are left to the last: it rewrites them at every init and join.
    const file =
      assignment || variable === 'KUBELET_KUBEADM_ARGS' ? undefined : operatorFile(host, service, isLasting);
    if (assignment && isLasting(assignment.field)) return write(assignment);
    if (file) return [updateText(child(file, variable), (line) => withFlag(line, 'variable', name, value))];
  }
  if (canEdit(host, service.execStart.field)) return write(service.execStart);
  const line = withFlag(service.execStart.value, 'unit', name, value);
  return addDropIn(service, service.execStart.field, OVERRIDE, ['ExecStart=', `ExecStart=${line}`]);
}

/** A variable of the host's or the cloud's has other readers, and one that also names the node would rename it. */
function isForOneFlag(service: Service, variable: string): boolean {
  const origin = variableOf(service, variable)?.field.document.source.name ?? '';
  // OpenShift's unit has the kubelet listen on its node IP, and that should follow.
  const readers = service.words.filter(
    (word) => word.includes(`\${${variable}}`) && !word.startsWith('--address='),
  );
  return readers.length === 1 && /kubelet/i.test(variable + origin);
}

/** An environment file that the unit reads and that is the operator's to write: one that exists, if any does. */
function operatorFile(host: Host, service: Service, isLasting: (file: Field) => boolean): Field | undefined {
  const nameOf = (file: Field): string => file.document.source.name;
  const files = service.environmentFiles.filter(
    (file) => !nameOf(file).endsWith('/kubeadm-flags.env') && isLasting(file),
  );
  return files.findLast((file) => has(host, nameOf(file))) ?? files[0];
}

export function setVariable(
  host: Host,
  service: Service,
  variable: string,
  flag: string,
  value: string,
): Action[] {
  const assignment = variableOf(service, variable);
  if (assignment && canEdit(host, assignment.field)) return [assignment.update(() => value)];
  const defining = service.environmentFiles.findLastIndex(
    (file) => child(file, variable).value !== undefined,
  );
  if (!assignment || defining < 0) {
    const name = VARIABLE_DROP_INS[flag] ?? `80-${flag}.conf`;
    return addDropIn(service, assignment?.field, name, [`Environment="${variable}=${value}"`]);
  }
  // No Environment= can beat a file, but a later file can.
  const later = service.environmentFiles.slice(defining + 1).findLast((file) => canEdit(host, file));
  return later
    ? [set(child(later, variable), value)]
    : refuse(cannotEdit(assignment.field, `${variable} is set in a file that cannot be edited`));
}

/** `overridden` is the directive that the new one must beat. */
function addDropIn(
  { unit, execStart }: Service,
  overridden: Field | undefined,
  name: string,
  lines: string[],
): Action[] {
  const rival = overridden?.document.source.name.match(/\.d\/([^/]+)$/)?.[1];
  if (unit.dropIns.includes(name) || (rival !== undefined && rival > name)) {
    return refuse(
      cannotEdit(overridden ?? execStart.field, `a new drop-in named ${name} would not take effect`),
    );
  }
  const text = [SIGNATURE, '[Service]', ...lines, ''].join('\n');
  return [{ kind: 'create', path: dropInPath(unit.name, name), text }];
}

function cannotEdit(field: Field, message: string): PatcherError {
  return new PatcherError(
    'unsafe-edit',
    message,
    'Override it by hand, with `systemctl edit`.',
    locationOf(field),
  );
}

export function removeServiceFlag(host: Host, service: Service, name: string): Action[] {
  return usesOf(service.args, name).flatMap(({ first: { carrier = service.execStart } }) =>
    canEdit(host, carrier.field)
      ? [carrier.update((line) => withoutFlag(line, carrier.dialect, name))]
      : refuse(cannotEdit(carrier.field, `--${name} is set in a file that cannot be edited`)),
  );
}
