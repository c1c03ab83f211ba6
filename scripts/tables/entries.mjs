// Turns what each release accepts into one entry for each name.
import { isDeepStrictEqual } from 'node:util';
import { COMPONENTS } from './program.mjs';

/** `history` is a list of [release, names], oldest first. The tables start at the release `first`. */
function entryOf(history, name, first) {
  const accepting = history.filter(([, names]) => Object.hasOwn(names, name));
  if (accepting.length === 0) return null;
  const releases = accepting.map(([release]) => release);
  const rejecting = history.map(([release]) => release).filter((release) => !releases.includes(release));
  const states = accepting.map(([, names]) => names[name]);
  const last = states.at(-1);
  const unlocked = states.findLastIndex((state) => !state.isLocked || state.default !== last.default);
  const otherDefault = states.findLastIndex((state) => state.default !== last.default);
  const flipped = otherDefault < 0 ? undefined : releases[otherDefault + 1];
  const isOneType = states.every(({ type }, index) => releases[index] < first || type === last.type);
  const gaps = rejecting.filter((release) => release > releases[0] && release < releases.at(-1));
  const entry = {
    type: isOneType ? last.type : 'string',
    added: releases[0] > first ? releases[0] : undefined,
    default: last.default,
    flipped: flipped > first ? flipped : undefined,
    locked: releases[unlocked + 1],
    removed: rejecting.find((release) => release > releases.at(-1)),
    gaps: gaps.length > 0 ? gaps : undefined,
  };
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined));
}

const historyOf = (releases, select) =>
  [...releases].map(([release, accepted]) => [release, select(accepted)]);
const namesIn = (history) => [...new Set(history.flatMap(([, names]) => Object.keys(names)))].sort();

export function entriesOf(releases, first, select) {
  const history = historyOf(releases, select);
  return Object.fromEntries(namesIn(history).map((name) => [name, entryOf(history, name, first)]));
}

/** A gate's entry is the one that most components have, and the others' are its exceptions. */
export function gateEntriesOf(releases, first) {
  const histories = COMPONENTS.map((component) => historyOf(releases, ({ gates }) => gates[component]));
  const merged = (name) => {
    const entries = histories.map((history) => entryOf(history, name, first));
    const votes = (entry) => entries.filter((other) => isDeepStrictEqual(entry, other)).length;
    const [usual] = entries.filter(Boolean).sort((a, b) => votes(b) - votes(a));
    const others = COMPONENTS.map((component, index) => [component, entries[index]]).filter(
      ([, entry]) => !isDeepStrictEqual(entry, usual),
    );
    return others.length > 0 ? { ...usual, except: Object.fromEntries(others) } : usual;
  };
  return Object.fromEntries(namesIn(histories.flat()).map((name) => [name, merged(name)]));
}

/** JSON with one entry on each line, so that a diff can be reviewed. */
export function print(tables) {
  const lines = (value, depth, indent) => {
    if (depth === 0) return JSON.stringify(value);
    const members = Object.entries(value).map(([key, inner]) => {
      const below = indent === '' ? ({ releases: 0, etcdReleases: 0, flags: 2 }[key] ?? 1) : depth - 1;
      return `\n${indent}  ${JSON.stringify(key)}: ${lines(inner, below, `${indent}  `)}`;
    });
    return `{${members.join(',')}\n${indent}}`;
  };
  return `${lines(tables, 1, '')}\n`;
}
