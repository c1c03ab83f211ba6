// After `apply`, a node runs what real kubeadm generates for it, apart from its own edits.
import { eventually, type ControlPlane } from '../../bed';
import { storedTexts } from '../../operator';
import { differencesFromKubeadm } from '../../regenerated';
import { runCommand } from './perform';
import { HARMLESS, type Setting } from './settings';

/** Gives the differences that nothing accounts for. */
export async function applyAndCompare(node: ControlPlane, edits: Setting[]): Promise<string[]> {
  await eventually(() => storedTexts(node));
  const { report, outcome } = await runCommand(node, ['apply']);
  // A node that lacks a file is left unchanged.
  if (report.error)
    return /the host has no/.test(outcome + report.error.remedy) ? [] : [`${node.name}: ${outcome}`];

  const isEdit = (line: string) => edits.some(({ name }) => new RegExp(`(--|")${name}[="]`).test(line));
  const isRefused = (line: string) =>
    !HARMLESS.some(({ name }) => line.includes(`--${name}=`)) &&
    report.notes.some((note) => note.includes(`${/--[\w-]+/.exec(line)?.[0]} is left as it is`));
  return (await differencesFromKubeadm(node)).filter((line) => !isEdit(line) && !isRefused(line));
}
