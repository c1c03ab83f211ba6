import * as v from 'valibot';
import type { Key } from '../../data';
import { PatcherError } from '../../errors';
import { child } from '../../formats/field';
import { locationOf } from '../../formats/source';
import { suggestion } from '../accepted/judge';
import type { Section } from '../api';
import { clusterSchema } from './schema';

/** Throws what kubeadm would reject, and also an unknown field, of which kubeadm only warns. */
export function checkClusterConfig({ field, api }: Section, release: number): void {
  const [issue] =
    v.safeParse(clusterSchema(api.name, release), field.value, { abortEarly: true }).issues ?? [];
  if (!issue) return;
  const path = (issue.path ?? []).map(({ key }): Key => (typeof key === 'number' ? key : String(key)));
  const place = child(field, ...path);
  const nameOf = (keys: readonly Key[]): string => keys.filter((key) => typeof key === 'string').join('.');
  const [name, key] = [nameOf(path), String(path.at(-1))];
  const failure = (message: string, remedy: string): PatcherError =>
    new PatcherError('syntax', message, remedy, locationOf(place));
  if (issue.type !== 'strict_object') {
    const subject = issue.path?.at(-1)?.origin === 'key' ? nameOf(path.slice(0, -1)) : name;
    throw failure(`${subject} takes ${issue.message}`, 'Correct it.');
  }
  throw place.value === undefined
    ? failure(`${name} is missing`, 'Add it.')
    : failure(`${api.name} has no field ${name}`, suggestion(key, issue.message.split(' ')));
}
