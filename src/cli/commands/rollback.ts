import type { Command } from 'commander';
import type { TransactionSummary } from '../../commands/rollback';
import type { RollbackOptions } from '../../commands/rollback/gate';
import { examples, having, withCluster, withHost, withOutput, withQuorum } from '../options';
import type { OutputOptions } from '../options';
import { showProgress } from '../progress';
import { printJson, printReport } from '../terminal';
import { printable, table } from '../text';

export function addRollback(program: Command): void {
  const command = program
    .command('rollback')
    .description('undo a transaction')
    .argument('[id]', 'the latest, by default')
    .option('--list', 'list the transactions instead')
    .option('--force', 'restore a file even if it has changed since; with an id, allow a destructive change');
  having(command, withQuorum, withHost, withCluster, withOutput)
    .addHelpText(
      'after',
      examples(
        'kubeadm-patcher rollback',
        'kubeadm-patcher rollback --list',
        'kubeadm-patcher rollback 3 --force',
      ),
    )
    .action(async (id: string | undefined, options: RollbackOptions & OutputOptions & { list?: boolean }) => {
      const { listTransactions, rollback } = await import('../../commands/rollback');
      if (options.list) {
        const transactions = listTransactions(options);
        if (options.output === 'json') printJson({ version: 1, transactions });
        else process.stdout.write(renderList(transactions));
        return;
      }
      const report = await rollback({ ...options, id, onProgress: showProgress });
      const done = report.exitCode === 0 ? [`Transaction ${report.transaction ?? ''} is undone.`] : [];
      printReport({ ...report, notes: [...report.notes, ...done] }, { ...options, hasVerdict: false });
    });
}

function renderList(transactions: readonly TransactionSummary[]): string {
  if (transactions.length === 0) return 'There are no transactions.\n';
  const rows = transactions.map(({ id, time = '', command = '', state, targets }) =>
    [
      id,
      time.replace(/\.\d+/, ''),
      command,
      state === 'started' ? 'interrupted' : state,
      targets.join(', '),
    ].map(printable),
  );
  return table([['ID', 'TIME', 'COMMAND', 'STATE', 'CHANGED'], ...rows]);
}
