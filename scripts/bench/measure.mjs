import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CHECKOUT } from '../../test/cluster/bed';
import { onMachine } from '../../test/cluster/bed/job';
import { fromDebian } from '../../test/cluster/bed/tools';

/** As npm installs it, with the shell that starts Node. */
export const PATCHER = join(CHECKOUT, 'bin/kubeadm-patcher.js');

const VARIABLES = ['LC_ALL=C', `NODE_DIRECTORY=${dirname(process.execPath)}`];
const TIMED = `PATH=$NODE_DIRECTORY:$PATH
start=$EPOCHREALTIME
"$0" --quiet --output=usage --format='%x %U %S %M' "$@" >stdout 2>stderr </dev/null
echo "$start $EPOCHREALTIME $(<usage)"`;

async function gnuTime() {
  if (existsSync('/usr/bin/time')) return '/usr/bin/time';
  return join(await fromDebian('time', ['time']), 'usr/bin/time');
}

/**
 * Runs the contenders in turn, round after round, so that a busy moment falls on all alike. Each has a
 * `command`, an exit `status` (0 by default), and a `check` that throws if its output is wrong. The first round
 * warms the caches and is not counted. Gives median times, the peak memory, and what `check` returned.
 */
export async function race(contenders, { scratch, runs, host }) {
  const time = await gnuTime();
  const samples = contenders.map(() => []);
  const checked = [];
  for (let round = 0; round <= runs; round++) {
    for (const [index, { command, status = 0, check }] of contenders.entries()) {
      const timed = ['env', ...VARIABLES, 'bash', '--norc', '-c', TIMED, time, ...command];
      const line = await (host ? host.must(timed, { cwd: scratch }) : onMachine(timed, scratch));
      const [start, end, exit, user, system, kibibytes] = line.split(' ').map(Number);
      // What a sandbox writes stays inside it.
      const read = (name) =>
        host ? host.read(join(scratch, name)) : readFileSync(join(scratch, name), 'utf8');
      if (exit !== status) throw new Error(`${command.join(' ')} exited ${exit}\n${await read('stderr')}`);
      if (round === 0) checked[index] = check?.(await read('stdout'));
      else
        samples[index].push({ wall: end - start, cpu: user + system, megabytes: (kibibytes * 1024) / 1e6 });
    }
  }
  return samples.map((each, index) => ({
    name: contenders[index].name,
    wall: median(each.map(({ wall }) => wall)),
    cpu: median(each.map(({ cpu }) => cpu)),
    megabytes: Math.max(...each.map(({ megabytes }) => megabytes)),
    checked: checked[index],
  }));
}

export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function rowOf({ name, wall, cpu, megabytes }) {
  const duration = (seconds) =>
    seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`;
  return {
    Command: name,
    Time: duration(wall),
    CPU: duration(cpu),
    'Peak memory': `${Math.round(megabytes)} MB`,
  };
}

/** Without `most`, the ratio is only reported. */
export function timesAsLong(target, ours, theirs, most) {
  const ratio = ours.wall / theirs.wall;
  return [target, `${ratio.toFixed(2)} times`, most === undefined ? undefined : ratio <= most];
}

export function memoryUnder(target, { megabytes }, most) {
  return [target, `${Math.round(megabytes)} MB`, megabytes < most];
}
