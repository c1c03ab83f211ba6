// The recipes, used as docs/recipes.md says.
import { readFileSync } from 'node:fs';
import { mergeWith } from 'es-toolkit';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { CHECKOUT, type Host } from './bed';
import { storedTexts } from './operator';

export const POLICY = '/etc/kubernetes/audit/policy.yaml';
export const AUDIT_LOG = '/var/log/kubernetes/audit.log';

export const recipe = (name: string) => readFileSync(`${CHECKOUT}/recipes/${name}`, 'utf8');

/** The stored configuration, with the recipe's lines added to it. */
export async function storedWith(host: Host, name: string): Promise<string> {
  const additions = parseAllDocuments(recipe(name)).map((document) => document.toJS());
  return Object.values(await storedTexts(host))
    .map((text) => parse(text))
    .map((stored) =>
      mergeWith(stored, additions.find(({ kind }) => kind === stored.kind) ?? {}, (old, added) =>
        Array.isArray(old) ? [...old, ...added] : undefined,
      ),
    )
    .map((document) => stringify(document))
    .join('---\n');
}
