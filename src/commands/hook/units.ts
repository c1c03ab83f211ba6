// The systemd units that run the hook. docs/hook.md explains them.
import { stringify } from 'yaml';
import { isSameData } from '../../data';
import { unlessFailed } from '../../errors';
import { splitWords } from '../../formats/command-line';
import { unitFile } from '../../formats/unit-file';
import { HOOK_PATH_UNIT, HOOK_SERVICE_UNIT, KUBELET_ROOT, MANIFESTS_DIR } from '../../kubeadm/paths';
import { directivesOf, valuesOf } from '../../node/systemd/unit';
import type { Directive, Unit } from '../../node/systemd/unit';
import { SIGNATURE } from '../../signature';

export interface HookUnit {
  name: string;
  text: string;
  isEnabled: boolean;
}

/** `command` is the program with its arguments. */
export function hookUnits(command: readonly string[]): HookUnit[] {
  const path = `${SIGNATURE}
[Unit]
Description=Watch the files that kubeadm writes
StartLimitIntervalSec=0

[Path]
PathChanged=${MANIFESTS_DIR}
PathChanged=${KUBELET_ROOT}/config.yaml

[Install]
WantedBy=multi-user.target
`;
  const service = `${SIGNATURE}
[Unit]
Description=Fix the files that kubeadm has written
StartLimitIntervalSec=0

[Service]
Type=oneshot
ExecStart=${command.map(quoted).join(' ')}
# At risk, or unknown: the report is in the log, and the hook has done what it could.
SuccessExitStatus=3 4
`;
  return [
    { name: HOOK_SERVICE_UNIT, text: service, isEnabled: false },
    { name: HOOK_PATH_UNIT, text: path, isEnabled: true },
  ];
}

/** Whether an installed unit watches the same paths and runs the same command in the same way, whatever its wording. */
export function isCurrent({ name, text }: HookUnit, installed: string | undefined): boolean {
  const read = (contents: string): Unit => ({
    name,
    directives: directivesOf({ name, text: contents, format: unitFile, home: { kind: 'file', path: name } }),
    dropIns: [],
  });
  const [ours, theirs] = [read(text), unlessFailed(() => read(installed ?? ''))];
  const wordsOf = (unit: Unit, { section, key }: Directive): string[][] =>
    valuesOf(unit, section, key).map(({ value }) => splitWords(value, 'unit').map((word) => word.value));
  const watches = theirs?.directives.filter(({ section }) => section === 'Path') ?? [];
  return [...ours.directives, ...watches].every(
    (each) =>
      each.key === 'Description' ||
      (theirs && isSameData(wordsOf(theirs, each).sort(), wordsOf(ours, each).sort())),
  );
}

function quoted(word: string, position: number): string {
  // systemd expands specifiers everywhere, but variables only in the arguments.
  const escaped = word.replace(position === 0 ? /%/g : /[%$]/g, '$&$&');
  return /^[\w/.=,:+@%$-]+$/.test(escaped) ? escaped : JSON.stringify(escaped);
}

export function asText(units: readonly HookUnit[], directory: string): string {
  return units.map(({ name, text }) => `# ${directory}/${name}\n${text}`).join('\n');
}

export function asButane(units: readonly HookUnit[]): string {
  const entries = units.map(({ name, text, isEnabled }) => ({
    name,
    ...(isEnabled && { enabled: true }),
    contents: text,
  }));
  // With a line width, a long ExecStart would turn the literal block into a folded one.
  return stringify({ systemd: { units: entries } }, { lineWidth: 0 });
}
