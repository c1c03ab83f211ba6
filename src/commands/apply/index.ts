import { PatcherError } from '../../errors';
import { hasSystemd } from '../../host/services';
import { componentsNamed } from '../adopt/job';
import { reconfigure } from '../reconfigure';
import type { ApplyOptions } from '../reconfigure/options';
import type { Report } from '../report';
import { withFindings } from '../reporting';
import { usage } from '../set/request';
import { readConfigFile } from './file/read';
import { planApply } from './plan';

/**
 * Brings the stored configuration and the patches to this node. Hand edits stay, unless they are to be pruned. With a
 * file, that is what the node is given, and it is stored once the node has proved it.
 */
export async function apply(options: ApplyOptions = {}): Promise<Report> {
  checkOptions(options);
  const { filename, check, restart, root } = options;
  const file = filename === undefined ? undefined : readConfigFile(filename);
  const restartsKubelet = root === undefined && hasSystemd();
  const report = await reconfigure(
    { command: 'apply', restarts: !restartsKubelet ? 'none' : restart ? 'all' : file ? 'own' : 'none' },
    { ...options, dryRun: options.dryRun || check },
    (inspection, isRepeat) => planApply(inspection, options, file && { file, isRepeat }),
  );
  if (!check || report.changes.length === 0) return report;
  const finding = {
    rule: 'config-drift',
    severity: 'error',
    message: file
      ? `${file.name} has yet to be applied here`
      : 'this node has yet to apply its configuration',
    remedy: 'Run the same command without --check.',
    location: null,
  } as const;
  return withFindings(report, [finding, ...report.findings]);
}

function checkOptions(options: ApplyOptions): void {
  const { filename, components = [], force, clusterWide, restart, root } = options;
  componentsNamed(options);
  if (restart && root !== undefined)
    throw new PatcherError(
      'usage',
      '--restart cannot work: nothing runs under --root',
      'Leave --restart out.',
    );
  if (filename === undefined && clusterWide)
    throw usage('only -f stores anything', 'Leave --cluster-wide out.');
  if (filename !== undefined && components.length > 0 && !force)
    throw usage('a file is applied as a whole', 'With -f, name a component only to --force its change.');
}
