// Why a control-plane program or a container did not start, in its own words.
import { masked } from '../formats/secrets';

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
  const text = line && masked(line.replace(/^[EF]\d{4} [\d:.]+ +\d+ \S+\] /, ''));
  return text && text.length > HEAD + TAIL ? `${text.slice(0, HEAD)}...${text.slice(-TAIL)}` : text;
}
