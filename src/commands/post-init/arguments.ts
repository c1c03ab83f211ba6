// An upgrade stores edits before kubeadm starts, so kubeadm has to see a mistake in its arguments first.
import { PatcherError } from '../../errors';
import { runAsync } from '../../host/programs';
import { withFlagValue } from '../../kubeadm/command';
import { parseArguments } from '../../kubeadm/command-line';

const BAD_FLAG = /(unknown (shorthand )?flag|flag needs an argument|invalid argument|bad flag syntax).*/;

/** With --help, kubeadm parses its flags and does nothing. */
export async function checkArguments(program: string, command: readonly string[]): Promise<void> {
  const own = command.slice(command.indexOf(program));
  // A later -h=false would make it a real run.
  if (parseArguments(own.slice(1)).flags.has('help')) return;
  const { isOk, complaint } = await runAsync(
    program,
    withFlagValue(own, 'help', 'true').slice(1),
    {},
    30_000,
  );
  const mistake = isOk ? undefined : BAD_FLAG.exec(complaint)?.[0];
  if (mistake !== undefined)
    throw new PatcherError(
      'usage',
      `kubeadm refuses its arguments: ${mistake}`,
      'Correct them. Nothing was changed.',
    );
}
