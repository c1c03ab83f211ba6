// A service's flags: those that reach it, and those that do not.
import { withoutMark } from '../../formats/byte-order-mark';
import { splitWords, usesOf } from '../../formats/command-line';
import type { FlagUse } from '../../formats/command-line';
import type { Field } from '../../formats/document';
import type { Located } from '../../formats/located';
import { variableOf } from './service';
import type { Argument, Service } from './service';

export function serviceUses(service: Service, name: string): Located[] {
  return usesOf(service.args, name).map((use) => ({ value: use.value, field: originOf(service, use) }));
}

/** Uses of a flag that are written down but never reach the program, each with the reason. */
export function cancelledUses(service: Service, name: string): (Located & { reason: string })[] {
  const references = service.words.join(' ');
  const supplying = usesOf(service.args, name).at(-1)?.last.variable;
  return service.assignments.flatMap((assignment) => {
    const valid = withoutMark(assignment.name).replace(/^export\s+/, '');
    const winner = variableOf(service, valid);
    if (winner === assignment || !new RegExp(`\\$\\{?${valid.replace(/\W/g, '')}\\b`).test(references))
      return [];
    const value =
      valid === supplying
        ? assignment.value
        : usesOf(splitWords(assignment.value, 'variable'), name).at(-1)?.value;
    const reason =
      valid === assignment.name
        ? `${winner?.field.document.source.name ?? ''} sets ${valid} again, and wins`
        : `systemd ignores a line that starts with ${assignment.name.startsWith('export') ? '`export`' : 'a byte order mark'}`;
    return value ? [{ value, field: assignment.field, reason }] : [];
  });
}

function originOf(service: Service, { last }: FlagUse<Argument>): Field {
  const supplier = last.variable === undefined ? undefined : variableOf(service, last.variable);
  return (supplier ?? last.carrier ?? service.execStart).field;
}
