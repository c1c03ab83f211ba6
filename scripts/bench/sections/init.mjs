import { bootNode, CONFIG } from '../../../test/nodes/bed';
import { median } from '../measure.mjs';

export const title = 'kubeadm init under the hook, on emulated nodes';

const COMMANDS = {
  '`post-init -- kubeadm init`, unfixed config': `kubeadm-patcher post-init -- kubeadm init --config ${CONFIG.init}`,
  '`kubeadm init`, correct config': `kubeadm init --config ${CONFIG.initFixed}`,
};

async function secondsOnFreshNode(command) {
  const node = await bootNode();
  try {
    const start = performance.now();
    await node.must(command);
    const seconds = (performance.now() - start) / 1000;
    await node.must('kubeadm-patcher preflight');
    return seconds;
  } finally {
    await node.destroy();
  }
}

export async function run({ runs = 2 }) {
  const samples = Object.values(COMMANDS).map(() => []);
  for (let round = 0; round < runs; round++) {
    for (const [index, command] of Object.values(COMMANDS).entries())
      samples[index].push(await secondsOnFreshNode(command));
  }
  const times = samples.map(median);
  const ratio = times[0] / times[1];
  return {
    rows: Object.keys(COMMANDS).map((Command, index) => ({ Command, Time: `${times[index].toFixed(1)} s` })),
    // Emulation slows everything many times over, so only the ratio carries over to a real machine.
    targets: [['At most 1.15 times as long', `${ratio.toFixed(2)} times`, ratio <= 1.15]],
  };
}
