// Why a control-plane program or a container did not start, in its own words.
import { masked } from '../formats/secrets';

const FATAL =
  /^(Error: |panic: |F\d{4} |flag provided but not defined|invalid (boolean )?value )|"command failed"|"level":"(fatal|panic)"|failed to verify flags|^exec \S+: (no such file|exec format)/;
const UNCREATABLE =
  /CreateContainer(Config)?Error|RunContainerError|ErrImageNeverPull|InvalidImageName|MountVolume\.SetUp failed/;
// The old pod may still hold the port, and etcd or the API server may be restarting too.
const PASSING =
  /address already in use|connection refused|deadline exceeded|context canceled|timed? ?out|leader ?election|is reserved|temporarily unavailable|PostStartHook/i;
const LONGEST = 500;

/** The last line with which a program gave up. */
export function fatalLineIn(lines: readonly string[]): string | undefined {
  return quoted(lines.findLast((line) => FATAL.test(line)));
}

/** The kubelet's last word that it cannot create a container or its volumes. */
export function creationFailureIn(lines: readonly string[]): string | undefined {
  return quoted(lines.findLast((line) => UNCREATABLE.test(line) && isLasting(line)));
}

/** Whether another start would fail in the same way. */
export function isLasting(line: string): boolean {
  // A flag's name, such as --request-timeout, says nothing of the cause.
  return /(Invalid|Unsupported|Required) value/.test(line) || !PASSING.test(line.replace(/-[\w-]+/g, ''));
}

/** Without klog's header, and without credentials. */
function quoted(line: string | undefined): string | undefined {
  const text = line?.replace(/^[EF]\d{4} [\d:.]+ +\d+ \S+\] /, '');
  return text && masked(text.length > LONGEST ? `${text.slice(0, LONGEST)}...` : text);
}
