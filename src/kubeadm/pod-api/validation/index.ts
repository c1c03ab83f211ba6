// Why a kubelet would refuse a pod. Where releases differ, the most lenient one decides.
import type { Field } from '../../../formats/field';
import { decodingErrors } from './decoding';
import { checkPod } from './pod';
import type { ValidationError } from './error';

export function validatePod(root: Field): ValidationError[] {
  const errors = decodingErrors(root);
  // The kubelet stops here too, and a value of the wrong type would be reported again as missing.
  if (errors.some(({ kind }) => kind === 'undecodable')) return errors;
  checkPod(root, (field, message, remedy) => errors.push({ kind: 'invalid', field, message, remedy }));
  return errors;
}
