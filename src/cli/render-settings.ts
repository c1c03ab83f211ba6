// The settings that a command has stored or written, as text.
import { groups } from 'd3-array';
import type { AdoptedSetting } from '../commands/adopt/options';
import type { AppliedSetting } from '../commands/reconfigure/options';
import { inWords } from '../words';
import { printable, table } from './text';

/** Those with one place and one reason stand together. */
export function renderAdopted(adopted: readonly AdoptedSetting[], verb: 'Stored' | 'Would store'): string[] {
  const headingOf = ({ storedIn, reason }: AdoptedSetting): string =>
    `${storedIn === null ? 'Not stored' : `${verb} in ${storedIn}`} (${reason})`;
  return groups(adopted, ({ storedIn }) => storedIn, headingOf)
    .flatMap(([, inOnePlace]) => inOnePlace)
    .map(([heading, settings]) => {
      const rows = settings.map(({ component, name, value }) => [`  ${component}`, name, value ?? 'not set']);
      const files = [...new Set(settings.flatMap(({ needs = [] }) => needs))];
      const need = files.length > 0 ? `  Those nodes will need ${inWords(files)}.\n` : '';
      return printable(`${heading}:\n${table(rows)}${need}`);
    });
}

export function renderApplied(applied: readonly AppliedSetting[]): string {
  const rows = applied.map(({ component, name, before, after }) => [
    `  ${component}`,
    name,
    `${before ?? 'not set'} -> ${after ?? 'not set'}`,
  ]);
  return rows.length > 0 ? printable(`Applied to this node:\n${table(rows)}`) : '';
}
