import { group } from 'd3-array';
import { withoutMark } from './byte-order-mark';
import type { Home, Source } from './document';
import { set } from './field';
import type { Edit } from './field';
import { FormatError } from './format';
import { patchText, toJsonPatch } from './json-patch';
import type { PatchOperation } from './json-patch';
import { toOperations } from './operations';
import { isJsonFile, withinSource } from './source';
import { applySplices, insertion } from './text';
import type { Splice } from './text';

export interface DocumentPatch {
  /** The document's position in its stream, from 0. */
  document: number;
  patch: PatchOperation[];
}

export interface Rewrite {
  source: Source;
  home: Home;
  text: string;
  patches: DocumentPatch[];
}

/** The new text of every outermost source that the edits reach. An embedded one is edited through its parent. */
export function rewrite(edits: readonly Edit[]): Rewrite[] {
  const pending = group(edits, (edit) => edit.field.document.source);
  const rewrites: Rewrite[] = [];
  for (
    let depth = [...pending.keys()].reduce((most, source) => Math.max(most, depthOf(source)), 0);
    depth >= 0;
    depth--
  ) {
    for (const [source, own] of [...pending].filter(([candidate]) => depthOf(candidate) === depth)) {
      const { text, patches } = rewriteSource(source, own);
      if (text === source.text) continue;
      if (source.home.kind === 'embedded') {
        const { parent } = source.home;
        const siblings = pending.get(parent.document.source) ?? [];
        siblings.push(set(parent, text));
        pending.set(parent.document.source, siblings);
      } else rewrites.push({ source, home: source.home, text, patches });
    }
  }
  return rewrites;
}

function depthOf({ home }: Source): number {
  return home.kind === 'embedded' ? 1 + depthOf(home.parent.document.source) : 0;
}

function rewriteSource(source: Source, edits: readonly Edit[]): Pick<Rewrite, 'text' | 'patches'> {
  const { format, text } = source;
  const splices: Splice[] = [];
  const patches: DocumentPatch[] = [];
  let appended = '';
  for (const [document, own] of group(edits, (edit) => edit.field.document)) {
    const { start, end, syntax, index } = document;
    withinSource(source, start, () => {
      const { operations, data } = toOperations(syntax, own);
      if (operations.length === 0) return;
      if (index !== undefined) {
        const patched = patchText(format, { text: text.slice(start, end), syntax }, operations, data);
        splices.push({ start, end, text: patched.text });
        patches.push({ document: index, patch: toJsonPatch(operations) });
      } else if (isJsonFile(source)) {
        const remedy = 'Give the file a name that ends in .yaml, and run the command again.';
        throw new FormatError(
          'unsafe-edit',
          0,
          'the fix needs a second document, which JSON cannot hold',
          remedy,
        );
      } else if (format.stream) {
        const stream = withoutMark(text) + appended;
        const position = format.stream.split(stream).length;
        appended += format.stream.append(stream, data);
        patches.push({ document: position, patch: [{ op: 'add', path: '', value: data }] });
      }
    });
  }
  return { text: applySplices(text, [...splices, insertion(text.length, appended)]), patches };
}
