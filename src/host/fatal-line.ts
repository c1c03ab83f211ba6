// Why a control-plane program or a container did not start, in its own words.
import { parseJson, textAt } from '../data';
import { masked, withBareUrls } from '../formats/secrets';

const FATAL =
  /^(Error: |panic: |F\d{4} |flag provided but not defined|invalid (boolean )?value )|"command failed"|"level":"(fatal|panic)"|failed to verify flags|^exec \S+: (no such file|exec format)/;
const UNCREATABLE =
  /(CreateContainer(Config)?Error|RunContainerError|ErrImageNeverPull|InvalidImageName|MountVolume\.SetUp failed).*/;
// klog's fields after the error, and the quotes of each layer that has wrapped it.
const WRAPPING = /" (pod|logger)=".*|\\*"/g;
// The old pod may still hold the port, and etcd or the API server may be restarting too.
const PASSING =
  /address already in use|connection refused|deadline exceeded|context canceled|timed? ?out|leader ?election|is reserved|temporarily unavailable|PostStartHook/i;
// Go names what it was doing first, and the cause last.
const [HEAD, TAIL] = [150, 350];
const LOGGED = /^([IWEF]\d{4} |\{")/;
const AFTER_COMPLAINT = /^(Usage:|goroutine \d|\[signal )/;
const KLOG_HEADER = /^[EF]\d{4} [\d:.]+ +\d+ \S+\] /;
// Where a program repeats what it could not read: a whole file, a line, a stray word, or a key.
const REPEATED = [
  /(?<=is missing in ')[^]*(?=')/g,
  /(?<=does not take any arguments, got \[).*(?=\])/g,
  /(?<=')[^']*(?=' is not a valid flag)/g,
  /(?<=reading policy file .*, line \d+: ).*/g,
  /(?<=cannot unmarshal !!\w+ `)[^`]*/g,
  /(?<![\w/.-])(?=[\w+/]*\d)(?=[\w+/]*[A-Z])[A-Za-z\d+][A-Za-z\d+/]{21,}={1,2}/g,
];
const LONGEST_COMPLAINT = 4_000;

/** All that a program said as it gave up, without what may be a secret. `hidden` are values that it may repeat. */
export function complaintIn(lines: readonly string[], hidden: readonly string[] = []): string | undefined {
  const fatal = lines.findLastIndex((line) => FATAL.test(line));
  // Some errors are printed bare, after the log.
  const start = fatal >= 0 ? fatal : lines.findLastIndex((line) => LOGGED.test(line)) + 1;
  const [first, ...rest] = lines.slice(start);
  const end = rest.findIndex((line) => LOGGED.test(line) || AFTER_COMPLAINT.test(line));
  const text = [unwrapped(first ?? ''), ...(end < 0 ? rest : rest.slice(0, end))]
    .join('\n')
    // klog's way to write a value of several lines.
    .replace(/^"command failed" err=<\n([^]*)\n >$/, (_, body: string) => body.replace(/^\t/gm, ''));
  const secrets = [
    ...hidden.filter((value) => value.length > 5).sort((a, b) => b.length - a.length),
    ...REPEATED,
  ];
  const shown = secrets.reduce<string>((each, secret) => each.replaceAll(secret, '***'), text);
  return masked(withBareUrls(shown)).trim().slice(0, LONGEST_COMPLAINT) || undefined;
}

/** The error alone, out of a line of klog or of JSON. */
function unwrapped(line: string): string {
  const entry = line.startsWith('{') ? parseJson(line) : undefined;
  const parts = ['msg', 'error', 'err'].flatMap((key) => textAt(entry, key) ?? []);
  if (parts.length > 0) return parts.filter((part) => part !== 'command failed').join(': ');
  const bare = line.replace(KLOG_HEADER, '').replace(/^Error: /, '');
  return textAt(parseJson(/^"command failed" err=(".*")$/.exec(bare)?.[1] ?? '')) ?? bare;
}

/** The last line with which a program gave up. */
export function fatalLineIn(lines: readonly string[]): string | undefined {
  return quoted(lines.findLast((line) => FATAL.test(line)));
}

/** The kubelet's last reason for not creating a container or its volumes. */
export function creationFailureIn(lines: readonly string[]): string | undefined {
  const reasons = lines.flatMap((line) => UNCREATABLE.exec(line)?.[0].replace(WRAPPING, '') ?? []);
  return quoted(reasons.findLast(isLasting));
}

/** Whether another start would fail in the same way. */
export function isLasting(line: string): boolean {
  // A flag's name, such as --request-timeout, says nothing of the cause.
  return /(Invalid|Unsupported|Required) value/.test(line) || !PASSING.test(line.replace(/-[\w-]+/g, ''));
}

/** Without klog's header, and without credentials. */
function quoted(line: string | undefined): string | undefined {
  const text = line && masked(line.replace(KLOG_HEADER, ''));
  return text && text.length > HEAD + TAIL ? `${text.slice(0, HEAD)}...${text.slice(-TAIL)}` : text;
}
