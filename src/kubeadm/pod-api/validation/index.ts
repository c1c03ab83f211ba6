// Why a kubelet would refuse a pod. Where releases differ, the most lenient one decides.
import type { Field } from '../../../formats/field';
import { decodingProblems } from './decoding';
import { checkPod } from './pod';
import type { PodProblem } from './error';

export function validatePod(root: Field): PodProblem[] {
  const problems = decodingProblems(root);
  // The kubelet stops here too, and a value of the wrong type would be reported again as missing.
  if (problems.some(({ kind }) => kind === 'undecodable')) return problems;
  checkPod(root, (field, message, remedy) => problems.push({ kind: 'invalid', field, message, remedy }));
  return problems;
}
