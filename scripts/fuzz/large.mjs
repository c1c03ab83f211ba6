// One large case in a process of its own, so that a crash or a hang is seen from outside.
import { refusalOf } from './parsers.mjs';
import { largeCases } from './sizes.mjs';

const [expected, action] = largeCases[process.argv[2]];
let detail;
const outcome = refusalOf(() => (detail = action())) ?? 'done';
if (outcome !== expected) throw new Error(`expected ${expected}, not ${outcome}`);
console.log(`${detail ?? outcome} in ${process.uptime().toFixed(1)} s`);
