import { profileNames } from '../host/profiles';
import { rules } from '../rules';

/** The names that the workflows accept, for a shell to offer. */
export interface Vocabulary {
  rules: string[];
  distributions: string[];
}

export function vocabulary(): Vocabulary {
  return { rules: rules.map(({ name }) => name), distributions: profileNames };
}
