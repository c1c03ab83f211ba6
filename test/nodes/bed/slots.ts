// The machine has room for two guests, and for one run's guests at a time: more would starve each other.
import { closeSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { lock } from '../../cluster/bed/lock';
import { CACHE } from '../../cluster/bed/paths';

export interface Slot {
  /** 0 or 1. It decides the guest's name and address. */
  index: number;
  /** An empty directory for the guest's disk, console and sockets. */
  directory: string;
  /** The other slot's. */
  peerDirectory: string;
  release(): void;
}

const GUESTS = join(CACHE, 'guests');
const taken = new Set<number>();
let held: Promise<number> | undefined;

/** Runs while no other run has a guest. */
export async function whileAlone(action: () => void): Promise<void> {
  mkdirSync(CACHE, { recursive: true });
  const own = held ? undefined : await lock(`${GUESTS}.lock`);
  await held;
  try {
    action();
  } finally {
    if (own !== undefined) closeSync(own);
  }
}

export async function takeSlot(): Promise<Slot> {
  const index = [0, 1].find((each) => !taken.has(each));
  if (index === undefined) throw new Error('two guests are up already');
  taken.add(index);
  mkdirSync(CACHE, { recursive: true });
  const descriptor = await (held ??= lock(`${GUESTS}.lock`));

  const directory = join(GUESTS, String(index));
  const remove = (): void => rmSync(directory, { recursive: true, force: true });
  // A run that was killed leaves its files.
  remove();
  mkdirSync(directory, { recursive: true });
  return {
    index,
    directory,
    peerDirectory: join(GUESTS, String(1 - index)),
    release() {
      remove();
      taken.delete(index);
      if (taken.size > 0) return;
      held = undefined;
      closeSync(descriptor);
    },
  };
}
