import { CommanderError } from 'commander';
import { causeOf, errnoOf, PatcherError } from '../errors';
import { failureReport } from '../commands/reporting';
import { createProgram } from './program';
import { printMetrics, printReport } from './terminal';

/** `self` is how this program is started: the executable, or Node and the script. */
export async function main(args: readonly string[], self: readonly string[]): Promise<void> {
  surviveOutputErrors();
  try {
    await createProgram(self).parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError && (error.exitCode === 0 || error.code === 'commander.help')) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
      return;
    }
    const own = args.slice(0, args.includes('--') ? args.indexOf('--') : undefined).join(' ');
    const format = /(?:^| )(?:-o[ =]?|--output[ =])(\w+)(?: |$)/.exec(own)?.[1];
    const [command] = args;
    const report = failureReport(failureOf(error, command));
    if (format === 'prometheus' && (command === 'preflight' || command === 'fleet'))
      printMetrics(report, command);
    else printReport(report, { output: format === 'json' ? 'json' : 'text' });
  }
}

/** Unhandled, such an error would end the process in the middle of a transaction. */
function surviveOutputErrors(): void {
  process.stderr.on('error', () => undefined);
  process.stdout.on('error', (error) => {
    // A reader that has seen enough, such as `head`, is no failure.
    if (errnoOf(error) === 'EPIPE') return;
    process.stderr.write(`error: cannot write the output: ${causeOf(error)}\n`);
    process.exitCode = 2;
  });
}

function failureOf(error: unknown, command: string | undefined): PatcherError {
  if (error instanceof PatcherError) return error;
  if (error instanceof CommanderError) {
    const isSetting = error.code === 'commander.unknownOption' && /^(un)?set$/.test(command ?? '');
    const remedy = isSetting ? "Write a component's flag without its dashes, or after `--`." : 'See --help.';
    return new PatcherError('usage', error.message.replace(/^error: /, '').replace('\n', ' '), remedy);
  }
  const trace = process.env.KUBEADM_PATCHER_DEBUG && error instanceof Error ? `\n${error.stack ?? ''}` : '';
  const remedy = `This is a bug. Please report it, with the trace that KUBEADM_PATCHER_DEBUG=1 adds.${trace}`;
  return new PatcherError('internal', causeOf(error), remedy);
}
